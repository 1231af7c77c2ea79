import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { identityOf, type Repository } from '../workspace/access/credentials.ts';
import type { Job } from '../workspace/job.ts';
import type { ProgramResult } from '../programs/run.ts';
import { requireCommit } from './checkout.ts';
import { errorOutputOf } from './command.ts';
import { inMirror, openMirror, readFetching } from './mirror.ts';

/** The paths that differ between two commits. A renamed file is listed under both its names. */
export async function changedPaths(
  job: Job,
  repository: Repository,
  from: string,
  to: string,
): Promise<string[]> {
  for (const commit of [from, to]) requireCommit(commit);
  if (from === to) return [];
  // Cached on disk, because every app of the repository asks for the same diff after a push, at different times.
  const entry = await job.entry(['changes', identityOf(repository), from, to], async (dir, shared) => {
    const listing = await compare(shared, repository, from, to);
    writeFileSync(join(dir, 'paths'), listing);
    return listing.length;
  });
  return readFileSync(join(entry, 'paths'), 'utf8').split('\0').slice(0, -1);
}

async function compare(job: Job, repository: Repository, from: string, to: string): Promise<Buffer> {
  const mirror = await openMirror(job, repository);
  const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', '--ignore-submodules=none', from, to];
  /** Undefined if `commit` has to be fetched. Git names a missing commit, which saves a push the run that checks for it. */
  const tryWith = async (commit: string): Promise<ProgramResult | undefined> => {
    const outcome = await inMirror(job, mirror, args);
    if (outcome.ok) return outcome;
    if (outcome.stderr.includes(commit)) return undefined;
    return (await inMirror(job, mirror, ['ls-tree', '-r', '-d', commit])).ok ? outcome : undefined;
  };
  let outcome = await readFetching(job, mirror, to, () => tryWith(to));
  if (!outcome.ok) outcome = await readFetching(job, mirror, from, () => tryWith(from));
  if (!outcome.ok) throw new Error(`repository ${repository.url}: ${errorOutputOf(outcome)}`);
  return outcome.stdout;
}
