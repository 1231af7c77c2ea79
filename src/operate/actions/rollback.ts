import { InputError } from '../../messages/errors.ts';
import type { Application, HistoryEntry } from '../../model/application.ts';
import { OperationInfo } from '../../model/names.ts';
import type { Operation } from '../../model/operation.ts';
import { revisionsOf } from '../../model/target.ts';
import { infoOf, isRollback } from '../../state/operation.ts';

/** The history entry with this ID or, without an ID, the one from `entryBefore`. */
export function rollbackEntry(app: Application, asked: number | undefined): HistoryEntry {
  const history = app.status?.history ?? [];
  const entry = asked === undefined ? entryBefore(app) : history.find(({ id }) => id === asked);
  if (entry !== undefined) return entry;
  const missing = asked === undefined ? 'earlier deployment' : `deployment ${asked}`;
  const ids = history.map(({ id }) => id).join(', ');
  throw new InputError(`${app.metadata.name} has no ${missing}: its history holds ${ids || 'nothing'}`);
}

export function rollbackRequest(
  { spec }: Application,
  { id }: HistoryEntry,
  { prune, dryRun }: { readonly prune?: boolean | undefined; readonly dryRun?: boolean | undefined },
): Operation {
  return {
    sync: { prune, dryRun, syncOptions: spec.syncPolicy?.syncOptions },
    info: [{ name: OperationInfo.rollback, value: String(id) }],
  };
}

/**
 * The history entry that was deployed before the latest sync. A sync that failed added no entry, so that may be
 * the last one.
 */
export function entryBefore({ status }: Application): HistoryEntry | undefined {
  const { history = [], operationState: state } = status ?? {};
  if (state === undefined || state.phase === 'Succeeded' || state.operation.sync?.dryRun)
    return history.at(-2);
  // After a failed rollback, the default is to retry that rollback and not to undo it.
  const aim = history.find(({ id }) => String(id) === infoOf(state.operation, OperationInfo.rollback));
  const tried = revisionsOf(state.syncResult).join();
  return aim ?? history.at(tried === '' || tried === revisionsOf(history.at(-1)).join() ? -2 : -1);
}

/**
 * Whether to suggest a rollback. Not right after one: the previous entry is then the version that was rolled
 * back.
 */
export function suggestsRollback(app: Application): boolean {
  const operation = app.status?.operationState?.operation;
  return entryBefore(app) !== undefined && !(operation && isRollback(operation));
}
