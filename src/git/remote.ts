import { hideUrlCredentials, InputError } from '../messages/errors.ts';
import { forLackOf } from '../messages/needs.ts';
import { hideValues } from '../messages/hide-values.ts';
import type { Repository } from '../workspace/access/credentials.ts';
import { requireOnline } from '../workspace/access/permissions.ts';
import { connectionOf, type Job } from '../workspace/job.ts';
import { LIMITS } from '../workspace/limits.ts';
import type { LimitedCall } from '../concurrency/server-limiter.ts';
import { errorOutputOf, git, type GitOptions } from './command.ts';
import { loginFor } from './login.ts';
import { hostOf, transportOf } from './url.ts';

/** Object IDs by full ref name. An annotated tag appears twice: as `name`, and as `name^{}` with its commit. */
export type Refs = ReadonlyMap<string, string>;

const ACCESS_ERROR =
  /Authentication failed|could not read Username|Permission denied|Host key verification|not found|does not appear to be a git repo|error: 40[134]/i;

/** Runs a Git command that contacts the server, within the limits on concurrent calls per repository and per host. */
export function runAgainstRemote(
  job: Job,
  repository: Repository,
  args: readonly string[],
  options: GitOptions,
): Promise<string> {
  const { url } = repository;
  const { hosts, repositories } = job.workspace;
  const refusal = (): Error =>
    forLackOf('network', new Error(`repository ${url}: its server does not answer`));
  const callTo = (place: string): LimitedCall => ({
    key: `${args[0]} ${place}`,
    signal: job.caller.signal,
    refusal,
  });
  return repositories(callTo(url), () =>
    hosts(callTo(hostOf(url)), () => ask(job, repository, args, options)),
  );
}

async function ask(
  job: Job,
  repository: Repository,
  args: readonly string[],
  options: GitOptions,
): Promise<string> {
  const { url } = repository;
  if (transportOf(url) !== 'file') requireOnline(job, url);
  const { env, config, secrets } = await loginFor(job, repository);
  const subject = `repository ${url}: git ${args[0]}`;
  const outcome = await git(job, args, { ...options, subject, config, env: { ...env, ...options.env } });
  if (outcome.ok) return outcome.stdout.toString();
  const complaint = hideValues(errorOutputOf(outcome), {
    values: secrets.filter((each) => each !== undefined),
    names: [hideUrlCredentials(url)],
  }).replace(
    /could not read Username.*/,
    'it asks for a login, and no repository Secret of this project matches its URL',
  );
  const message = `repository ${url}: ${complaint}`;
  const isRemote = transportOf(url) !== 'file';
  // "Not found" counts as a credentials problem, because hosts answer so for a repository that the login may not see.
  if (ACCESS_ERROR.test(outcome.stderr))
    throw forLackOf(isRemote ? 'credentials' : undefined, new InputError(message));
  throw forLackOf(isRemote ? 'network' : undefined, new Error(message));
}

/** Runs `git ls-remote`. Concurrent callers share a request, but never one that started before they called. */
export function listRefs(job: Job, repository: Repository): Promise<Refs> {
  return job.share(['refs', connectionOf(job, repository)], { fresh: true }, async (shared) => {
    const args = ['ls-remote', '--', repository.url];
    const listing = await runAgainstRemote(shared, repository, args, { timeoutMs: LIMITS.lookupMs });
    return new Map(
      Array.from(listing.matchAll(/^([0-9a-f]+)\t(.+)$/gm), ([, id = '', name = '']) => [name, id]),
    );
  });
}

export function namesUnder(refs: Refs, prefix: string): string[] {
  return [...refs.keys()]
    .filter((name) => name.startsWith(prefix) && !name.endsWith('^{}'))
    .map((name) => name.slice(prefix.length));
}
