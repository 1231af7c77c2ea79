import { isAlreadyExists, isConflict, isNotFound } from './errors.ts';

/** How often a conditional write is retried before its conflict is reported. */
const MOST_CONFLICTS = 20;

/** Whether a create or a replace failed because another writer created, changed or deleted the object first. */
export function lostRace(error: unknown): boolean {
  return isConflict(error) || isAlreadyExists(error) || isNotFound(error);
}

/**
 * Retries a conditional write while it conflicts with other writers. On `isRetry`, `write` must read the object again.
 */
export async function retryConflicts<Result>(
  write: (isRetry: boolean) => Promise<Result>,
  hasLost: (error: unknown) => boolean = isConflict,
): Promise<Result> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      return await write(conflicts > 0);
    } catch (error) {
      if (!hasLost(error) || conflicts === MOST_CONFLICTS) throw error;
    }
  }
}
