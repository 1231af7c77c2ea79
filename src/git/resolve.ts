import { InputError } from '../messages/errors.ts';
import { didYouMean } from '../messages/nearest.ts';
import { highestIn } from '../formats/versions.ts';
import type { Repository } from '../workspace/access/credentials.ts';
import type { Job } from '../workspace/job.ts';
import { isCommit, mayBeRange, withTagPrefix } from '../formats/revisions.ts';
import { localGitDir, readLooseBranch } from './local.ts';
import { fetchAll, inMirror, openMirror } from './mirror.ts';
import { listRefs, namesUnder, type Refs } from './remote.ts';
import { transportOf } from './url.ts';

/** Resolves a branch, tag, semver range of tags, full ref or commit ID to the commit that it names now. */
export async function resolveCommit(
  job: Job,
  repository: Repository,
  given = '',
  tagPrefix = '',
): Promise<string> {
  const revision = withTagPrefix(given.trim(), tagPrefix) || 'HEAD';
  transportOf(repository.url);
  if (revision.startsWith('-')) throw new InputError(`revision "${revision}" may not start with "-"`);
  if (isCommit(revision)) return revision.toLowerCase();
  const gitDir = mayBeRange(revision) ? undefined : localGitDir(repository.url);
  const loose = gitDir === undefined ? undefined : readLooseBranch(gitDir, revision);
  if (loose !== undefined) return loose;
  const refs = await listRefs(job, repository);
  const name = await refNamed(refs, revision, tagPrefix);
  const commit = name === undefined ? await expandShortId(job, repository, revision) : commitOf(refs, name);
  if (commit === undefined) throw unresolved(repository, revision, refs);
  if (!isCommit(commit)) throw new InputError(`repository ${repository.url}: SHA-256 IDs are not supported`);
  return commit;
}

export function commitOf(refs: Refs, name: string): string | undefined {
  return refs.get(`${name}^{}`) ?? refs.get(name);
}

/** The full name of the ref that a revision means. A branch wins over a tag of the same name. */
export async function refNamed(refs: Refs, revision: string, tagPrefix = ''): Promise<string | undefined> {
  if (mayBeRange(revision)) {
    const tag = highestIn(revision, namesUnder(refs, 'refs/tags/'), tagPrefix);
    if (tag !== undefined) return `refs/tags/${tag}`;
  }
  return ['', 'refs/heads/', 'refs/tags/', 'refs/']
    .map((prefix) => prefix + revision)
    .find((name) => refs.has(name));
}

/** A warning if a revision such as `2.x` is both a branch name and a semver range that matches a tag. */
export async function ambiguityOf(
  job: Job,
  repository: Repository,
  revision: string,
  tagPrefix?: string,
): Promise<string | undefined> {
  const refs = await listRefs(job, repository);
  const tag = refs.has(`refs/heads/${revision}`)
    ? highestIn(revision, namesUnder(refs, 'refs/tags/'), tagPrefix)
    : undefined;
  if (tag === undefined) return undefined;
  const choice = `Write refs/heads/${revision} for the branch, or ${revision.replace(/x/gi, '*')} for the tags`;
  return `targetRevision ${revision} is both a branch and a range of tags, and the tags are used. ${choice}`;
}

async function expandShortId(
  job: Job,
  repository: Repository,
  revision: string,
): Promise<string | undefined> {
  if (!/^[0-9a-f]{7,39}$/i.test(revision)) return undefined;
  const mirror = await openMirror(job, repository);
  const lookUp = async (): Promise<string | undefined> => {
    const { ok, stdout } = await inMirror(job, mirror, ['rev-parse', '--verify', `${revision}^{commit}`]);
    return ok ? stdout.toString().trim() : undefined;
  };
  return (await lookUp()) ?? fetchAll(job, mirror).then(lookUp);
}

function unresolved({ url }: Repository, revision: string, refs: Refs): InputError {
  const names = [...namesUnder(refs, 'refs/heads/'), ...namesUnder(refs, 'refs/tags/')];
  let cause = `has no such branch, tag or commit${didYouMean(revision, names)}`;
  if (mayBeRange(revision)) cause = 'has no tag in that range';
  if (revision === 'HEAD') cause = 'has no default branch';
  if (refs.size === 0) cause = 'is empty';
  return new InputError(`unable to resolve '${revision}' to a commit SHA: repository ${url} ${cause}`);
}
