import { ApplicationFailure, Context } from '@temporalio/activity';
import { untilAborted } from '../concurrency/until-aborted.ts';
import type { Dependencies, Step } from '../engine/context.ts';
import { createPermit, type Permit } from '../engine/permit.ts';
import { messageOf } from '../messages/errors.ts';
import { type StepAnswer, StepFailure } from '../model/failure.ts';
import { publicMessage } from '../state/conditions.ts';
import type { SlowServers } from './slow-servers.ts';

/**
 * A workflow receives no signals during a local activity, so a step that takes longer becomes a regular
 * activity.
 */
const LOCAL_BUDGET_MS = 2500;
const HEARTBEAT_MS = 2000;

/** `server` is the repository or cluster that the step calls. */
export type Activity<Input, Result> = (input: Input, server?: string) => Promise<StepAnswer<Result>>;

export interface ActivityHost {
  readonly dependencies: Dependencies;
  readonly slowServers: SlowServers;
}

/**
 * Renews the permit while Temporal considers the activity alive. A regular activity also sends heartbeats,
 * and a local one is stopped when its time budget is spent. Returns the interval timer.
 */
function keepAlive(permit: Permit, activity: Context, onSlow: () => void): NodeJS.Timeout {
  const { isLocal } = activity.info;
  activity.cancellationSignal.addEventListener('abort', () => {
    // Temporal has timed this attempt out and handed it to another worker.
    if (activity.cancellationDetails?.notFound || activity.cancellationDetails?.timedOut) permit.revoke();
    permit.stop('it was cancelled');
  });
  function tick(): void {
    if (!permit.renew()) return permit.stop('the worker was frozen');
    if (!isLocal) return activity.heartbeat();
    onSlow();
    permit.stop('it is slow');
  }
  return setInterval(tick, isLocal ? LOCAL_BUDGET_MS : HEARTBEAT_MS);
}

/**
 * Wraps a step as an activity that can run locally or with heartbeats. A failure is returned as a value, so
 * that the workflow decides how to retry. An error that is no `StepFailure` makes the workflow back off.
 */
export function asActivity<Input, Result>(
  { dependencies, slowServers }: ActivityHost,
  step: Step<Input, Result>,
): Activity<Input, Result> {
  return async (input, server) => {
    const activity = Context.current();
    const { isLocal, activityType, workflowExecution } = activity.info;
    if (isLocal && slowServers.isSlow(server)) return { deferred: `${server} is slow` };
    const startedAt = performance.now();
    const wasSlow = (): boolean => performance.now() - startedAt >= LOCAL_BUDGET_MS - 10;
    const permit = createPermit();
    const timer = keepAlive(permit, activity, () => slowServers.mark(server, true));
    const { signal, beforeWrite } = permit;
    const scope = { signal, beforeWrite };
    const context = { ...dependencies, scope, permit, home: dependencies.home.scoped(scope) };
    try {
      return { step: activityType, result: await untilAborted(step(context, input), signal) };
    } catch (error) {
      const message = publicMessage(messageOf(error));
      if (signal.aborted) {
        if (isLocal) return { deferred: message };
        // Do not attach the cause: only the message has had its credentials removed.
        throw ApplicationFailure.retryable(message);
      }
      const failure = error instanceof StepFailure ? error.failure : ({ kind: 'backoff', message } as const);
      if (failure.kind !== 'backoff') return { failure };
      const fields = { step: activityType, workflow: workflowExecution?.workflowId, error: message };
      dependencies.logger.warn(fields, 'a step failed and will be tried again');
      return { failure: { ...failure, slow: !isLocal || wasSlow() } };
    } finally {
      clearInterval(timer);
      // Requests that are still running after an error must not write.
      permit.revoke();
      slowServers.mark(server, wasSlow());
    }
  };
}
