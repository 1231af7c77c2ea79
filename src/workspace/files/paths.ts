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

/**
 * Whether `path` leaves the root by being absolute or by `..`. It starts at `folder`, which is relative to the root.
 */
export function climbsOut(folder: string, path: string): boolean {
  return isAbsolute(path) || /^\.\.(?:\/|$)/.test(join(folder, path));
}

/** A path as users know it: relative to the repository's root. */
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

/** The path with symbolic links resolved. Undefined if it does not exist. */
export function realPath(path: string): string | undefined {
  return unlessMissing(() => realpathSync.native(path));
}

/** Like `lstat`, so a link is not followed. Undefined if the path does not exist. */
export function entryAt(path: string): Stats | undefined {
  return unlessMissing(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** Like `realPath`, but throws if the path leads outside `root`, by `..` or by a symbolic link. */
export function confined(root: string, path: string, subject = nameIn(root, path)): string | undefined {
  if (!isInside(root, resolve(path))) throw new InputError(`${subject} is outside the repository`);
  const real = realPath(path);
  if (real !== undefined && !isInside(root, real))
    throw new InputError(`${subject} leads outside the repository through a symbolic link`);
  return real;
}

/** Resolves a path written in a source: from the repository's root if it starts with a slash, else from `dir`. */
export function fromSource(root: string, dir: string, path: string): string {
  return join(isAbsolute(path) ? root : dir, path);
}

export function statsOf(path: string | undefined): Stats | undefined {
  return path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
}

/** The text of a file inside `root`. Undefined if there is no such file. */
export function readText(root: string, path: string): string | undefined {
  const real = confined(root, path);
  const stats = statsOf(real);
  if (real === undefined || !stats?.isFile()) return undefined;
  if (stats.size > LIMITS.manifestBytes)
    throw new InputError(`${nameIn(root, path)}: larger than ${describeBytes(LIMITS.manifestBytes)}`);
  return decodeText(readFileSync(real));
}

/** A folder's entries in byte order, which is the order that Argo CD uses. `.git` is left out. */
export function listFolder(dir: string): Dirent[] {
  return readdirSync(dir, { withFileTypes: true })
    .filter(({ name }) => name !== '.git')
    .toSorted((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)));
}
