import type { Repository } from '../workspace/access/credentials.ts';
import type { Job } from '../workspace/job.ts';
import type { LoggedCommit } from './types.ts';
import { requireCommit } from './checkout.ts';
import { errorOutputOf } from './command.ts';
import { inMirror, type Mirror, openWholeMirror, readFetching } from './mirror.ts';

/** The default limit of `listCommits`. Older commits are left out. */
const MOST_COMMITS = 10_000;

/** Fetches a commit with all its ancestors. */
async function mirrorWith(job: Job, repository: Repository, commit: string): Promise<Mirror> {
  requireCommit(commit);
  const mirror = await openWholeMirror(job, repository);
  const check = ['cat-file', '-e', `${commit}^{commit}`];
  await readFetching(job, mirror, commit, async () => (await inMirror(job, mirror, check)).ok || undefined);
  return mirror;
}

/** Whether `commit` is `ancestor` or one of its descendants. */
export async function descendsFrom(
  job: Job,
  repository: Repository,
  commit: string,
  ancestor: string,
): Promise<boolean> {
  requireCommit(ancestor);
  const mirror = await mirrorWith(job, repository, commit);
  return (await inMirror(job, mirror, ['merge-base', '--is-ancestor', ancestor, commit])).ok;
}

/** Like `git log from..to`, newest first. A merge commit lists only the files that differ from all its parents. */
export async function listCommits(
  job: Job,
  repository: Repository,
  { from, to, most = MOST_COMMITS }: { readonly from?: string; readonly to: string; readonly most?: number },
): Promise<LoggedCommit[]> {
  const mirror = await mirrorWith(job, repository, to);
  if (from !== undefined) await mirrorWith(job, repository, from);
  const format = ['-z', '--format=%x00%H%n%an%n%ae%n%s', '--name-only', '--no-renames', '--cc'];
  const range = [to, ...(from === undefined ? [] : [`^${from}`])];
  const outcome = await inMirror(job, mirror, ['log', ...format, `--max-count=${most}`, ...range, '--']);
  if (!outcome.ok) throw new Error(`repository ${repository.url}: ${errorOutputOf(outcome)}`);
  // Fields are separated by NUL and no file name is empty, so two NULs and a commit ID start a new commit.
  return `\0${outcome.stdout.toString()}`
    .split(/\0\0(?=[0-9a-f]{40}\n)/)
    .slice(1)
    .map((entry) => {
      const [header = '', ...files] = entry.split('\0');
      const [commit = '', author = '', email = '', subject = ''] = header.split('\n');
      return {
        commit,
        author,
        email,
        subject,
        files: files.map((file) => file.replace(/^\n/, '')).filter(Boolean),
      };
    });
}
