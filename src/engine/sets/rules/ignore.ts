import { isRecord } from '../../../formats/fields.ts';

export type FieldPath = readonly (string | number)[];

export function pointerPath(pointer: string): FieldPath {
  return pointer
    .split('/')
    .slice(1)
    .map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function childOf(parent: unknown, field: string | number): unknown {
  if (Array.isArray(parent)) return /^\d+$/.test(String(field)) ? parent[Number(field)] : undefined;
  return isRecord(parent) && Object.hasOwn(parent, field) ? parent[field] : undefined;
}

function below(paths: readonly FieldPath[], field: string | number): FieldPath[] {
  return paths.filter((path) => String(path[0]) === String(field)).map((path) => path.slice(1));
}

const isWhole = (paths: readonly FieldPath[]): boolean => paths.some((path) => path.length === 0);

/** Identifies a list item: a parameter by its name, a source by its repository, chart, path and ref. */
function identityOf(item: unknown): string {
  return JSON.stringify(['name', 'repoURL', 'chart', 'path', 'ref'].map((field) => childOf(item, field)));
}

interface Side {
  readonly value: unknown;
  readonly paths: readonly FieldPath[];
}

function descend({ value, paths }: Side, field: string | number): Side {
  return { value: childOf(value, field), paths: below(paths, field) };
}

/** The index of the live item that matches `wanted[index]`, even if the list was reordered; -1 if there is none. */
function counterpart(wanted: readonly unknown[], index: number, live: readonly unknown[]): number {
  const identities = live.map(identityOf);
  const identity = identityOf(wanted[index]);
  if (identities[index] === identity) return index;
  if (identities.includes(identity)) return identities.indexOf(identity);
  const isAnothers = wanted.some((item) => identityOf(item) === identities[index]);
  return isAnothers || wanted.length !== live.length ? -1 : index;
}

function mergeList(wanted: Side, live: Side): unknown[] {
  const wantedItems: readonly unknown[] = Array.isArray(wanted.value) ? wanted.value : [];
  const liveItems: readonly unknown[] = Array.isArray(live.value) ? live.value : [];
  const items = wantedItems.flatMap((item, index) => {
    if (isWhole(below(wanted.paths, index))) return [];
    const other = descend(live, counterpart(wantedItems, index, liveItems));
    return [
      other.value === undefined || isWhole(other.paths) ? item : keepIgnored(descend(wanted, index), other),
    ];
  });
  liveItems.forEach((item, index) => {
    if (isWhole(below(live.paths, index))) items.splice(index, 0, item);
  });
  return items;
}

/**
 * Returns the wanted value, with the live value kept at each ignored path. Each side has its own paths, because
 * a jq filter may match the same list item at a different index on each side.
 */
export function keepIgnored(wanted: Side, live: Side): unknown {
  if (isWhole(wanted.paths) || isWhole(live.paths)) return live.value;
  if (wanted.paths.length === 0 && live.paths.length === 0) return wanted.value;
  const shape = wanted.value ?? live.value;
  if (Array.isArray(shape)) {
    const items = mergeList(wanted, live);
    return items.length > 0 || wanted.value !== undefined ? items : undefined;
  }
  if (!isRecord(shape)) return wanted.value;
  const names = new Set(
    [wanted.value, live.value].flatMap((side) => (isRecord(side) ? Object.keys(side) : [])),
  );
  const fields = [...names]
    .map((name) => [name, keepIgnored(descend(wanted, name), descend(live, name))] as const)
    .filter(([, value]) => value !== undefined);
  return fields.length > 0 || wanted.value !== undefined ? Object.fromEntries(fields) : undefined;
}
