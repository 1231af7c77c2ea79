import { DamagedCacheError } from '../cache/leases.ts';
import { hideUrlCredentials, InputError } from '../messages/errors.ts';
import { forLackOf, needOf } from '../messages/needs.ts';
import { fullDiskError, isDiskFull, makeRoom } from './full-disk.ts';
import type { Job } from './job.ts';
import { LIMITS } from './limits.ts';

/** Each try evicts one damaged cache entry, and a source may use several entries. */
const MOST_TRIES = 8;
const TRIES_ON_FULL_DISK = 2;

/** Runs `work` in a new job, and again in another if a cache entry was damaged or the disk was full. */
export async function runWithRetries<Kind extends Job, T>(
  newJob: () => Kind,
  work: (job: Kind) => Promise<T>,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    const job = newJob();
    try {
      return await job.run(work);
    } catch (error) {
      if (error instanceof DamagedCacheError && tries < MOST_TRIES) continue;
      if (!isDiskFull(error)) throw presentable(error);
      await makeRoom(job.workspace.cache, job.workspace.leaseRegistry);
      if (tries >= TRIES_ON_FULL_DISK) throw presentable(fullDiskError(job.options.cacheDir, error));
    }
  }
}

/** The final filter on every error message: removes credentials from URLs, and shortens it to fit in a condition. */
function presentable(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const clean = hideUrlCredentials(error.message);
  const message =
    clean.length > LIMITS.errorCharacters ? `${clean.slice(0, LIMITS.errorCharacters)}…` : clean;
  if (message === error.message) return error;
  return forLackOf(needOf(error), error instanceof InputError ? new InputError(message) : new Error(message));
}
