import { isRecord } from '../formats/fields.ts';
import { changedPaths, childOf, itemsOf, type Path, sameValue } from './difference.ts';
import type { MergeShape } from './merge-shapes.ts';

interface Sides {
  readonly before: unknown;
  readonly after: unknown;
}

function at({ before, after }: Sides, key: string): Sides {
  return { before: childOf(before, key), after: childOf(after, key) };
}

function keyedListEffects(
  items: unknown,
  order: unknown,
  sides: Sides,
  shape: MergeShape,
  path: Path,
): Path[] {
  const idOf = (item: unknown): unknown => childOf(item, shape.mergeKey ?? '');
  const [before, after] = [itemsOf(sides.before), itemsOf(sides.after)];
  const named = new Set([...itemsOf(order), ...itemsOf(items)].map(idOf));
  const namedIn = (list: readonly unknown[]): unknown[] => list.map(idOf).filter((id) => named.has(id));
  if (!sameValue(namedIn(before), namedIn(after))) return [path];
  return itemsOf(items).flatMap((item) => {
    const isSame = (other: unknown): boolean => idOf(other) === idOf(item);
    const pair = { before: before.find(isSame), after: after.find(isSame) };
    return patchEffects(item, pair, shape, [...path, before.findIndex(isSame)]);
  });
}

/**
 * The paths that differ between an object before and after a patch, limited to the fields in the patch. A mutating
 * webhook may change other fields on every write, which is not drift.
 */
export function patchEffects(patch: unknown, sides: Sides, shape?: MergeShape, path: Path = []): Path[] {
  const { before, after } = sides;
  if (!isRecord(patch) || !isRecord(before) || !isRecord(after) || shape?.strategies.includes('replace'))
    return changedPaths(before, after, path);
  const { $retainKeys: retained, ...fields } = patch;
  const dropped = Object.keys(retained ? before : {}).filter((key) => !itemsOf(retained).includes(key));
  const named = Object.keys(fields).map((key) =>
    shape ? key.replace(/^\$(?:setElementOrder|deleteFromPrimitiveList)\//, '') : key,
  );
  return [...new Set([...named, ...dropped])].flatMap((key) => {
    const [inner, own] = [shape?.fields.get(key), childOf(patch, key)];
    const order = childOf(patch, `$setElementOrder/${key}`);
    const deletes = itemsOf(own).some((item) => childOf(item, '$patch') === 'delete');
    return inner?.mergeKey !== undefined && (order !== undefined || deletes)
      ? keyedListEffects(own, order, at(sides, key), inner, [...path, key])
      : patchEffects(own, at(sides, key), inner, [...path, key]);
  });
}
