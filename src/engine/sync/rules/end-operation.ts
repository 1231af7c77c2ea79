import { timestamp } from '../../../formats/duration.ts';
import { shortRevisions } from '../../../messages/phrases.ts';
import type { Application, ApplicationStatus } from '../../../model/application.ts';
import type { StopCause } from '../../../model/failure.ts';
import type { OperationState } from '../../../model/operation.ts';
import { revisionsOf, sourcesDigest, sourcesOf } from '../../../model/target.ts';
import { advanced } from '../../../state/advance.ts';
import type { AppChange } from '../../../state/applications.ts';
import { publicMessage } from '../../../state/conditions.ts';
import { deadlineMs, retryDelayMs } from '../../../state/operation.ts';
import { progressOf } from '../../../state/progress.ts';
import { isPending } from '../../../state/results.ts';
import { historyAfter } from './history.ts';
import { requestAfter } from './later-request.ts';
import { revisionFields } from './start-operation.ts';
import { describeChanges } from './wave-progress.ts';

/** How long SyncFail hooks may run after the operation has timed out. */
const FAILURE_HOOKS_GRACE_MS = 300_000;
const MAX_CAUSE_LENGTH = 1800;

/** How an attempt ended. With `final`, the operation is not retried. */
export interface AttemptVerdict {
  readonly phase: 'Succeeded' | 'Failed' | 'Error';
  /** Why the attempt failed. Absent on success. */
  readonly message?: string;
  readonly final?: boolean;
  readonly stoppedBy?: StopCause;
  /** The revisions that the attempt resolved, in case it ended before its plan recorded them. */
  readonly revisions?: readonly string[];
}

/** An operation's end, as its workflow reports it. */
export interface Ending {
  readonly phase: string;
  readonly summary: string;
  readonly revisions: readonly string[];
}

/** When an operation times out, if it has a timeout. `hasGrace` adds the time for SyncFail hooks. */
export function stopTimeMs(app: Application, state: OperationState, hasGrace: boolean): number | undefined {
  const deadline = deadlineMs(app, state, progressOf(app).timeoutMs);
  return deadline === undefined ? undefined : deadline + (hasGrace ? FAILURE_HOOKS_GRACE_MS : 0);
}

/** Why an operation must stop now: termination, the app's deletion or a timeout. Undefined if it may continue. */
export function stopOf(
  app: Application,
  state: OperationState,
  nowMs: number,
  hasGrace: boolean,
): { readonly cause: StopCause; readonly message: string } | undefined {
  if (state.phase === 'Terminating') return { cause: 'termination', message: 'Operation terminated' };
  if (app.metadata.deletionTimestamp !== undefined)
    return { cause: 'deletion', message: 'Operation terminated: the Application is being deleted' };
  if (nowMs < (stopTimeMs(app, state, hasGrace) ?? Infinity)) return undefined;
  const last = state.message ? ` (${publicMessage(state.message, 500)})` : '';
  const limit = deadlineMs(app, state) ? 'tiphys.io/sync-timeout' : 'controller.sync.timeout.seconds';
  return { cause: 'timeout', message: `Operation timed out: ${limit} has passed${last}` };
}

/** Argo CD's wording: "all tasks run" if the sync ends on applying its last wave, with no hook to wait for. */
function successMessage(app: Application, { operation }: OperationState): string {
  const last = progressOf(app).waves.findLast(({ phase }) => phase !== 'SyncFail');
  const endsWithApply = !operation.sync?.dryRun && last !== undefined && last.changes?.['ran'] === undefined;
  return `successfully synced (${endsWithApply ? 'all tasks run' : 'no more tasks'})`;
}

/** The app's status after an attempt. The operation has either ended or is waiting for a retry. */
export function afterAttempt(app: Application, verdict: AttemptVerdict, nowMs: number): ApplicationStatus {
  const state = app.status?.operationState;
  if (state === undefined) return app.status ?? {};
  const retries = state.retryCount ?? 0;
  const failed = verdict.phase !== 'Succeeded';
  const cause = publicMessage(verdict.message ?? successMessage(app, state), MAX_CAUSE_LENGTH);
  const delay = failed && !verdict.final ? retryDelayMs(state.operation.retry, retries) : undefined;
  // A timeout, termination or deletion cancels the retry.
  const stop = delay === undefined ? undefined : stopOf(app, { ...state, message: cause }, nowMs, false);
  // The attempt is over, so close the results that were still pending.
  const results = (state.syncResult?.resources ?? [])
    .filter(isPending)
    .map((result) =>
      result.hookType === undefined
        ? { ...result, hookPhase: 'Succeeded' }
        : { ...result, hookPhase: 'Failed', message: 'Terminated' },
    );
  const finishedAt = new Date(nowMs).toISOString();
  const waves = progressOf(app).waves.map((wave) =>
    wave.startedAt && !wave.finishedAt
      ? { ...wave, state: 'failed' as const, sent: undefined, finishedAt }
      : wave,
  );
  const resolved = revisionsOf(state.syncResult).length > 0 ? [] : (verdict.revisions ?? []);
  const syncResult = state.syncResult && {
    ...state.syncResult,
    ...revisionFields(state.syncResult.sources !== undefined, resolved),
  };
  if (delay !== undefined && stop === undefined) {
    return advanced(app, {
      message: `${cause}. Retrying attempt #${retries + 1} at ${timestamp(nowMs + delay)}.`,
      results,
      progress: { waves, failure: cause, retryAt: new Date(nowMs + delay).toISOString() },
      state: { syncResult, retryCount: retries + 1 },
    });
  }
  const finalMessage =
    retries > 0 && failed && !verdict.final ? `${cause} (retried ${retries} times).` : cause;
  return advanced(app, {
    message: stop?.cause === 'timeout' ? stop.message : finalMessage,
    results,
    progress: { waves, failure: undefined, retryAt: undefined, stoppedBy: verdict.stoppedBy ?? stop?.cause },
    state: { syncResult, phase: verdict.phase, finishedAt: timestamp(nowMs) },
  });
}

/**
 * Sets the app to OutOfSync after a sync to other revisions or sources than were last compared. Otherwise a rollout
 * could act on the old Synced status before the next refresh.
 */
export function syncStatusAfter({ status }: Application, state: OperationState): ApplicationStatus['sync'] {
  const sync = status?.sync;
  const { syncResult, operation } = state;
  const revisions = revisionsOf(syncResult);
  if (sync?.status !== 'Synced' || operation.sync?.dryRun || revisions.length === 0) return sync;
  const same =
    revisions.join() === revisionsOf(sync).join() &&
    sourcesDigest(sourcesOf(syncResult)) === sourcesDigest(sourcesOf(sync.comparedTo)) &&
    !operation.sync?.manifests?.length;
  return same ? sync : { ...sync, status: 'OutOfSync' };
}

/** The change to an Application when an attempt ends: its status, its history and its `operation` field. */
export function concluded(app: Application, verdict: AttemptVerdict, nowMs: number): AppChange {
  const status = afterAttempt(app, verdict, nowMs);
  const state = status.operationState;
  if (state === undefined) return {};
  return {
    status: { ...status, sync: syncStatusAfter(app, state), history: historyAfter(app, state) },
    operation: state.phase === 'Running' ? undefined : requestAfter(app),
  };
}

export function endingOf(app: Application): Ending {
  const { phase = '', message = '', syncResult, operation } = app.status?.operationState ?? {};
  const revisions = revisionsOf(syncResult);
  const revision = shortRevisions(revisions);
  if (phase !== 'Succeeded')
    return { phase, revisions, summary: revision ? `${revision}: ${message}` : message };
  const changes = describeChanges(progressOf(app).waves) || 'nothing changed';
  return {
    phase,
    revisions,
    summary: `${operation?.sync?.dryRun ? 'dry run of' : 'synced'} ${revision}: ${changes}`,
  };
}
