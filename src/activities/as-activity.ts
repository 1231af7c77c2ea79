import { ApplicationFailure, Context } from '@temporalio/activity';
import { untilAborted } from '../bounds/until-aborted.ts';
import type { Dependencies, Step } from '../engine/context.ts';
import { messageOf } from '../messages/errors.ts';
import { type StepAnswer, StepFailure } from '../model/failure.ts';
import { publicMessage } from '../state/conditions.ts';
import { holdLease, LOCAL_BUDGET_MS } from './lease.ts';
import type { SlowServers } from './slow-servers.ts';

/** `server` is the repository or cluster that the step waits on. */
export type Activity<Input, Result> = (input: Input, server?: string) => Promise<StepAnswer<Result>>;

export interface ActivityHost {
  readonly dependencies: Dependencies;
  readonly slowServers: SlowServers;
}

/** Makes a step an activity that can run locally or with heartbeats. An error without a class is one to back off from. */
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
    const lease = holdLease(activity, () => slowServers.mark(server, true));
    const { signal, beforeWrite, mustYield } = lease;
    const scope = { signal, beforeWrite };
    const context = { ...dependencies, scope, mustYield, home: dependencies.home.scoped(scope) };
    try {
      return { step: activityType, result: await untilAborted(step(context, input), signal) };
    } catch (error) {
      const message = publicMessage(messageOf(error));
      if (signal.aborted) {
        if (isLocal) return { deferred: message };
        // No cause goes with it: only the message has been cleared for the history.
        throw ApplicationFailure.retryable(message);
      }
      const failure = error instanceof StepFailure ? error.failure : ({ kind: 'backoff', message } as const);
      if (failure.kind !== 'backoff') return { failure };
      const fields = { step: activityType, workflow: workflowExecution?.workflowId, error: message };
      dependencies.logger.warn(fields, 'a step failed and will be tried again');
      return { failure: { ...failure, slow: !isLocal || wasSlow() } };
    } finally {
      lease.release();
      slowServers.mark(server, wasSlow());
    }
  };
}
