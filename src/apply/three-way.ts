import { isRecord } from '../formats/fields.ts';
import { childOf, itemsOf, sameValue } from './difference.ts';
import type { MergeShape } from './merge-shapes.ts';

type Fields = Readonly<Record<string, unknown>>;
type Entry = readonly [string, unknown];

/** One field of an object, as it was applied before, as it is wanted and as it is live. */
export interface Versions<Value = Fields> {
  /** The field's values in earlier applies. A patch may remove only what an earlier apply set. */
  readonly applied: readonly unknown[];
  readonly wanted: Value;
  readonly live: Value;
}

const PLAIN: MergeShape = { fields: new Map(), strategies: [] };

function appliedAt({ applied }: Versions, key: string): unknown[] {
  return applied.map((earlier) => childOf(earlier, key)).filter((value) => value !== undefined);
}

/**
 * Whether an absent or null field must be removed. A null removes it only the first time that it is applied: charts
 * leave many nulls, and these must not keep undoing other controllers' writes.
 */
function isRemoved(wanted: unknown, applied: readonly unknown[]): boolean {
  return wanted === null ? !applied.includes(null) : applied.some((value) => value !== null);
}

/** A list item with the three-way merge already applied, for a list that has to be replaced whole. */
function mergedItem(versions: Versions): Fields {
  const { wanted, live } = versions;
  const entries = Object.keys({ ...live, ...wanted }).flatMap((key): Entry[] => {
    const [next, now, applied] = [childOf(wanted, key), childOf(live, key), appliedAt(versions, key)];
    if (next === undefined || next === null) return isRemoved(next, applied) ? [] : [[key, now]];
    return [[key, isRecord(next) && isRecord(now) ? mergedItem({ applied, wanted: next, live: now }) : next]];
  });
  return Object.fromEntries(entries);
}

/**
 * Indexes list items by merge key. Keys can repeat: port 53 for TCP and UDP, or an environment variable set twice.
 * With `repeats`, items are indexed by key, protocol and occurrence.
 */
function byIdentity(items: readonly unknown[], mergeKey: string, repeats: boolean): Map<unknown, Fields> {
  const found = new Map<unknown, Fields>();
  const counts = new Map<string, number>();
  for (const item of items.filter(isRecord)) {
    if (repeats) {
      const name = `${String(item[mergeKey])} ${typeof item['protocol'] === 'string' ? item['protocol'] : 'TCP'}`;
      counts.set(name, (counts.get(name) ?? 0) + 1);
      found.set(`${name} ${counts.get(name)}`, item);
    } else found.set(item[mergeKey], item);
  }
  return found;
}

function inOrder(wanted: readonly unknown[], live: readonly unknown[]): boolean {
  const named = new Set(wanted);
  return sameValue(
    wanted,
    live.filter((item) => named.has(item)),
  );
}

function keyedListPatch(key: string, lists: Versions<readonly unknown[]>, shape: MergeShape): Entry[] {
  const { mergeKey = '' } = shape;
  const repeats = [lists.wanted, lists.live].some(
    (list) => byIdentity(list, mergeKey, false).size < list.length,
  );
  const index = (list: unknown): Map<unknown, Fields> => byIdentity(itemsOf(list), mergeKey, repeats);
  const [wanted, live, applied] = [index(lists.wanted), index(lists.live), lists.applied.map(index)];
  const nameOf = (item: Fields): Fields => ({ [mergeKey]: item[mergeKey] });
  const paired = (step: (versions: Versions) => Fields | undefined): Fields[] =>
    [...wanted].flatMap(([id, item]) => {
      const now = live.get(id);
      const result = now
        ? step({ applied: applied.map((list) => list.get(id)), wanted: item, live: now })
        : item;
      return result === undefined ? [] : [{ ...nameOf(item), ...result }];
    });
  const changed = paired((versions) => threeWayPatch(versions, shape));
  const unwanted = [...live].filter(([id]) => !wanted.has(id));
  const removed = unwanted.filter(([id]) => applied.some((list) => list.has(id)));
  if (changed.length + removed.length === 0 && inOrder([...wanted.keys()], [...live.keys()])) return [];
  if (repeats) {
    const kept = unwanted.filter((entry) => !removed.includes(entry)).map(([, item]) => item);
    return [[key, [...paired(mergedItem), ...kept, { $patch: 'replace' }]]];
  }
  const items = [...changed, ...removed.map(([, item]) => ({ ...nameOf(item), $patch: 'delete' }))];
  return nonEmpty([
    [`$setElementOrder/${key}`, [...wanted.values()].map(nameOf)],
    [key, items],
  ]);
}

function setPatch(key: string, { applied, wanted, live }: Versions<readonly unknown[]>): Entry[] {
  const earlier = applied.flatMap(itemsOf);
  return nonEmpty([
    [key, wanted.filter((item) => !live.includes(item))],
    [
      `$deleteFromPrimitiveList/${key}`,
      live.filter((item) => earlier.includes(item) && !wanted.includes(item)),
    ],
  ]);
}

function nonEmpty(entries: readonly (readonly [string, readonly unknown[]])[]): Entry[] {
  return entries.filter(([, list]) => list.length > 0);
}

function fieldPatch(key: string, versions: Versions<unknown>, shape: MergeShape | undefined): Entry[] {
  const { applied, wanted, live } = versions;
  // In a custom resource a null may be a real value. It is sent the first time only.
  if (shape === undefined && wanted === null && live === undefined)
    return applied.includes(null) ? [] : [[key, null]];
  if (shape === undefined && wanted === undefined && live === null)
    return applied.length > 0 ? [[key, null]] : [];
  if (wanted === undefined || wanted === null)
    return live !== undefined && live !== null && isRemoved(wanted, applied) ? [[key, null]] : [];
  if (isRecord(wanted) && isRecord(live) && !shape?.strategies.includes('replace')) {
    const patch = threeWayPatch({ applied, wanted, live }, shape);
    return patch === undefined ? [] : [[key, patch]];
  }
  if (Array.isArray(wanted) && shape !== undefined) {
    // Built-in kinds do not store an empty list.
    if (wanted.length === 0 && (live === undefined || live === null)) return [];
    if (Array.isArray(live) && shape.strategies.includes('merge')) {
      const { mergeKey } = shape;
      if (mergeKey === undefined) return setPatch(key, { applied, wanted, live });
      if (wanted.every((item) => childOf(item, mergeKey) !== undefined))
        return keyedListPatch(key, { applied, wanted, live }, shape);
    }
  }
  return sameValue(wanted, live) ? [] : [[key, wanted]];
}

/**
 * The patch that turns `live` into `wanted` and leaves other writers' fields alone, as `kubectl apply` computes it.
 * With a shape it is a strategic merge patch, and without one a JSON merge patch. Undefined if nothing differs.
 */
export function threeWayPatch(versions: Versions, shape: MergeShape | undefined): Fields | undefined {
  const { wanted, live } = versions;
  const entries = Object.keys({ ...live, ...wanted }).flatMap((key) =>
    fieldPatch(
      key,
      { applied: appliedAt(versions, key), wanted: childOf(wanted, key), live: childOf(live, key) },
      shape && (shape.fields.get(key) ?? PLAIN),
    ),
  );
  if (entries.length === 0) return undefined;
  const retained = Object.keys(wanted).filter((key) => wanted[key] !== null);
  if (shape?.strategies.includes('retainKeys') && retained.length > 0)
    entries.push(['$retainKeys', retained]);
  return Object.fromEntries(entries);
}
