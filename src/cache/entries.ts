import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, realpathSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { OWN_FILES, type Snapshot, snapshotOf } from './snapshot.ts';

/*
 * The cache needs no locks, so a dead process can block nobody. An entry is built in `scratch/` and appears in
 * `entries/` by one rename; it leaves by one rename too. Its users keep its time fresh, which keeps the sweep away,
 * and check afterwards that it never left and that what they read of it still has its snapshot.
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
  readonly sealDigest?: string;
}

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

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
    const stamp = JSON.parse(readFileSync(join(entry, OWN_FILES.stamp), 'utf8')) as Stamp;
    return stamp.id && stamp.madeAt > Date.now() - uptime() * 1000 ? stamp : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined unless it is the one that the stamp names. */
export function readSnapshot(entry: string, digest: string | undefined): Snapshot | undefined {
  try {
    const text = readFileSync(join(entry, OWN_FILES.snapshot), 'utf8');
    return sha256(text) === digest ? new Map(JSON.parse(text) as [string, string][]) : undefined;
  } catch {
    return undefined;
  }
}

/** Seals a finished folder and makes it an entry, unless another process was first. */
export async function publish(
  cache: CacheFolders,
  built: string,
  entry: string,
  {
    bytes,
    snapshot = bytes === undefined ? undefined : snapshotOf(built),
  }: { bytes?: number; snapshot?: Snapshot },
): Promise<{ id: string; snapshot: Snapshot | undefined }> {
  const text = snapshot && JSON.stringify([...snapshot]);
  if (text !== undefined) writeFileSync(join(built, OWN_FILES.snapshot), text);
  const stamp: Stamp = { id: randomUUID(), madeAt: Date.now(), bytes, sealDigest: text && sha256(text) };
  writeFileSync(join(built, OWN_FILES.stamp), JSON.stringify(stamp));
  mkdirSync(cache.entries, { recursive: true, mode: 0o700 });
  for (let attempt = 1; readStamp(entry) === undefined; attempt++) {
    try {
      renameSync(built, entry);
      break;
    } catch (error) {
      if (attempt === 3) throw error;
      if (readStamp(entry) === undefined) await discard(cache, entry);
    }
  }
  return { id: stamp.id, snapshot };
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
