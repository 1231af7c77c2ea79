import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import { normalizeRepoUrl } from '../../formats/repo-url.ts';
import { isInside } from '../../workspace/files/paths.ts';
import { checkoutRoot, type LocalGit, resolvedPath } from './git.ts';

/** A local folder that is read instead of fetching a repository. */
export interface Checkout {
  readonly url: string;
  readonly dir: string;
  /** The Git checkout that has its commits and tags. It differs from `dir` when `dir` is an exported commit. */
  readonly history: string;
  /** The commit that `dir` holds. If absent, `dir` is the working tree. */
  readonly commit?: string;
  /** For `diff`: the branch that the change will be merged into. */
  readonly baseBranch?: string;
  /** Read `dir` regardless of `targetRevision`. */
  readonly anyRevision?: boolean;
}

/**
 * A key that is equal for all URLs of a repository, such as `git@host:org/repo.git` and `https://host/org/repo`.
 */
export function repositoryKey(url: string): string {
  const path = url.replace(/^file:\/\//, '');
  if (isAbsolute(path)) return resolvedPath(path).replace(/\/\.git$/, '');
  return normalizeRepoUrl(url)
    .replace(/^[a-z+]+:\/\//, '')
    .replace(/^[^/]*@/, '');
}

export function folderAt(path: string, flag: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() === true) return resolvedPath(path);
  throw new InputError(`${flag}: ${path} is not a folder`);
}

/** Parses `--repo URL=DIR`. */
export function parseMapping(text: string): Checkout {
  const cut = text.indexOf('=');
  if (cut < 1 || cut === text.length - 1)
    throw new InputError(
      '--repo takes URL=DIR, such as --repo https://example.com/team/deploy.git=../deploy',
    );
  const dir = folderAt(text.slice(cut + 1), '--repo');
  return { url: text.slice(0, cut), dir, history: dir };
}

/**
 * The repository root for a folder outside Git: the current folder if that contains it, and otherwise the folder
 * itself.
 */
function plainRoot(path: string): string | undefined {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() !== true) return undefined;
  return isInside(resolvedPath('.'), resolvedPath(path)) ? resolvedPath('.') : resolvedPath(path);
}

/**
 * The checkouts that contain these paths. Each is listed once under its own path, and once for the URL of each
 * remote.
 */
export async function checkoutsAround(paths: readonly string[], git: LocalGit): Promise<Checkout[]> {
  const roots = new Set(paths.flatMap((path) => checkoutRoot(path) ?? []));
  const lists = [...roots].map(async (dir) =>
    [dir, ...(await git.remotes(dir))].map((url) => ({ url, dir, history: dir })),
  );
  const plain = paths.flatMap(
    (path) => (checkoutRoot(path) === undefined ? plainRoot(path) : undefined) ?? [],
  );
  return [...(await Promise.all(lists)).flat(), ...plain.map((dir) => ({ url: dir, dir, history: dir }))];
}
