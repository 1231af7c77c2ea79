import { lstatSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

/**
 * A mark (type, size and ctime) for each file and folder of a cache entry, by its path in the entry. Every write
 * changes a file's ctime, which no program can set, so an unchanged mark means unchanged content. Git's index works the
 * same way.
 */
export type Snapshot = ReadonlyMap<string, string>;

/** The files that describe an entry. They are left out of its snapshot. */
export const OWN_FILES = { stamp: 'stamp.json', snapshot: 'seal.json' } as const;

function markOf(entry: string, path: string): { mark?: string; names: string[] } {
  try {
    const stats = lstatSync(`${entry}/${path}`);
    if (!stats.isDirectory())
      return {
        mark: `${stats.isSymbolicLink() ? 'link' : 'file'} ${stats.size} ${stats.ctimeMs}`,
        names: [],
      };
    const names = readdirSync(`${entry}/${path}`);
    return { mark: `folder ${names.length} ${stats.ctimeMs}`, names };
  } catch {
    return { names: [] };
  }
}

type Marks = Map<string, string | undefined>;

function addMarks(marks: Marks, entry: string, path: string, depth: number): void {
  const { mark, names } = markOf(entry, path);
  marks.set(path, mark);
  if (depth > 0) for (const name of names) addMarks(marks, entry, `${path}/${name}`, depth - 1);
}

/**
 * Reads the current marks of the whole entry or, with `paths`, of its top level and those paths. A path is a file,
 * `dir/*` for the files in a folder, or `dir/` for everything below it.
 */
function marksOf(entry: string, paths?: readonly string[]): Marks {
  const marks: Marks = new Map();
  for (const name of readdirSync(entry))
    if (name !== OWN_FILES.stamp && name !== OWN_FILES.snapshot)
      addMarks(marks, entry, name, paths ? 0 : Infinity);
  for (const path of paths ?? []) {
    if (path.endsWith('/')) addMarks(marks, entry, join(path).slice(0, -1), Infinity);
    else if (path.endsWith('/*')) addMarks(marks, entry, dirname(path), 1);
    addMarks(marks, entry, join(path).replace(/\/$/, ''), 0);
  }
  return marks;
}

function withMarks(snapshot: Snapshot, marks: Marks): Snapshot {
  const next = new Map(snapshot);
  for (const [path, mark] of marks) {
    if (mark === undefined) next.delete(path);
    else next.set(path, mark);
  }
  return next;
}

export function snapshotOf(entry: string): Snapshot {
  return withMarks(new Map(), marksOf(entry));
}

/**
 * Takes new marks for `paths` only. All other paths keep their old marks, so earlier damage to them is still detected.
 */
export function updateSnapshot(entry: string, snapshot: Snapshot, paths: readonly string[]): Snapshot {
  return withMarks(snapshot, marksOf(entry, paths));
}

/** Whether the entry still matches its snapshot. With `paths`, the rest is compared only if one of those differs. */
export function isIntact(entry: string, snapshot: Snapshot, paths?: readonly string[]): boolean {
  const agrees = (marks: Marks): boolean => [...marks].every(([path, mark]) => snapshot.get(path) === mark);
  // A mismatch here is not yet damage: the path may lead through a link, or the file system may ignore case.
  if (paths && agrees(marksOf(entry, paths))) return true;
  const marks = marksOf(entry);
  return agrees(marks) && [...snapshot.keys()].every((path) => marks.has(path));
}

export function linksIn(snapshot: Snapshot): string[] {
  return [...snapshot].filter(([, mark]) => mark.startsWith('link')).map(([path]) => path);
}
