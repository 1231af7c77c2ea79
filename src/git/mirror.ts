import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, messageOf } from '../messages/errors.ts';
import { identityOf, type Repository } from '../workspace/access/credentials.ts';
import { connectionOf, type Job } from '../workspace/job.ts';
import { LIMITS } from '../workspace/limits.ts';
import { DamagedCacheError } from '../cache/leases.ts';
import type { ProgramResult } from '../workspace/processes/run.ts';
import { errorOutputOf, git, type GitOptions } from './command.ts';
import { localGitDir } from './local.ts';
import { runAgainstRemote, listRefs } from './remote.ts';
import { shallowView } from './shallow.ts';

/**
 * A bare repository in the disk cache that holds a remote repository's objects. Git fetches into it by object ID and
 * updates no ref, so it takes no lock: any number of processes may fetch at once, and may be killed at any moment.
 */
export interface Mirror {
  readonly repository: Repository;
  readonly gitDir: string;
}

const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
  '--stdin',
];
const REFUSED_ID =
  /not our ref|unadvertised object|couldn't find remote ref|Unable to find|Cannot obtain needed/i;
/** Git's errors for a repository whose own files are missing, truncated or altered. Fetching cannot repair those. */
const DAMAGE =
  /corrupt|inflate|not a git repository|bad object refs\/|object file .* is empty|garbage at end|unable to unpack|packfile \S*objects\/|index file|pack(?:ed)? (?:object|index)|hash mismatch|unresolved deltas|did not send all|invalid sha1 pointer|not point to a valid object/i;

function damaged({ repository, gitDir }: Mirror, complaint: string): Error {
  return new DamagedCacheError(gitDir, `repository ${repository.url}: ${complaint}`);
}

export async function openMirror(job: Job, repository: Repository): Promise<Mirror> {
  const local = localGitDir(repository.url);
  const gitDir = await job.entry(
    ['mirror', identityOf(repository), local, repository.credentials.depth],
    async (dir) => {
      for (const folder of ['objects/info', 'refs/known']) mkdirSync(join(dir, folder), { recursive: true });
      writeFileSync(join(dir, 'HEAD'), 'ref: refs/heads/none\n');
      // A repository on this machine needs no fetch: the mirror reads its objects through Git's alternates.
      if (local !== undefined) writeFileSync(join(dir, 'objects/info/alternates'), `${local}/objects\n`);
      return undefined;
    },
  );
  const mirror = { repository, gitDir };
  if (!existsSync(join(gitDir, 'refs/known'))) throw damaged(mirror, 'its copy in the cache is incomplete');
  return mirror;
}

/** A mirror that ignores the repository's `depth`. Questions about ancestors get wrong answers from a shallow one. */
export function openWholeMirror(job: Job, repository: Repository): Promise<Mirror> {
  return openMirror(job, { ...repository, credentials: { ...repository.credentials, depth: undefined } });
}

/** Runs a Git command in the mirror. Throws `DamagedCacheError` if Git reports that the mirror is corrupt. */
export async function inMirror(
  job: Job,
  mirror: Mirror,
  args: string[],
  options: GitOptions = {},
): Promise<ProgramResult> {
  const subject = `repository ${mirror.repository.url}: git ${args[0]}`;
  const outcome = await git(job, args, {
    subject,
    ...options,
    env: { GIT_DIR: mirror.gitDir, ...options.env },
  });
  // Checked whatever the exit code: Git may report a damaged object, print a partial answer and still exit with 0.
  const complaints = outcome.stderr.match(/^(?:error|fatal): .*/gm) ?? [];
  if (complaints.some((line) => DAMAGE.test(line))) throw damaged(mirror, errorOutputOf(outcome));
  return outcome;
}

/** Returns the first defined result of `read`, which is tried before any fetch and again after each wider one. */
export async function readFetching<T>(
  job: Job,
  mirror: Mirror,
  id: string,
  read: () => Promise<T | undefined>,
): Promise<T> {
  const fetches = [
    (): Promise<void> => Promise.resolve(),
    (): Promise<void> => fetchTogether(job, mirror, id),
    // The batched fetch fails on a server that only serves the tips of refs, or if another caller's ID was bad.
    (): Promise<void> => fetchAll(job, mirror),
    (): Promise<void> => fetchIds(job, mirror, [id]),
  ];
  for (const fetch of fetches) {
    await fetch().catch((error: unknown) => {
      if (REFUSED_ID.test(messageOf(error))) return;
      const reason = messageOf(error).replace(`repository ${mirror.repository.url}: `, '');
      const isLocalDamage =
        DAMAGE.test(reason.replaceAll(mirror.repository.url, '')) && !/remote(?::| side)/.test(reason);
      throw isLocalDamage ? damaged(mirror, reason) : error;
    });
    const found = await read();
    if (found !== undefined) return found;
  }
  // The commit is here but its files are not. Git will not fetch them again while a ref of the mirror names it.
  const { stdout } = await inMirror(job, mirror, ['cat-file', '-t', id]);
  if (stdout.toString() === 'commit\n') throw damaged(mirror, `files of commit ${id} are missing`);
  throw new InputError(`repository ${mirror.repository.url} has no commit ${id}`);
}

/** Fetches every branch and tag. */
export async function fetchAll(job: Job, mirror: Mirror): Promise<void> {
  const refs = [...(await listRefs(job, mirror.repository))];
  const ids = refs
    .filter(([name]) => /^(?:HEAD|refs\/(?:heads|tags)\/[^^]+)$/.test(name))
    .map(([, id]) => id);
  if (ids.length === 0) return;
  await job.share(['fetch', mirror.gitDir, ids], {}, (shared) => fetchIds(shared, mirror, ids));
}

/** Fetches `id` in one request with the IDs that concurrent callers want from the same repository. */
function fetchTogether(job: Job, mirror: Mirror, id: string): Promise<void> {
  const key = ['fetch', connectionOf(job, mirror.repository)];
  return job.share(key, { fresh: true, wants: id }, (shared, ids) => fetchIds(shared, mirror, ids));
}

async function fetchIds(job: Job, { repository, gitDir }: Mirror, ids: readonly string[]): Promise<void> {
  const { depth } = repository.credentials;
  const shallow = depth ? shallowView(job, gitDir) : undefined;
  await runAgainstRemote(
    job,
    repository,
    [...FETCH, ...(depth ? [`--depth=${depth}`] : []), '--', repository.url],
    {
      input: `${[...new Set(ids)].join('\n')}\n`,
      env: shallow?.env ?? { GIT_DIR: gitDir },
      timeoutMs: LIMITS.transferMs,
    },
  );
  // Git negotiates from refs, so record the fetched commits, or the next fetch would download their history again.
  // Naming each ref after the first hex digit of its commit keeps at most sixteen.
  const draft = join(job.scratch(), 'ref');
  for (const [digit, id] of new Map((shallow?.newEnds() ?? ids).map((each) => [each.charAt(0), each]))) {
    writeFileSync(draft, `${id}\n`);
    renameSync(draft, join(gitDir, 'refs/known', digit));
  }
}
