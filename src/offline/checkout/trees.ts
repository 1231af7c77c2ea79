import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Source } from '../../model/source.ts';
import { highestIn } from '../../formats/versions.ts';
import { isExactVersion, mayBeRange, withTagPrefix } from '../../formats/revisions.ts';
import { type Checkout, repositoryKey } from './checkouts.ts';
import { checkoutRoot, type LocalGit } from './git.ts';
import { withEmptySubmodules } from './submodules.ts';

/** The files of a source. */
export interface Tree {
  readonly dir: string;
  /** Absent for a working tree. */
  readonly commit?: string;
  /** The branch that was read in place of the working tree. */
  readonly otherBranch?: string;
}

/** The user's working tree or, for the base of a diff, an export of the base commit. */
export interface WorkingTree extends Tree {
  /** The user's own folder, for messages. */
  readonly shownAs: string;
}

export interface TreeFinder {
  readonly checkoutOf: (source: Source) => Checkout | undefined;
  /** Undefined for a source that local edits do not affect. */
  readonly workingTreeOf: (source: Source) => Promise<WorkingTree | undefined>;
  /** A source's files on this machine; undefined if they must be fetched. */
  readonly treeOf: (source: Source) => Promise<Tree | undefined>;
  /** A tree's folder as a worker that skips submodules sees it. */
  readonly withoutSubmodules: (dir: string) => string;
  /** For the renderer: the folder that `treeOf` found or, without a revision, the checkout itself. */
  readonly localCheckout: (repoURL: string, targetRevision?: string) => string | undefined;
}

type Place = 'working tree' | 'remote' | { readonly ref: string; readonly otherBranch?: string };

export const COMMIT = /^[0-9a-f]{7,40}$/i;
export const BRANCH = /^refs\/(?:heads|remotes\/[^/]+)\//;

/** Whether a source's `targetRevision` affects what is read from this checkout. */
export function hasHistory({ history, anyRevision }: Checkout): boolean {
  return anyRevision !== true && checkoutRoot(history) === history;
}

/**
 * Decides where to read a revision. The working tree is used for the branches that its edits would land on: the
 * current, default and base branches. Other revisions come from Git history or the remote.
 */
async function placeOf(
  git: LocalGit,
  { history, baseBranch }: Checkout,
  given: string,
  tagPrefix?: string,
): Promise<Place> {
  const revision = withTagPrefix(given, tagPrefix);
  const refs = await git.refs(history);
  const name = revision.replace(BRANCH, '');
  const heads = refs.flatMap(({ ref, isCurrent, target }) => (isCurrent ? ref : target));
  const defaults = refs.some(({ target }) => target !== '') ? [] : ['main', 'master'];
  if ([...heads, ...defaults, baseBranch ?? ''].some((ref) => ref.replace(BRANCH, '') === name))
    return 'working tree';
  const branch = refs.find(({ ref }) => ref.replace(BRANCH, '') === name && BRANCH.test(ref));
  if (branch !== undefined) return { ref: branch.ref, otherBranch: name };
  if (COMMIT.test(revision)) return { ref: revision };

  const tags = refs.flatMap(({ ref }) => /^refs\/tags\/(.*)/.exec(ref)?.[1] ?? []);
  const tag = mayBeRange(revision)
    ? highestIn(revision, tags, tagPrefix)
    : tags.find((each) => [each, `refs/tags/${each}`].includes(revision));
  if (tag !== undefined) return { ref: `refs/tags/${tag}` };
  // A shallow clone lacks most tags and branches, so guess from the name whether it is a branch.
  const isNoBranch =
    isExactVersion(given) || mayBeRange(revision) || /^(?:-|refs\/(?!heads\/))/.test(revision);
  return isNoBranch ? 'remote' : 'working tree';
}

function once<T>(known: Map<string, T>, key: string, make: () => T): T {
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as T;
}

export function createTreeFinder(
  checkouts: readonly Checkout[],
  git: LocalGit,
  scratch: () => string,
): TreeFinder {
  const byKey = new Map(checkouts.toReversed().map((checkout) => [repositoryKey(checkout.url), checkout]));
  const places = new Map<string, Promise<Place>>();
  const exports = new Map<string, Promise<Tree | undefined>>();
  const dirs = new Map<string, string>();
  const emptied = new Map<string, string>();
  const keyOf = ({ repoURL, tagPrefix = '', targetRevision = '' }: Source): string =>
    `${repoURL} ${tagPrefix}${targetRevision}`;
  const checkoutOf: TreeFinder['checkoutOf'] = ({ repoURL, chart }) =>
    chart ? undefined : byKey.get(repositoryKey(repoURL));

  function placeFor(checkout: Checkout, source: Source): Promise<Place> {
    const revision = source.targetRevision?.trim() || 'HEAD';
    return once(places, keyOf(source), async () =>
      revision !== 'HEAD' && hasHistory(checkout)
        ? placeOf(git, checkout, revision, source.tagPrefix)
        : 'working tree',
    );
  }

  async function workingTreeOf(source: Source): Promise<WorkingTree | undefined> {
    const checkout = checkoutOf(source);
    if (checkout === undefined || (await placeFor(checkout, source)) !== 'working tree') return undefined;
    dirs.set(keyOf(source), checkout.dir);
    return { dir: checkout.dir, commit: checkout.commit, shownAs: checkout.history };
  }

  async function exported(checkout: Checkout, source: Source): Promise<Tree | undefined> {
    const place = await placeFor(checkout, source);
    const commit = typeof place === 'string' ? undefined : await git.commitOf(checkout.history, place.ref);
    if (typeof place === 'string' || commit === undefined) return undefined;
    const dir = join(mkdtempSync(join(scratch(), 'revision-')), 'files');
    await git.export(checkout.history, commit, dir);
    dirs.set(keyOf(source), dir);
    return { dir, commit, otherBranch: place.otherBranch };
  }

  return {
    checkoutOf,
    workingTreeOf,
    async treeOf(source) {
      const checkout = checkoutOf(source);
      return (
        checkout &&
        ((await workingTreeOf(source)) ?? once(exports, keyOf(source), () => exported(checkout, source)))
      );
    },
    withoutSubmodules: (dir) => once(emptied, dir, () => withEmptySubmodules(dir, scratch)),
    localCheckout: (repoURL, targetRevision) =>
      targetRevision === undefined
        ? byKey.get(repositoryKey(repoURL))?.dir
        : dirs.get(keyOf({ repoURL, targetRevision })),
  };
}
