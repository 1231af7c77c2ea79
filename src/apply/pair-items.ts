import { isRecord } from '../formats/fields.ts';
import { childOf, type Path } from './difference.ts';

/** The fields that most often identify a list item. */
const IDENTIFYING = ['name', 'containerPort', 'port', 'mountPath', 'key'];

/** A path without its list indices, which change when a list is reordered. */
function fieldsOf(path: Path): string {
  return path.flatMap((step) => (typeof step === 'number' ? [] : [`${step}\n`])).join('');
}

/** Every scalar in an item, as text prefixed with its field path. */
function scalarsOf(value: unknown, ignored: ReadonlySet<string>, fields = ''): string[] {
  if (value === undefined || value === null || ignored.has(fields)) return [];
  if (Array.isArray(value)) return value.flatMap((item) => scalarsOf(item, ignored, fields));
  if (!isRecord(value)) return [fields + String(value as string)];
  return Object.entries(value).flatMap(([key, inner]) => scalarsOf(inner, ignored, `${fields}${key}\n`));
}

/**
 * The index of the wanted item with the same name as a live item. -1 if there is none; undefined if names are absent
 * or not unique.
 */
function namesake(
  item: unknown,
  live: readonly unknown[],
  wanted: readonly unknown[],
  ignored: ReadonlySet<string>,
): number | undefined {
  for (const field of IDENTIFYING) {
    const id = childOf(item, field);
    if (id === undefined || typeof id === 'object' || ignored.has(fieldsOf([field]))) continue;
    const has = (other: unknown): boolean => childOf(other, field) === id;
    if (live.filter(has).length > 1 || wanted.filter(has).length > 1) continue;
    if (wanted.some((other) => childOf(other, field) !== undefined)) return wanted.findIndex(has);
  }
  return undefined;
}

/**
 * Maps the index of each wanted item to the index of the corresponding live item. Items are matched by name, or else
 * by their content outside `ignoredPaths`. Position only breaks ties, because a commit may insert an item.
 */
export function pairItems(
  wanted: readonly unknown[],
  live: readonly unknown[],
  ignoredPaths: readonly Path[] = [],
): Map<number, number> {
  const ignored = new Set(ignoredPaths.map(fieldsOf).filter((fields) => fields !== ''));
  const pairs = new Map<number, number>();
  const nameless = new Map<number, Set<string>>();
  for (const [from, item] of live.entries()) {
    const to = namesake(item, live, wanted, ignored);
    if (to === undefined) nameless.set(from, new Set(scalarsOf(item, ignored)));
    else if (to >= 0) pairs.set(to, from);
  }
  const candidates = wanted.flatMap((item, to) => {
    if (pairs.has(to)) return [];
    const own = [...new Set(scalarsOf(item, ignored))];
    return [...nameless].flatMap(([from, theirs]) => {
      const shared = own.filter((scalar) => theirs.has(scalar)).length;
      const [missing, extra] = [own.length - shared, theirs.size - shared];
      return missing > shared ? [] : [{ to, from, shared, missing, extra, distance: Math.abs(to - from) }];
    });
  });
  candidates.sort(
    (a, b) => a.missing - b.missing || b.shared - a.shared || a.extra - b.extra || a.distance - b.distance,
  );
  for (const { to, from } of candidates) if (!pairs.has(to) && nameless.delete(from)) pairs.set(to, from);
  return pairs;
}

/** The index in the wanted list of the live item at `index`, or -1. */
export function counterpart(
  wanted: readonly unknown[],
  live: readonly unknown[],
  index: number,
  ignored: Path,
): number {
  return (
    namesake(live[index], live, wanted, new Set([fieldsOf(ignored)])) ??
    [...pairItems(wanted, live, [ignored])].find(([, from]) => from === index)?.[0] ??
    -1
  );
}
