import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { identityOf, type Repository } from '../workspace/access/credentials.ts';
import type { Job } from '../workspace/job.ts';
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
  const withoutFetch = await inMirror(job, mirror, args);
  if (withoutFetch.ok) return withoutFetch.stdout;
  // The mirror lacks one of the commits, or part of its tree.
  for (const commit of [to, from]) {
    const listing = ['ls-tree', '-r', '-d', commit];
    await readFetching(
      job,
      mirror,
      commit,
      async () => (await inMirror(job, mirror, listing)).ok || undefined,
    );
  }
  const outcome = await inMirror(job, mirror, args);
  if (!outcome.ok) throw new Error(`repository ${repository.url}: ${errorOutputOf(outcome)}`);
  return outcome.stdout;
}
