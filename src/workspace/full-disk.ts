import { readdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../messages/errors.ts';
import { describeBytes } from './limits.ts';
import { type CacheFolders, discard } from '../cache/entries.ts';
import type { LeaseRegistry } from '../cache/leases.ts';

/** Git leaves the system's reason out of most of its complaints. */
const FULL =
  /ENOSPC|EDQUOT|No space left on device|Disk quota exceeded|Out of diskspace|unable to write (?:file|loose object|new index)/i;

export function isDiskFull(error: unknown): boolean {
  return FULL.test(messageOf(error));
}

/** Removes each entry that no job holds. The others are fetched again when they are needed. */
export async function makeRoom(cache: CacheFolders, leaseRegistry: LeaseRegistry): Promise<void> {
  for (const entry of readdirSync(cache.entries).map((name) => join(cache.entries, name)))
    if (![...leaseRegistry.leases].some((leases) => leases.has(entry))) await discard(cache, entry);
}

export function fullDiskError(cacheDir: string, cause: unknown): Error {
  const { bavail, bsize } = statfsSync(cacheDir);
  const free = describeBytes(bavail * bsize);
  return new Error(
    `the disk of the cache (${cacheDir}) is too small: with all that is unused removed, ${free} are free. ` +
      `Give the worker a larger one, or another --cache-dir (${messageOf(cause)})`,
  );
}
