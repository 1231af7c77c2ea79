import { InputError, messageOf } from '../messages/errors.ts';
import { type Failure, StepFailure } from '../model/failure.ts';
import { publicMessage } from '../state/conditions.ts';
import type { StepContext } from './context.ts';

type Cause = Extract<Failure, { kind: 'final' }>['cause'];

export function final(condition: string, message: string, cause?: Cause, outage?: boolean): StepFailure {
  return new StepFailure({ kind: 'final', condition, message: publicMessage(message), cause, outage });
}

/**
 * Wraps a call to a repository or a destination cluster. An error becomes a final failure, which ends the
 * reconciliation or the attempt and is shown as `condition` on the app. Anything but bad input counts as an
 * outage.
 */
export async function orFinal<Result>(
  context: StepContext,
  condition: string,
  what: string,
  work: () => Promise<Result>,
  cause?: Cause,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof StepFailure || context.scope.signal?.aborted) throw error;
    throw final(condition, `${what}: ${messageOf(error)}`, cause, !(error instanceof InputError));
  }
}
