import { selectPaths } from '../../generators/path-patterns.ts';
import { hideUrlCredentials, InputError, messageOf } from '../../messages/errors.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { sourcesDigest, sourcesOf, withCredentials } from '../../model/target.ts';
import { generatePaths, touchesPaths } from '../../render/inputs/generate-paths.ts';
import { isTouched } from '../../render/inputs/touched.ts';
import { isCommit } from '../../formats/revisions.ts';
import type { LoggedCommit } from '../../git/types.ts';
import type { RepositoryAccess } from '../../workspace/types.ts';
import { recordOf } from '../../state/app-record.ts';
import type { StepContext } from '../context.ts';
import { readAccess } from '../project/policy.ts';
import { allGenerators, generatorReads } from '../sets/rules/record.ts';
import { pathsAt } from '../source/inputs.ts';
import type { Releases } from './rules/admit.ts';
import { completeBefore, type Member } from './rules/release.ts';
import type { Changes, Release } from './rules/state.ts';

const COMMITS_SHOWN = 20;
const LONGEST_TEXT = 100;
/** How many commits to search for the latest change when there is no earlier revision to start from. */
const LOOK_BACK = 200;

/** A range of one repository's history. `reads` tells by a commit's files whether it belongs to the release. */
interface CommitRange {
  readonly repoURL: string;
  readonly access: RepositoryAccess;
  readonly from: string | undefined;
  readonly to: string;
  readonly reads: (files: readonly string[]) => boolean;
}

async function rangesOfApps(
  context: StepContext,
  members: readonly Member[],
  { pins }: Releases,
  [release, base]: readonly [Release, Release | undefined],
): Promise<CommitRange[]> {
  const ranges = new Map<string, CommitRange[]>();
  for (const { app } of members) {
    const [pin, earlier] = [release, base].map((it) => pins.get(it?.stored ?? '')?.get(app.metadata.name));
    if (!pin || pin.error !== undefined || pin.inputs === earlier?.inputs) continue;
    const before = earlier?.revisions ?? recordOf(app).deployed?.revisions ?? [];
    const key = `${sourcesDigest(pin.sources)} ${before.join()} ${pin.revisions.join()}`;
    if (ranges.has(key)) continue;
    const sources = withCredentials(pin.sources, sourcesOf(app.spec));
    const [paths, access] = await Promise.all([
      pathsAt(context, app, { ...pin, sources }),
      readAccess(context, app.spec.project),
    ]);
    const own = sources.flatMap((source, index): CommitRange[] => {
      const { repoURL, chart } = source;
      const [read = 'unknown', patterns] = [paths[index], generatePaths(app, source)];
      const [from, to = ''] = [before[index], pin.revisions[index]];
      const reads = (files: readonly string[]): boolean =>
        read === 'unknown' && patterns.length > 0 ? touchesPaths(patterns, files) : isTouched(read, files);
      return chart || !isCommit(to) ? [] : [{ repoURL, access, from, to, reads }];
    });
    ranges.set(key, own);
  }
  return [...ranges.values()].flat();
}

/** Whether a Git file generator of the set reads any of these files. */
export function generatorsRead(set: ApplicationSet, repoURL: string, files: readonly string[]): boolean {
  return allGenerators(set.spec.generators)
    .flatMap(({ git }) => (git?.repoURL === repoURL && git.files) || [])
    .some((pattern) => !pattern.exclude && selectPaths(files, [pattern], 'pathspec').length > 0);
}

/** The ranges that the Git generators read. They count because a change to a generator's file changes app specs. */
async function rangesOfGenerators(
  context: StepContext,
  set: ApplicationSet,
  [release, base]: readonly [Release, Release | undefined],
): Promise<CommitRange[]> {
  const reads = generatorReads(set).map(
    async ({ source: { repoURL }, project }, index): Promise<CommitRange[]> => {
      const [from, to] = [base?.generatorCommits[index], release.generatorCommits[index]];
      const isRead = (files: readonly string[]): boolean => generatorsRead(set, repoURL, files);
      return to === undefined
        ? []
        : [{ repoURL, access: await readAccess(context, project), from, to, reads: isRead }];
    },
  );
  return (await Promise.all(reads)).flat();
}

async function changesIn(
  { renderer, scope: { signal } }: StepContext,
  ranges: readonly CommitRange[],
): Promise<Omit<Changes, 'since'>> {
  const logs = new Map<string, { readonly commits: readonly LoggedCommit[]; readonly isWhole: boolean }>();
  const found = new Map<string, LoggedCommit>();
  for (const { reads, from, ...request } of ranges) {
    const key = `${hideUrlCredentials(request.repoURL)} ${from} ${request.to}`;
    if (!logs.has(key)) {
      // After a force push, the `from` commit may no longer exist.
      const whole = await (
        from !== undefined && isCommit(from) ? renderer.listCommits({ ...request, from, signal }) : undefined
      )?.catch((error: unknown) =>
        error instanceof InputError ? undefined : Promise.reject(error as Error),
      );
      const commits = whole ?? (await renderer.listCommits({ ...request, most: LOOK_BACK, signal }));
      logs.set(key, { commits, isWhole: whole !== undefined });
    }
    const { commits = [], isWhole } = logs.get(key) ?? {};
    for (const it of commits.filter(({ files }) => reads(files)).slice(0, isWhole ? undefined : 1))
      found.set(it.commit, it);
  }
  const order = [...logs.values()].flatMap(({ commits }) => commits.map(({ commit }) => commit));
  const all = [...new Set(order)].flatMap((commit) => found.get(commit) ?? []);
  const cut = (text: string): string => text.slice(0, LONGEST_TEXT);
  return {
    commits: all
      .slice(0, COMMITS_SHOWN)
      .map(({ commit, author, subject }) => ({ commit, author: cut(author), subject: cut(subject) })),
    count: all.length,
    authors: [...new Set(all.flatMap(({ author, email }) => [cut(author), cut(email)]))],
  };
}

/** Adds to each release in progress its commits since the last complete release, and their authors. */
export async function withChanges(
  context: StepContext,
  set: ApplicationSet,
  members: readonly Member[],
  releases: Releases,
): Promise<Releases> {
  const describe = async (release: Release): Promise<Release> => {
    const pair = [release, completeBefore(releases.list, release)] as const;
    const since = pair[1]?.run ?? '';
    if (
      release.undoes ||
      release.dropped ||
      (release.changes && (release.completedAt || release.changes.since === since))
    )
      return release;
    try {
      const ofApps = await rangesOfApps(context, members, releases, pair);
      const changes = await changesIn(context, [
        ...ofApps,
        ...(await rangesOfGenerators(context, set, pair)),
      ]);
      return { ...release, changes: { ...changes, since } };
    } catch (error) {
      // The next pass tries again. Until then, only gates with named approvers are blocked, since they need the
      // authors.
      context.scope.signal?.throwIfAborted();
      context.logger.warn(
        { set: set.metadata.name, error: messageOf(error) },
        "cannot list a release's commits",
      );
      return release;
    }
  };
  return { ...releases, list: await Promise.all(releases.list.map(describe)) };
}
