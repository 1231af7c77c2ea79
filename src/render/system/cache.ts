import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, realpathSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';

/*
 * The cache needs no locks, so a dead process can block nobody. An entry is built in `scratch/` and appears in
 * `entries/` by one rename; it leaves by one rename too. Its users keep its time fresh, which keeps the sweep away,
 * and check afterwards that it never left.
 */

export interface CacheFolders {
  readonly entries: string;
  readonly scratch: string;
}

export interface Stamp {
  readonly id: string;
  readonly madeAt: number;
  /** Absent for an entry that grows. */
  readonly bytes?: number;
}

const STAMP = 'stamp.json';

export function openCache(cacheDir: string): CacheFolders {
  const folder = (name: string): string => {
    const path = join(cacheDir, 'sources', name);
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return realpathSync.native(path);
  };
  return { entries: folder('entries'), scratch: folder('scratch') };
}

export function makeScratch(cache: CacheFolders): string {
  const path = join(cache.scratch, randomUUID());
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** Undefined for a missing entry, and for one from before the machine started, which a power cut may have torn. */
export function readStamp(entry: string): Stamp | undefined {
  try {
    const stamp = JSON.parse(readFileSync(join(entry, STAMP), 'utf8')) as Stamp;
    return stamp.madeAt > Date.now() - uptime() * 1000 ? stamp : undefined;
  } catch {
    return undefined;
  }
}

/** Makes a finished folder an entry, unless another process was first. */
export async function publish(
  cache: CacheFolders,
  built: string,
  entry: string,
  bytes: number | undefined,
): Promise<void> {
  writeFileSync(join(built, STAMP), JSON.stringify({ id: randomUUID(), madeAt: Date.now(), bytes }));
  mkdirSync(cache.entries, { recursive: true, mode: 0o700 });
  for (let attempt = 1; readStamp(entry) === undefined; attempt++) {
    try {
      renameSync(built, entry);
      return;
    } catch (error) {
      if (attempt === 3) throw error;
      if (readStamp(entry) === undefined) await discard(cache, entry);
    }
  }
}

export async function discard(cache: CacheFolders, path: string): Promise<void> {
  const bin = join(cache.scratch, randomUUID());
  try {
    renameSync(path, bin);
  } catch {
    return; // Another process took it away.
  }
  await remove(bin);
}

/** What cannot be removed now is left to a later sweep. */
export async function remove(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(() => undefined);
}

export function touch(path: string): void {
  try {
    utimesSync(path, new Date(), new Date());
  } catch {
    // Its user finds out when it checks the stamp.
  }
}
