import { readdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../messages/errors.ts';
import { describeBytes } from './limits.ts';
import { type CacheFolders, discard } from '../cache/entries.ts';
import type { LeaseRegistry } from '../cache/leases.ts';

/** Includes Git's own wordings, because most of its errors leave out the operating system's reason. */
const FULL =
  /ENOSPC|EDQUOT|No space left on device|Disk quota exceeded|Out of diskspace|unable to write (?:file|loose object|new index)/i;

export function isDiskFull(error: unknown): boolean {
  return FULL.test(messageOf(error));
}

/** Removes every cache entry that no job is using. They are fetched again when needed. */
export async function makeRoom(cache: CacheFolders, leaseRegistry: LeaseRegistry): Promise<void> {
  for (const entry of readdirSync(cache.entries).map((name) => join(cache.entries, name)))
    if (![...leaseRegistry.leases].some((leases) => leases.has(entry))) await discard(cache, entry);
}

export function fullDiskError(cacheDir: string, cause: unknown): Error {
  const { bavail, bsize } = statfsSync(cacheDir);
  const free = describeBytes(bavail * bsize);
  return new Error(
    `the disk of the cache (${cacheDir}) is too small: only ${free} are free after removing all unused entries. ` +
      `Give the worker a larger disk, or another --cache-dir (${messageOf(cause)})`,
  );
}
