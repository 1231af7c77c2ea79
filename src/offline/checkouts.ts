import { mkdtempSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { InputError } from '../model/errors.ts';
import { normalizeRepoUrl } from '../model/repo-url.ts';
import type { Source } from '../model/source.ts';
import { isExactVersion, mayBeRange } from '../render/revision-kinds.ts';
import { checkoutRoot, type LocalGit, realPath } from './git.ts';

/** A folder that stands in for a repository. */
export interface Checkout {
  readonly url: string;
  readonly dir: string;
  /** Where its commits and tags are. It differs from `dir` for an export. */
  readonly history: string;
  /** What `dir` holds; HEAD of `history` if absent. */
  readonly commit?: string;
  /** Read `dir` whatever `targetRevision` says. */
  readonly anyRevision?: boolean;
}

/** The files of a source. */
export interface Tree {
  readonly dir: string;
  /** Absent for a working tree. */
  readonly commit?: string;
}

const COMMIT = /^[0-9a-f]{7,40}$/i;

/** The same for every way to reach a repository: `git@host:org/repo.git` and `https://host/org/repo`. */
export function repositoryKey(url: string): string {
  const path = url.replace(/^file:\/\//, '');
  if (isAbsolute(path)) return realPath(path).replace(/\/\.git$/, '');
  return normalizeRepoUrl(url)
    .replace(/^[a-z+]+:\/\//, '')
    .replace(/^[^/]*@/, '');
}

export function folderAt(path: string, flag: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() === true) return realPath(path);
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

/** The checkouts that hold these paths, each under its own path and the URLs of its remotes. */
export async function checkoutsAround(paths: readonly string[], git: LocalGit): Promise<Checkout[]> {
  const roots = new Set(paths.flatMap((path) => checkoutRoot(path) ?? []));
  const lists = [...roots].map(async (dir) =>
    [dir, ...(await git.remotes(dir))].map((url) => ({ url, dir, history: dir })),
  );
  return (await Promise.all(lists)).flat();
}

export interface TreeFinder {
  /**
   * A source's files on this machine; undefined if they must be fetched. A branch is the working tree. A tag,
   * a range of tags or a commit is read from the checkout's history, since edits do not move it.
   */
  readonly treeOf: (source: Source) => Promise<Tree | undefined>;
  /** For the renderer: the folder that `treeOf` has found, or with no revision the checkout itself. */
  readonly localCheckout: (repoURL: string, targetRevision?: string) => string | undefined;
}

async function pinnedCommit(git: LocalGit, root: string, revision: string): Promise<string | undefined> {
  if (COMMIT.test(revision)) return git.commitOf(root, revision);
  const tags = await git.tags(root);
  const tag = mayBeRange(revision)
    ? (await import('../render/versions.ts')).highestIn(revision, tags)
    : tags.find((name) => [name, `refs/tags/${name}`].includes(revision));
  return tag === undefined ? undefined : git.commitOf(root, `refs/tags/${tag}`);
}

export function createTreeFinder(
  checkouts: readonly Checkout[],
  git: LocalGit,
  scratch: () => string,
): TreeFinder {
  const byKey = new Map(checkouts.toReversed().map((checkout) => [repositoryKey(checkout.url), checkout]));
  const searches = new Map<string, Promise<Tree | undefined>>();
  const dirs = new Map<string, string>();

  async function find(
    { dir, history, commit, anyRevision }: Checkout,
    revision: string,
  ): Promise<Tree | undefined> {
    const hasHistory = anyRevision !== true && checkoutRoot(history) === history;
    if (revision === 'HEAD' || !hasHistory || (await git.hasBranch(history, revision)))
      return { dir, commit };
    const pinned = await pinnedCommit(git, history, revision);
    if (pinned === undefined) {
      // A shallow clone lacks most tags and branches, so the name has to tell which it is.
      const looksPinned =
        COMMIT.test(revision) ||
        isExactVersion(revision) ||
        mayBeRange(revision) ||
        revision.startsWith('refs/tags/');
      return looksPinned ? undefined : { dir, commit };
    }
    const target = join(mkdtempSync(join(scratch(), 'pinned-')), 'files');
    await git.export(history, pinned, target);
    return { dir: target, commit: pinned };
  }

  return {
    async treeOf({ repoURL, targetRevision = '', chart }) {
      const checkout = chart ? undefined : byKey.get(repositoryKey(repoURL));
      if (checkout === undefined) return undefined;
      const key = `${repoURL} ${targetRevision}`;
      const search = searches.get(key) ?? find(checkout, targetRevision.trim() || 'HEAD');
      searches.set(key, search);
      const tree = await search;
      if (tree !== undefined) dirs.set(key, tree.dir);
      return tree;
    },
    localCheckout: (repoURL, targetRevision) =>
      targetRevision === undefined
        ? byKey.get(repositoryKey(repoURL))?.dir
        : dirs.get(`${repoURL} ${targetRevision}`),
  };
}
