import type { KubeObject } from '../../../model/object.ts';

/** Parses an `observedGeneration`. Some controllers write it as a string, and some write a hash, which is ignored. */
export function asGeneration(observed: unknown): number | undefined {
  if (typeof observed === 'string' && /^\d{1,9}$/.test(observed)) return Number(observed);
  return typeof observed === 'number' ? observed : undefined;
}

/** Whether a generation that a status names is older than the object's spec. */
export function isBehind(observed: unknown, { metadata }: KubeObject): boolean {
  return (asGeneration(observed) ?? Infinity) < (metadata.generation ?? 0);
}
