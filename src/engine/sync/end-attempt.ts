import { isTransient } from '../../kube/errors.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { superseded } from '../../model/failure.ts';
import { changeApp, getApp } from '../../state/applications.ts';
import { isRunning } from '../../state/operation.ts';
import { removePlans } from '../../state/plan-secrets.ts';
import { progressOf } from '../../state/progress.ts';
import type { StepContext } from '../context.ts';
import { eachOf, readListed } from '../destination/live.ts';
import { findCluster } from '../destination/resolve.ts';
import { type AttemptHandle, runningState } from '../handles.ts';
import { actingOn, openDestination } from '../destination/open.ts';
import { hookState, listedHooks, retireHook } from './hooks.ts';
import { attemptIdOf } from '../plan/load-plan.ts';
import { destinationFailure } from './refusals.ts';
import { releaseHook, stampOf } from './release-hook.ts';
import { type AttemptVerdict, concluded, type Ending, endingOf, stopOf } from './rules/end-operation.ts';

export interface EndInput {
  readonly operation: AttemptHandle;
  readonly verdict: AttemptVerdict;
}

/**
 * Deletes the attempt's hooks that are still running, applies the others' delete policies, and removes our finalizer.
 */
async function retireHooks(
  context: StepContext,
  app: Application,
  { operation, verdict }: EndInput,
): Promise<void> {
  const { destination, plan } = progressOf(app);
  const keys = listedHooks(app);
  if (keys.length === 0 || plan === undefined) return;
  const choice = await findCluster(context, destination, 'recent');
  if (choice.kind !== 'found') return;
  const own = await openDestination(context, app, choice.cluster);
  const dest = await actingOn(context, own, destination.namespace ?? '');
  await eachOf(keys, async (key) => {
    const live = await readListed(dest, key);
    if (!live || !stampOf(live)?.startsWith(`${attemptIdOf(operation)}/`)) return;
    const stillRuns = (await hookState(context, dest, live)).phase === 'Running';
    // As in Argo CD, terminating applies no delete policy: a hook that has finished stays, with its logs.
    if (!stillRuns && verdict.stoppedBy === 'termination') return releaseHook(dest, live);
    await retireHook(
      context,
      dest,
      live,
      stillRuns ? 'always' : verdict.phase === 'Succeeded' ? 'HookSucceeded' : 'HookFailed',
    );
  });
}

/** Cleans up an attempt's hooks and records how it ended. Returns no `ending` if the operation will be retried. */
export async function endAttempt(
  context: StepContext,
  input: EndInput,
): Promise<{ readonly ending?: Ending }> {
  const { operation, verdict } = input;
  let app = await getApp(context, operation);
  if (progressOf(app).id !== operation.operation) throw superseded();
  if (isRunning(app.status?.operationState)) {
    const stopped = verdict.final || stopOf(app, runningState(app, operation), Date.now(), true);
    await retireHooks(context, app, input).catch((error: unknown) => {
      context.scope.signal?.throwIfAborted();
      // Wait for an unreachable cluster, unless the operation was stopped: an outage must not block a termination.
      if (isTransient(error) && !stopped) throw destinationFailure(error, {});
      context.logger.warn({ app: operation.name, error: messageOf(error) }, 'cannot clean up hooks');
    });
    app = await changeApp(context, app, (latest) => {
      runningState(latest, operation);
      return concluded(latest, verdict, Date.now());
    });
  }
  await removePlans(context, operation);
  return isRunning(app.status?.operationState) ? {} : { ending: endingOf(app) };
}
