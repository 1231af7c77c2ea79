import { InputError } from '../messages/errors.ts';
import { isRecord } from '../formats/fields.ts';
import { withoutNulls } from '../formats/without-nulls.ts';

/**
 * Merges a generator's template over the set's. Empty strings and lists override nothing, because the CRD
 * requires some fields even in a partial template.
 */
export function mergeTemplates(base: unknown, over: unknown, field = ''): unknown {
  const empty =
    over === undefined || over === null || over === '' || (Array.isArray(over) && over.length === 0);
  if (empty) return base ?? over;
  if (!isRecord(base) || !isRecord(over) || field === 'valuesObject') return over;
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(over))
    merged.set(key, mergeTemplates(merged.get(key), value, key));
  return Object.fromEntries(merged);
}

/**
 * A strategic merge patch for an Application. `metadata.finalizers` is the only list that is merged; others are
 * replaced.
 */
export function applyPatch(base: unknown, patch: unknown, path = ''): unknown {
  if (path === '.metadata.finalizers' && Array.isArray(base) && Array.isArray(patch)) {
    return [...new Set<unknown>([...(patch as unknown[]), ...(base as unknown[])])];
  }
  if (!isRecord(patch)) return withoutNulls(patch);
  const { $patch: directive, ...fields } = patch;
  if (directive === 'delete') return {};
  if (directive !== undefined && directive !== 'replace') {
    throw new InputError(`spec.templatePatch: ${path}.$patch must be replace or delete`);
  }
  const merged = new Map(isRecord(base) && directive === undefined ? Object.entries(base) : []);
  for (const [key, value] of Object.entries(fields)) {
    if (value === null) merged.delete(key);
    else merged.set(key, applyPatch(merged.get(key), value, `${path}.${key}`));
  }
  return Object.fromEntries(merged);
}
