import { dirname, join } from 'node:path';
import type { SourceInputs } from '../types.ts';

/** Changed files, by their own path and by each folder entry of `SourceInputs` that covers them. */
interface ChangeIndex {
  readonly files: ReadonlySet<string>;
  readonly byFolder: ReadonlyMap<string, readonly string[]>;
}

/** Every app of a repository is checked against the same list, which would otherwise cost apps × files. */
const indexes = new WeakMap<readonly string[], ChangeIndex>();

/** `a/b/c` gives `a` and `a/b`. */
function parentsOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

function indexOf(changedFiles: readonly string[]): ChangeIndex {
  const known = indexes.get(changedFiles);
  if (known) return known;
  const byFolder = new Map<string, string[]>();
  for (const file of changedFiles)
    for (const entry of ['./', join(dirname(file), '*'), ...parentsOf(file).map((parent) => `${parent}/`)])
      if (!byFolder.get(entry)?.push(file)) byFolder.set(entry, [file]);
  const index = { files: new Set(changedFiles), byFolder };
  indexes.set(changedFiles, index);
  return index;
}

/** The changed files (relative to the repository's root) that can change what a source renders, in sorted order. */
export function touchingFiles(inputs: SourceInputs, changedFiles: readonly string[]): readonly string[] {
  if (inputs === 'unknown') return changedFiles.toSorted();
  const { files, byFolder } = indexOf(changedFiles);
  const touching = inputs.flatMap((path) => [
    // Git reports a changed submodule or link as one path, which stands for everything below it.
    // A folder's `.gitattributes` decides how the files below it are checked out, such as their line endings.
    ...parentsOf(`${path}/`)
      .flatMap((place) => [place, `${place}/.gitattributes`])
      .filter((place) => files.has(place)),
    ...(byFolder.get(path) ?? []),
  ]);
  return [...new Set(touching)].toSorted();
}

export function isTouched(inputs: SourceInputs, changedFiles: readonly string[]): boolean {
  return (inputs === 'unknown' ? changedFiles : touchingFiles(inputs, changedFiles)).length > 0;
}
