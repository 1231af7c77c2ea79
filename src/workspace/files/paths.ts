import {
  type Dirent,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { decodeText } from '../../yaml/read.ts';
import { describeBytes, LIMITS } from '../limits.ts';

export function isInside(root: string, path: string): boolean {
  return path === root || path.startsWith(root.endsWith(sep) ? root : root + sep);
}

/** Whether a path leaves the root by its spelling alone. `folder` is where it starts, from the root. */
export function climbsOut(folder: string, path: string): boolean {
  return isAbsolute(path) || /^\.\.(?:\/|$)/.test(join(folder, path));
}

/** A path as its owner knows it: from the repository's root. */
export function nameIn(root: string, path: string): string {
  return relative(root, path) || '.';
}

function unlessMissing<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE'].includes(code))
      return undefined;
    throw error;
  }
}

/** Where a path really leads, links followed; undefined if there is nothing. */
export function realPath(path: string): string | undefined {
  return unlessMissing(() => realpathSync.native(path));
}

/** What is at a path, with a link not followed; undefined if there is nothing. */
export function entryAt(path: string): Stats | undefined {
  return unlessMissing(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** The real place of `path`, if it exists. Refuses one that leaves `root`, by `..` or by a link. */
export function confined(root: string, path: string, subject = nameIn(root, path)): string | undefined {
  if (!isInside(root, resolve(path))) throw new InputError(`${subject} is outside the repository`);
  const real = realPath(path);
  if (real !== undefined && !isInside(root, real))
    throw new InputError(`${subject} leads outside the repository through a symbolic link`);
  return real;
}

/** A path that a source names: from the repository's root if it starts with a slash, else from `dir`. */
export function fromSource(root: string, dir: string, path: string): string {
  return join(isAbsolute(path) ? root : dir, path);
}

export function statsOf(path: string | undefined): Stats | undefined {
  return path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
}

/** The text of a file of the repository; undefined if there is no such file. */
export function readText(root: string, path: string): string | undefined {
  const real = confined(root, path);
  const stats = statsOf(real);
  if (real === undefined || !stats?.isFile()) return undefined;
  if (stats.size > LIMITS.manifestBytes)
    throw new InputError(`${nameIn(root, path)}: larger than ${describeBytes(LIMITS.manifestBytes)}`);
  return decodeText(readFileSync(real));
}

/** In byte order, as Argo CD walks a folder. A working tree's `.git` is no part of its content. */
export function listFolder(dir: string): Dirent[] {
  return readdirSync(dir, { withFileTypes: true })
    .filter(({ name }) => name !== '.git')
    .toSorted((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)));
}
