import { isConflict, isTransient, KubeError, UnknownKindError, UnreachableError } from '../../kube/errors.ts';
import { InputError, messageOf } from '../../messages/errors.ts';
import { StepFailure } from '../../model/failure.ts';
import { ConditionType, publicMessage } from '../../state/conditions.ts';
import { final } from '../failures.ts';

export interface LastTry {
  /** Set after several server errors in a row. The next server error then counts as a refusal instead of a retry. */
  readonly lastTry?: boolean;
}

/** Whether an error means that the cluster rejected the request, as opposed to being unreachable or busy. */
export function isRefusal(error: unknown, { lastTry }: LastTry): boolean {
  if (error instanceof UnreachableError || (error instanceof KubeError && error.status === 429)) return false;
  if (isTransient(error) || isConflict(error)) return lastTry === true;
  return error instanceof KubeError || error instanceof UnknownKindError || error instanceof InputError;
}

/** Classifies an error from the destination that does not belong to a single resource. */
export function destinationFailure(error: unknown, tries: LastTry): unknown {
  if (isRefusal(error, tries)) return final(ConditionType.sync, messageOf(error));
  if (!(error instanceof KubeError || error instanceof UnreachableError)) return error;
  return new StepFailure({
    kind: 'backoff',
    cause: error instanceof KubeError && error.status !== 429 ? 'server error' : undefined,
    message: publicMessage(`waiting for the cluster: ${error.message}`),
  });
}

export async function onDestination<Result>(tries: LastTry, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw destinationFailure(error, tries);
  }
}
