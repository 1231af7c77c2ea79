import { keyText } from '../model/object.ts';
import type { ResourceResult } from '../model/operation.ts';

/** The size limit for sync results, which keeps the Application under etcd's 1.5 MiB. */
const ROOM_BYTES = 200_000;
/** The size of a result, excluding its names and its message. */
const RESULT_BYTES = 135;

function resultId(
  result: Pick<ResourceResult, 'group' | 'kind' | 'namespace' | 'name' | 'syncPhase'>,
): string {
  return `${keyText(result)}/${result.syncPhase}`;
}

export function hasFailed(result: ResourceResult): boolean {
  return result.status === 'SyncFailed' || result.hookPhase === 'Failed' || result.hookPhase === 'Error';
}

export function isPending(result: ResourceResult): boolean {
  return result.hookPhase === 'Running';
}

function importance(result: ResourceResult): number {
  if (result.hookType !== undefined) return 3;
  if (hasFailed(result)) return 2;
  return isPending(result) ? 1 : 0;
}

/**
 * Adds and replaces sync results. Over the size limit, successes are dropped first. A hook's result is never
 * dropped.
 */
export function mergeResults(
  previous: readonly ResourceResult[],
  changes: readonly ResourceResult[],
): ResourceResult[] {
  const merged = [...new Map([...previous, ...changes].map((result) => [resultId(result), result])).values()];
  let room = ROOM_BYTES;
  const fits = (result: ResourceResult): boolean =>
    (room -= RESULT_BYTES + [keyText(result), result.message, ...(result.images ?? [])].join('","').length) >=
    0;
  const kept = new Set(merged.toSorted((a, b) => importance(b) - importance(a)).filter(fits));
  return merged.filter((result) => kept.has(result) || result.hookType !== undefined);
}
