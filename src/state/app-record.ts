import { digestOf } from '../formats/digest.ts';
import type { Application, HistoryEntry } from '../model/application.ts';
import { Annotation, OperationInfo } from '../model/names.ts';
import type { OperationState } from '../model/operation.ts';
import type { Source } from '../model/source.ts';
import { revisionsOf, sourcesDigest, sourcesOf } from '../model/target.ts';
import { parseStoredJson } from '../model/schema.ts';
import { infoOf, isPartial, isRollback, isRunning } from './operation.ts';
import { hasBegun, progressOf, publicDestination } from './progress.ts';
import {
  type AppRecord,
  type RecordChange,
  type RecordedAttempt,
  type RecordedTarget,
  recordSchema,
} from './record-schema.ts';

type HasRecord = Pick<Application, 'metadata' | 'spec' | 'status'>;
type NamespaceMetadata = NonNullable<OperationState['syncResult']>['managedNamespaceMetadata'];

export function recordedTarget(
  { sources, revisions }: { readonly sources: readonly Source[]; readonly revisions: readonly string[] },
  namespace: string | undefined,
): RecordedTarget {
  return { spec: digestOf([sourcesDigest(sources), namespace ?? '']), revisions };
}

export function targetOfEntry({ spec }: HasRecord, entry: HistoryEntry): RecordedTarget {
  return recordedTarget(
    { sources: sourcesOf(entry), revisions: revisionsOf(entry) },
    spec.destination.namespace,
  );
}

/** Whether two targets are the same sources at the same revisions. */
export function isSameTarget(a: RecordedTarget | undefined, b: RecordedTarget | undefined): boolean {
  return a !== undefined && a.spec === b?.spec && a.revisions.join() === b.revisions.join();
}

/** Whether two targets are known to have the same inputs. */
export function hasSameInputs(a: RecordedTarget | undefined, b: RecordedTarget | undefined): boolean {
  return isSameTarget(a, b) || (a?.inputs !== undefined && a.inputs === b?.inputs);
}

/** The target with the inputs that the record already has for it, if any. */
export function withKnownInputs<Target extends RecordedTarget>(record: AppRecord, target: Target): Target {
  const known = [
    record.compared,
    record.attempted,
    record.deployed,
    record.lastHealthy,
    record.rolledBackFrom,
  ];
  const inputs = target.inputs ?? known.find((other) => other?.inputs && isSameTarget(other, target))?.inputs;
  return { ...target, inputs };
}

function destinationDigest(destination: Application['spec']['destination']): string {
  return digestOf(destination).slice(0, 8);
}

export function namespaceMetadataDigest(metadata: NamespaceMetadata): string {
  return digestOf([metadata?.labels ?? {}, metadata?.annotations ?? {}]).slice(0, 8);
}

/** Parses a stored record. Returns undefined if it is missing, damaged or belongs to another Application. */
export function parseRecord(text: string | undefined, uid: string | undefined): AppRecord | undefined {
  const record = parseStoredJson(recordSchema, text);
  return record?.uid === (uid ?? '') ? record : undefined;
}

export function storedRecordOf({ metadata }: Pick<Application, 'metadata'>): AppRecord | undefined {
  return parseRecord(metadata.annotations?.[Annotation.record], metadata.uid);
}

/**
 * Summarizes a finished operation as a deployment attempt. Returns undefined if it was none: a dry run, a
 * manual selective sync, or a manual sync that failed before it applied anything.
 */
function attemptOf(app: HasRecord, state: OperationState): RecordedAttempt | undefined {
  const { operation, syncResult, phase } = state;
  const progress = progressOf(app);
  const revisions = revisionsOf(syncResult);
  const automated = operation.initiatedBy?.automated === true;
  const succeeded = phase === 'Succeeded';
  const changedNothing = !succeeded && progress.requested && !state.retryCount && !hasBegun(progress);
  if (isRunning(state) || operation.sync?.dryRun || revisions.length === 0) return undefined;
  if (!automated && (isPartial(operation) || changedNothing)) return undefined;
  return {
    ...recordedTarget({ sources: sourcesOf(syncResult), revisions }, progress.destination.namespace),
    inputs: progress.inputs,
    id: progress.id,
    kind: isRollback(operation) ? 'rollback' : isPartial(operation) ? 'heal' : 'sync',
    phase,
    message: succeeded ? undefined : state.message,
    terminated: progress.stoppedBy === 'termination' || undefined,
    finishedAt: state.finishedAt ?? state.startedAt,
    automated: automated || undefined,
    prune: operation.sync?.prune || undefined,
    heals: operation.sync?.autoHealAttemptsCount || undefined,
    destination: destinationDigest(progress.destination),
    namespaceMetadata: namespaceMetadataDigest(syncResult?.managedNamespaceMetadata),
  };
}

/**
 * Updates a record with the newest history entry and operation in the status, whether Tiphys or Argo CD wrote
 * them.
 */
function caughtUp(stored: AppRecord, app: HasRecord): AppRecord {
  const { history, operationState: state } = app.status ?? {};
  const record = { ...stored };
  const isOurs = infoOf(state?.operation, OperationInfo.record) !== undefined;
  const entry = history?.at(-1);
  if (entry && entry.deployedAt > (record.deployed?.at ?? '')) {
    record.deployed = { ...withKnownInputs(stored, targetOfEntry(app, entry)), at: entry.deployedAt };
    if (!isOurs || entry.deployedAt !== state?.finishedAt) record.foreignSyncAt = entry.deployedAt;
  }
  if (state === undefined) return record;
  record.rolloutRun = infoOf(state.operation, OperationInfo.rollout) ?? record.rolloutRun;
  if (!isOurs && !state.operation.sync?.dryRun) record.foreignSyncAt = state.finishedAt ?? state.startedAt;
  const attempt = attemptOf(app, state);
  if (attempt === undefined || attempt.id === stored.attempted?.id) return record;
  const { spec, revisions, inputs, finishedAt: at } = (record.attempted = withKnownInputs(stored, attempt));
  if (attempt.phase === 'Succeeded' && attempt.kind !== 'heal')
    record.deployed = { spec, revisions, inputs, at };
  return record;
}

/** A cache, because the rules ask for the record of the same Application object many times. */
const records = new WeakMap<HasRecord, AppRecord>();

export function recordOf(app: HasRecord): AppRecord {
  const record =
    records.get(app) ?? caughtUp(storedRecordOf(app) ?? { version: 3, uid: app.metadata.uid ?? '' }, app);
  records.set(app, record);
  return record;
}

/** Returns the record to write together with a new status. */
export function nextRecord(
  app: HasRecord,
  status: Application['status'],
  change: RecordChange = {},
): AppRecord {
  return recordSchema.parse(caughtUp({ ...recordOf(app), ...change }, { ...app, status }));
}

/** Whether the app's last attempt went to its current destination. True if there has been no attempt. */
export function wentToDestination(app: HasRecord, { attempted }: AppRecord = recordOf(app)): boolean {
  return !attempted || attempted.destination === destinationDigest(publicDestination(app.spec.destination));
}
