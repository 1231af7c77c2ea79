import { readlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { entryAt, isInside, listFolder, nameIn, realPath, statsOf } from '../../workspace/files/paths.ts';
import type { SourceInputs } from '../types.ts';

/** Inputs of every source, because they affect the content of a checkout. */
const ALWAYS = ['.gitattributes', '.gitmodules'];
const MOST_LINKS = 40;

/**
 * Collects the paths in one repository that a rendering looks at. Missing paths count too: creating one is a change.
 */
export class InputPaths {
  readonly root: string;
  readonly #paths = new Set(ALWAYS);
  readonly #files = new Set<string>();
  readonly #walked = new Set<string>();
  #isUnknown = false;

  constructor(root: string) {
    this.root = root;
  }

  get inputs(): SourceInputs {
    return this.#isUnknown ? 'unknown' : [...this.#paths].toSorted();
  }

  /**
   * The individual files whose content can matter. `inputs` also has whole folders, so it may cover more, such as a
   * README.
   */
  get files(): readonly string[] {
    return [...this.#files].toSorted();
  }

  #note(place: string): void {
    this.#paths.add(nameIn(this.root, place));
    this.#files.add(nameIn(this.root, place));
  }

  /** Marks the inputs as unknown, so that any change to the repository counts. */
  giveUp(): void {
    this.#isUnknown = true;
  }

  /**
   * Records a path and each symbolic link on the way to it. Returns the resolved path, unless it is outside the
   * repository.
   */
  file(path: string, links = 0): string | undefined {
    if (!isInside(this.root, resolve(path)) || links > MOST_LINKS) return undefined;
    const parts = realPath(path) === path ? [nameIn(this.root, path)] : nameIn(this.root, path).split('/');
    let place = this.root;
    for (const [index, part] of parts.entries()) {
      const isFolder = statsOf(realPath(place))?.isDirectory() === true;
      place = join(place, part);
      if (isFolder && entryAt(place)?.isSymbolicLink()) {
        this.#note(place);
        return this.file(resolve(dirname(place), readlinkSync(place), ...parts.slice(index + 1)), links + 1);
      }
    }
    this.#note(place);
    return place;
  }

  /** Records a folder and returns its files, recursively with `deep`. `reads` picks the files whose content matters. */
  folder(path: string, { deep, reads }: { deep: boolean; reads?: (file: string) => boolean }): string[] {
    const dir = this.file(path);
    if (dir === undefined) return [];
    const name = nameIn(this.root, dir);
    const entry = deep ? `${name}/` : join(name, '*');
    if (this.#walked.has(entry)) return [];
    if (reads === undefined) this.#walked.add(entry);
    this.#paths.add(entry);
    const walk = (folder: string): string[] =>
      listFolder(folder).flatMap((child) => {
        const place = join(folder, child.name);
        if (child.isDirectory()) return deep ? walk(place) : [];
        if (reads?.(place) ?? true) this.#files.add(nameIn(this.root, place));
        const real = child.isSymbolicLink() ? this.file(place) : undefined;
        return deep && real !== undefined ? [place, ...this.folder(real, { deep })] : [place];
      });
    return statsOf(realPath(dir))?.isDirectory() ? walk(dir) : [];
  }
}
