/** Handles two things that a JSON merge patch cannot express: a null as a value, and a change to part of a list. */
import { fieldAt, isRecord } from '../formats/fields.ts';
import type { KubeObject } from '../model/object.ts';
import { childOf, itemsOf } from './difference.ts';

type Fields = Readonly<Record<string, unknown>>;

/** The lists of `metadata` that other controllers add to. */
const SHARED_LISTS = ['finalizers', 'ownerReferences'];

/** Adds to `wanted` the finalizers and owners that other controllers have set. A merge patch replaces whole lists. */
export function withSharedLists(
  wanted: KubeObject,
  live: KubeObject,
  applied: readonly unknown[],
): KubeObject {
  const idOf = (item: unknown): unknown => childOf(item, 'uid') ?? item;
  const lists = SHARED_LISTS.flatMap((field) => {
    const listOf = (object: unknown): readonly unknown[] => itemsOf(fieldAt(object, 'metadata', field));
    const own = new Map(listOf(wanted).map((item) => [idOf(item), item]));
    const earlier = new Set(applied.flatMap(listOf).map(idOf));
    const kept = listOf(live).filter((item) => own.has(idOf(item)) || !earlier.has(idOf(item)));
    const items = new Map([...kept.map((item) => [idOf(item), item] as const), ...own]);
    return items.size > 0 ? [[field, [...items.values()]] as const] : [];
  });
  return lists.length > 0
    ? { ...wanted, metadata: { ...wanted.metadata, ...Object.fromEntries(lists) } }
    : wanted;
}

/**
 * Whether the patch contains a null from the manifest. In a merge patch, the API server would treat it as a deletion.
 */
export function storesNull(patch: unknown, wanted: unknown): boolean {
  // A list is sent whole, and the API server drops the nulls in its items too.
  if (Array.isArray(patch)) return patch.some((item: unknown) => item !== null && storesNull(item, item));
  if (!isRecord(patch)) return patch === null && wanted === null;
  return Object.entries(patch).some(([key, inner]) => storesNull(inner, childOf(wanted, key)));
}

function merged(patch: unknown, live: unknown, wanted: unknown): unknown {
  if (patch === null) return wanted === null ? null : undefined;
  if (!isRecord(patch)) return patch;
  const fields = Object.entries(patch).map(
    ([key, inner]) => [key, merged(inner, childOf(live, key), childOf(wanted, key))] as const,
  );
  return { ...(isRecord(live) ? live : {}), ...Object.fromEntries(fields) };
}

/** The full new value of each top-level field that a merge patch touches, with the manifest's nulls kept. */
export function patchedFields(patch: Fields, live: KubeObject, wanted: KubeObject): Fields {
  const fields = Object.entries({ metadata: {}, ...patch });
  return Object.fromEntries(fields.map(([key, inner]) => [key, merged(inner, live[key], wanted[key])]));
}
