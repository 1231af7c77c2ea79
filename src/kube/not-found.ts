import { KubeError } from './errors.ts';
import type { ObjectRef } from './types.ts';

/**
 * Whether a 404 says that this object, or its namespace, does not exist. A 404 from a proxy, or for an API path that is
 * no longer served, says nothing about the object.
 */
export function saysAbsent(error: unknown, ref: ObjectRef): boolean {
  if (!(error instanceof KubeError) || error.status !== 404) return false;
  const { kind, name } = error.subject ?? {};
  return name === ref.name || (kind === 'namespaces' && name === ref.namespace);
}

/** Whether a 404 is about the API path, and not about an object. */
export function saysUnserved(error: unknown): boolean {
  return error instanceof KubeError && error.status === 404 && error.subject === undefined;
}
