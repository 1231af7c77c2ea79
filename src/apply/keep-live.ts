import type { KubeObject } from '../model/object.ts';
import { isRecord } from '../formats/fields.ts';
import { childOf, itemsOf, type Path } from './difference.ts';
import { counterpart, pairItems } from './pair-items.ts';

/** Translates a path in the live object to the wanted object, where list items may have other indices. */
export function pathInWanted(path: Path, live: unknown, wanted: unknown): Path {
  const [step, ...rest] = path;
  if (step === undefined) return [];
  const own = typeof step === 'number' ? counterpart(itemsOf(wanted), itemsOf(live), step, rest) : step;
  return [own, ...pathInWanted(rest, childOf(live, step), childOf(wanted, own))];
}

function includesRoot(paths: readonly Path[]): boolean {
  return paths.some((path) => path.length === 0);
}

function below(paths: readonly Path[], step: string | number): Path[] {
  return paths.filter((path) => path[0] === step).map((path) => path.slice(1));
}

/** The ignored paths in each object. They can differ, because a jq filter or an index may match other list items. */
export interface IgnoredPaths {
  readonly wanted: readonly Path[];
  readonly live: readonly Path[];
}

function keepInList(wanted: readonly unknown[], live: readonly unknown[], paths: IgnoredPaths): unknown[] {
  const notIgnored = (list: readonly unknown[], ignored: readonly Path[]): number[] =>
    [...list.keys()].filter((index) => !includesRoot(below(ignored, index)));
  const [wantedAt, liveAt] = [notIgnored(wanted, paths.wanted), notIgnored(live, paths.live)];
  const [wantedItems, liveItems] = [wantedAt.map((at) => wanted[at]), liveAt.map((at) => live[at])];
  const partners = pairItems(wantedItems, liveItems, [...paths.wanted, ...paths.live]);
  const items = wantedAt.map((at, index) => {
    const partner = liveAt[partners.get(index) ?? -1];
    if (partner === undefined) return wanted[at];
    return keep(wanted[at], live[partner], {
      wanted: below(paths.wanted, at),
      live: below(paths.live, partner),
    });
  });
  for (const [at, item] of live.entries()) if (!liveAt.includes(at)) items.splice(at, 0, item);
  return items;
}

function keep(wanted: unknown, live: unknown, paths: IgnoredPaths): unknown {
  if (paths.wanted.length + paths.live.length === 0) return wanted;
  if (includesRoot(paths.wanted) || includesRoot(paths.live)) return live;
  const absent = wanted === undefined || wanted === null;
  if (Array.isArray(wanted) || (absent && Array.isArray(live))) {
    const items = keepInList(itemsOf(wanted), itemsOf(live), paths);
    return absent && items.length === 0 ? wanted : items;
  }
  if (!absent && !isRecord(wanted)) return wanted;
  const keys = new Set([...Object.keys(wanted ?? {}), ...paths.live.map(([step]) => String(step))]);
  const fields = [...keys]
    .map((key) => {
      const inner = { wanted: below(paths.wanted, key), live: below(paths.live, key) };
      return [key, keep(childOf(wanted, key), childOf(live, key), inner)] as const;
    })
    .filter(([, value]) => value !== undefined);
  if (fields.length > 0) return Object.fromEntries(fields);
  return absent ? wanted : live === undefined ? undefined : {};
}

/** `wanted` with each ignored field set to its live value. A list item that is not live yet is kept unchanged. */
export function keepLive(wanted: KubeObject, live: KubeObject, paths: IgnoredPaths): KubeObject {
  return keep(wanted, live, paths) as KubeObject;
}

export function withoutPaths<Value>(value: Value, paths: readonly Path[]): Value {
  if (paths.length === 0) return value;
  const rest = (step: string | number, child: unknown): unknown[] =>
    includesRoot(below(paths, step)) ? [] : [withoutPaths(child, below(paths, step))];
  if (Array.isArray(value)) return value.flatMap((item, index) => rest(index, item)) as Value;
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).flatMap(([key, child]) => rest(key, child).map((kept) => [key, kept]));
  return Object.fromEntries(fields) as Value;
}
