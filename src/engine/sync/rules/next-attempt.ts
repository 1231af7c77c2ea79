import type { Application, ApplicationStatus } from '../../../model/application.ts';
import { OperationInfo, ROLLOUT_USER } from '../../../model/names.ts';
import type { Operation, OperationState, ResourceResult } from '../../../model/operation.ts';
import { revisionsOf, sourcesDigest, sourcesOf, statusMatchesSpec } from '../../../model/target.ts';
import { advanced } from '../../../state/advance.ts';
import { hasSameInputs, recordOf } from '../../../state/app-record.ts';
import { infoOf, isRollback, isSelfHeal } from '../../../state/operation.ts';
import { hasBegun, progressOf } from '../../../state/progress.ts';
import { isPending, mergeResults } from '../../../state/results.ts';
import { isAutomated } from '../../refresh/rules/auto-sync.ts';
import { invalidityOf } from '../../refresh/rules/spec.ts';
import { type AttemptVerdict, stopOf } from './end-operation.ts';
import { syncResultOf } from './start-operation.ts';

/**
 * Whether a retry moves to the newest revision (`retry.refresh`). A rollback never does. Nor does a self-heal,
 * because it runs no hooks and a new commit needs a sync that does.
 */
function followsCommits(operation: Operation): boolean {
  return operation.retry?.refresh === true && !isRollback(operation) && !isSelfHeal(operation);
}

/** Clears the last attempt's plan and results. With `retry.refresh`, the retry resolves its revisions again. */
export function beginRetry(app: Application, state: OperationState): ApplicationStatus {
  const { operation } = state;
  const movesToNewest = followsCommits(operation);
  const syncResult = movesToNewest
    ? syncResultOf(app, { sources: sourcesOf(state.syncResult), revisions: [] })
    : state.syncResult;
  return advanced(app, {
    progress: {
      ...(movesToNewest && { inputs: undefined }),
      plan: undefined,
      waves: [],
      failure: undefined,
      retryAt: undefined,
    },
    state: {
      operation: movesToNewest
        ? { ...operation, sync: { ...operation.sync, revision: undefined, revisions: undefined } }
        : operation,
      syncResult: syncResult && { ...syncResult, resources: undefined },
      finishedAt: undefined,
    },
  });
}

/** Whether the last comparison found other inputs than the running operation's. Unrelated commits do not count. */
export function hasNewerChange(app: Application): boolean {
  const newest = revisionsOf(app.status?.sync);
  const own = revisionsOf(app.status?.operationState?.syncResult);
  const { inputs } = progressOf(app);
  if (newest.length === 0 || newest.join() === own.join()) return false;
  return (
    app.status?.sync?.status === 'Unknown' ||
    inputs === undefined ||
    inputs !== recordOf(app).compared?.inputs
  );
}

/**
 * Whether auto-sync or a rollout started the operation. Such a sync may be ended for a newer revision, because
 * auto-sync or the rollout will then start another.
 */
function isStartedByController(app: Application, operation: Operation): boolean {
  const { automated, username } = operation.initiatedBy ?? {};
  // For a queued release or an undo, the rollout itself decides when to end the sync.
  if (infoOf(operation, OperationInfo.queued) !== undefined) return false;
  return automated === true && (!progressOf(app).requested || username === ROLLOUT_USER);
}

function hasOtherSources({ spec }: Application, { syncResult }: OperationState): boolean {
  return sourcesDigest(sourcesOf(syncResult)) !== sourcesDigest(sourcesOf(spec));
}

/** Whether a newer change should cancel the retries. Retrying a broken commit would delay the commit that fixes it. */
function isOvertaken(app: Application, state: OperationState): boolean {
  const { operation } = state;
  if (!isStartedByController(app, operation) || isRollback(operation)) return false;
  return hasOtherSources(app, state) || (!followsCommits(operation) && hasNewerChange(app));
}

/** Whether a waiting sync should end so that a newer change can be synced. `found` has results not yet recorded. */
export function givesWay(app: Application, found: readonly ResourceResult[]): boolean {
  const { operationState: state, sync } = app.status ?? {};
  if (state === undefined || !isStartedByController(app, state.operation)) return false;
  const results = mergeResults(state.syncResult?.resources ?? [], found);
  if (results.some((result) => result.hookType !== undefined && isPending(result))) return false;
  // End this sync only if another will follow. Otherwise its later waves and hooks would never run.
  const isFollowed = isAutomated(app) || state.operation.initiatedBy?.username === ROLLOUT_USER;
  if (!isFollowed || sync?.status !== 'OutOfSync' || !statusMatchesSpec(app)) return false;
  if (!isRollback(state.operation)) return hasOtherSources(app, state) || hasNewerChange(app);
  const { compared, rolledBackFrom } = recordOf(app);
  return rolledBackFrom !== undefined && !hasSameInputs(compared, rolledBackFrom);
}

/** The attempt's outcome if it is known without running it: the operation was stopped, is outdated or is invalid. */
export function earlyVerdict(
  app: Application,
  state: OperationState,
  nowMs: number,
): AttemptVerdict | undefined {
  const { operation, syncResult } = state;
  const progress = progressOf(app);
  const error = (message: string): AttemptVerdict => ({ phase: 'Error', message, final: true });
  // An attempt that times out after its first wave has begun gets a grace period to run its SyncFail hooks.
  const stop = stopOf(app, state, nowMs, hasBegun(progress));
  if (stop) return { phase: 'Failed', message: stop.message, final: true, stoppedBy: stop.cause };
  if (progress.retryAt !== undefined && isOvertaken(app, state)) {
    const message = `${progress.failure ?? state.message}; a newer revision takes its place`;
    return { phase: 'Failed', message, final: true };
  }
  if (operation.sync === undefined) return error('operation.sync is missing: a sync is the only operation');
  if (isRollback(operation) && revisionsOf(syncResult).length === 0)
    return error(`status.history has no entry with the ID ${infoOf(operation, OperationInfo.rollback)}`);
  const invalid = hasBegun(progress) ? undefined : invalidityOf(app);
  return invalid && error(invalid.message);
}
