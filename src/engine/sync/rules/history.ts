import { toJson } from '../../../formats/json.ts';
import type { Application, HistoryEntry } from '../../../model/application.ts';
import type { OperationState } from '../../../model/operation.ts';
import { isPartial } from '../../../state/operation.ts';

const DEFAULT_LIMIT = 10;
/** The size limit of the history. Each entry repeats the inline Helm values, and the Application must fit in etcd. */
const MAX_HISTORY_BYTES = 300_000;
const MIN_ENTRIES = 2;

/** The newest entries that fit in `revisionHistoryLimit` and in the size limit. */
export function trimHistory(app: Application, entries: readonly HistoryEntry[]): HistoryEntry[] | undefined {
  const limit = app.spec.revisionHistoryLimit ?? DEFAULT_LIMIT;
  const kept = limit > 0 ? entries.slice(-limit) : [];
  while (kept.length > MIN_ENTRIES && toJson(kept).length > MAX_HISTORY_BYTES) kept.shift();
  return kept.length > 0 ? kept : undefined;
}

/** The app's history after an operation. Only a successful sync that is neither partial nor a dry run adds an entry. */
export function historyAfter(app: Application, state: OperationState): HistoryEntry[] | undefined {
  const history = app.status?.history;
  const { operation, syncResult, finishedAt } = state;
  if (state.phase !== 'Succeeded' || isPartial(operation) || operation.sync?.dryRun || !finishedAt)
    return history;
  const entry: HistoryEntry = {
    id: (history?.at(-1)?.id ?? -1) + 1,
    revision: syncResult?.revision || undefined,
    revisions: syncResult?.revisions,
    source: syncResult?.source,
    sources: syncResult?.sources,
    deployStartedAt: state.startedAt,
    deployedAt: finishedAt,
    initiatedBy: operation.initiatedBy,
  };
  return trimHistory(app, [...(history ?? []), entry]);
}
