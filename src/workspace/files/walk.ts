import { join } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { matchGlob } from '../../formats/glob.ts';
import { LIMITS } from '../limits.ts';
import { confined, listFolder, nameIn, statsOf } from './paths.ts';

/** All files under `top`, relative to it. Symbolic links are followed, and must stay inside `root`. */
export function filesUnder(root: string, top: string): string[] {
  const files: string[] = [];
  let seen = 0;
  const visit = (dir: string, prefix: string, above: readonly string[]): void => {
    if (above.includes(dir))
      throw new InputError(`${nameIn(root, join(top, prefix))} is a symbolic link to a folder above it`);
    for (const entry of listFolder(dir)) {
      if (++seen > LIMITS.unpackedFiles)
        throw new InputError(`${nameIn(root, top)} contains more than ${LIMITS.unpackedFiles} files`);
      const path = join(dir, entry.name);
      const real = entry.isSymbolicLink() ? confined(root, path) : path;
      const kind = entry.isSymbolicLink() ? statsOf(real) : entry;
      if (real !== undefined && kind?.isDirectory()) visit(real, join(prefix, entry.name), [...above, dir]);
      else if (kind?.isFile()) files.push(join(prefix, entry.name));
    }
  };
  visit(confined(root, top) ?? top, '', []);
  return files;
}

/** The paths inside `root` that match an absolute glob. A folder's own matches come before those of its subfolders. */
export function expandGlob(root: string, pattern: string): string[] {
  const found = new Set<string>();
  const visited = new Set<string>();
  const visit = (path: string, segments: readonly string[]): void => {
    const [segment, ...rest] = segments;
    const state = `${segments.length}:${path}`;
    if (visited.has(state)) return;
    visited.add(state);
    const stats = statsOf(confined(root, path));
    if (segment === undefined && stats !== undefined) found.add(path);
    if (segment === undefined || !stats?.isDirectory()) return;
    if (segment === '**') visit(path, rest.length === 0 ? ['*'] : rest);
    for (const entry of listFolder(path)) {
      if (segment !== '**' && matchGlob(segment.replaceAll('[^', '[!'), entry.name))
        visit(join(path, entry.name), rest);
      else if (segment === '**' && entry.isDirectory()) visit(join(path, entry.name), segments);
    }
  };
  confined(root, pattern);
  visit(root, nameIn(root, pattern).split('/'));
  return [...found];
}
