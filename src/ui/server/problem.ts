import { KubeError, UnknownKindError, UnreachableError } from '../../kube/errors.ts';
import { hideUrlCredentials, InputError, messageOf } from '../../messages/errors.ts';
import type { Problem } from '../api.ts';

export const STATUS_OF = {
  invalid: 400,
  locked: 401,
  'signed-out': 401,
  forbidden: 403,
  missing: 404,
  refused: 422,
  failed: 500,
  unreachable: 502,
} as const satisfies Record<Problem['kind'], number>;

export class ProblemError extends Error {
  override readonly name: string = 'ProblemError';
  readonly kind: Problem['kind'];

  constructor(kind: Problem['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

function kindOf(error: unknown): Problem['kind'] {
  if (error instanceof ProblemError) return error.kind;
  if (error instanceof UnreachableError) return 'unreachable';
  if (error instanceof UnknownKindError) return 'missing';
  if (error instanceof InputError) return 'refused';
  if (!(error instanceof KubeError)) return 'failed';
  if (error.status === 401 || error.status === 403) return 'forbidden';
  return error.status < 500 ? 'refused' : 'failed';
}

export function problemOf(error: unknown): Problem {
  return { kind: kindOf(error), message: hideUrlCredentials(messageOf(error)) };
}
