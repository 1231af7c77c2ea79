import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { InputError } from '../messages/errors.ts';
import { normalizeRepoUrl } from '../formats/repo-url.ts';
import { isInside } from '../workspace/files/paths.ts';
import { checkoutRoot, type LocalGit, resolvedPath } from './git.ts';

/** A folder that stands in for a repository. */
export interface Checkout {
  readonly url: string;
  readonly dir: string;
  /** Where its commits and tags are. It differs from `dir` for an export. */
  readonly history: string;
  /** What `dir` holds; HEAD of `history` if absent. */
  readonly commit?: string;
  /** The branch that a diff's change is bound for. */
  readonly baseBranch?: string;
  /** Read `dir` whatever `targetRevision` says. */
  readonly anyRevision?: boolean;
}

/** The same for every way to reach a repository: `git@host:org/repo.git` and `https://host/org/repo`. */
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

/** Reads `--repo URL=DIR`. */
export function parseMapping(text: string): Checkout {
  const cut = text.indexOf('=');
  if (cut < 1 || cut === text.length - 1)
    throw new InputError(
      '--repo takes URL=DIR, such as --repo https://example.com/team/deploy.git=../deploy',
    );
  const dir = folderAt(text.slice(cut + 1), '--repo');
  return { url: text.slice(0, cut), dir, history: dir };
}

/** Outside Git, a folder is its own repository, or the current folder is if that holds it. */
function plainRoot(path: string): string | undefined {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() !== true) return undefined;
  return isInside(resolvedPath('.'), resolvedPath(path)) ? resolvedPath('.') : resolvedPath(path);
}

/** The checkouts that hold these paths, each under its own path and the URLs of its remotes. */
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
