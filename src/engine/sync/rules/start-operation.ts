import type { Application, HistoryEntry } from '../../../model/application.ts';
import { digestOf } from '../../../formats/digest.ts';
import { OperationInfo } from '../../../model/names.ts';
import type { Operation, OperationState } from '../../../model/operation.ts';
import type { Source } from '../../../model/source.ts';
import { hasMultipleSources, publicSource, revisionsOf, sourcesOf } from '../../../model/target.ts';
import { infoOf, isRollback, requestDigest, withInfo } from '../../../state/operation.ts';
import { publicDestination, withProgress } from '../../../state/progress.ts';
import {
  namespaceMetadataDigest,
  recordedTarget,
  recordOf,
  withKnownInputs,
} from '../../../state/app-record.ts';
import type { RecordChange } from '../../../state/record-schema.ts';
import { shortRevisions } from '../../../messages/phrases.ts';

type SyncResult = NonNullable<OperationState['syncResult']>;

/** Sources and their revisions. Without revisions, the sync resolves them. */
export interface SyncTarget {
  readonly sources: readonly Source[];
  readonly revisions: readonly string[];
}

/** Revisions in the fields that Argo CD uses for one source, or for several. */
export function revisionFields(
  multiple: boolean,
  revisions: readonly string[],
): { revision?: string; revisions?: string[] } {
  if (revisions.length === 0) return {};
  return multiple ? { revisions: [...revisions] } : { revision: revisions[0] };
}

export function syncResultOf(app: Application, target: SyncTarget): SyncResult {
  const multiple = hasMultipleSources(app.spec) || target.sources.length > 1;
  const sources = target.sources.map(publicSource);
  return {
    revision: '',
    ...revisionFields(multiple, target.revisions),
    ...(multiple ? { sources } : { source: sources[0] }),
    managedNamespaceMetadata: app.spec.syncPolicy?.managedNamespaceMetadata,
  };
}

interface Start {
  readonly id: string;
  readonly now: string;
  readonly timeoutMs?: number;
}

/**
 * The initial state of an operation for the request in the app's `operation` field. Local manifests are replaced by
 * their digest, because they may contain Secrets (G6).
 */
export function startOperation(
  app: Application,
  request: Operation,
  target: SyncTarget,
  start: Start & { readonly requested: boolean; readonly reason?: string; readonly inputs?: string },
): OperationState {
  const { now, reason, ...own } = start;
  const { source, sources, manifests, ...sync } = request.sync ?? {};
  const shown = {
    ...sync,
    source: source && publicSource(source),
    sources: sources?.map(publicSource),
    manifests: manifests?.length ? [`withheld by Tiphys, digest ${digestOf(manifests)}`] : undefined,
  };
  const operation = withInfo({ ...request, sync: shown }, reason ? { [OperationInfo.reason]: reason } : {});
  return withProgress(
    { operation, phase: 'Running', startedAt: now, syncResult: syncResultOf(app, target) },
    {
      version: 2,
      ...own,
      request: requestDigest(request),
      destination: publicDestination(app.spec.destination),
      // Argo CD's API server copies the app's sync options into a request. A request made with kubectl has none.
      options: request.sync?.syncOptions ?? app.spec.syncPolicy?.syncOptions ?? [],
      waves: [],
    },
  );
}

/**
 * Starts the operation that the `operation` field requests. As in Argo CD, the field stays until the operation ends.
 */
export function claimRequest(app: Application, request: Operation, start: Start): OperationState {
  const entry = app.status?.history?.find(({ id }) => String(id) === infoOf(request, OperationInfo.rollback));
  const own = sourcesOf(request.sync);
  const target = entry
    ? targetOf(entry)
    : { sources: own.length > 0 ? own : sourcesOf(app.spec), revisions: [] };
  const named = { ...target, revisions: entry ? target.revisions : revisionsOf(request.sync) };
  const record = recordOf(app);
  const { inputs } = withKnownInputs(record, recordedTarget(named, app.spec.destination.namespace));
  const from = shortRevisions(record.compared?.revisions ?? revisionsOf(app.status?.sync));
  const reason = entry && `Rolled back by request from ${from} to ${shortRevisions(target.revisions)}`;
  return startOperation(app, request, target, { ...start, requested: true, reason, inputs });
}

/**
 * For a rollback that is not a dry run, records what the app was rolled back from. Auto-sync is held for those
 * inputs, so that it does not undo the rollback.
 */
export function holdOfClaim(app: Application, { operation, syncResult }: OperationState): RecordChange {
  if (!isRollback(operation) || operation.sync?.dryRun || revisionsOf(syncResult).length === 0) return {};
  const unread = recordedTarget(
    { sources: sourcesOf(app.spec), revisions: [] },
    app.spec.destination.namespace,
  );
  const { compared } = recordOf(app);
  const { spec, revisions, inputs } = compared?.spec === unread.spec ? compared : unread;
  return {
    rolledBackFrom: { spec, revisions, inputs, reason: infoOf(operation, OperationInfo.reason) ?? '' },
  };
}

export function targetOf(record: HistoryEntry | SyncResult | undefined): SyncTarget {
  return { sources: sourcesOf(record), revisions: revisionsOf(record) };
}

export function namespaceMetadataChanged(app: Application): boolean {
  const wanted = app.spec.syncPolicy?.managedNamespaceMetadata;
  const synced = recordOf(app).attempted?.namespaceMetadata;
  return wanted !== undefined && synced !== undefined && namespaceMetadataDigest(wanted) !== synced;
}
