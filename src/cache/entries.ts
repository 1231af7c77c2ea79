import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, realpathSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { OWN_FILES, type Snapshot, snapshotOf } from './snapshot.ts';

/*
 * The disk cache uses no locks, so a killed process cannot block others. An entry is a folder. It is built in
 * `scratch/`, enters `entries/` by one atomic rename, and leaves by one too.
 *
 * A job that uses an entry keeps touching it, so that the sweep leaves it alone. When the job ends, it checks that the
 * entry was not replaced (its stamp) and that the files it read were not changed (its snapshot).
 */

export interface CacheFolders {
  readonly entries: string;
  readonly scratch: string;
}

/** Identifies one build of an entry. An entry without a valid stamp counts as missing. */
export interface Stamp {
  readonly id: string;
  readonly madeAt: number;
  /** Absent for an entry that keeps growing, which is a Git mirror. Such an entry has no snapshot. */
  readonly bytes?: number;
  /** The SHA-256 of the snapshot file, `seal.json`. Both names are on disk in caches that other versions share. */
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

/**
 * Undefined if the entry is missing, or was made before the last boot: a power cut may have left that one incomplete.
 */
export function readStamp(entry: string): Stamp | undefined {
  try {
    const stamp = JSON.parse(readFileSync(join(entry, OWN_FILES.stamp), 'utf8')) as Stamp;
    return stamp.id && stamp.madeAt > Date.now() - uptime() * 1000 ? stamp : undefined;
  } catch {
    return undefined;
  }
}

/** The entry's stored snapshot. Undefined if it is missing or does not match the digest in the stamp. */
export function readSnapshot(entry: string, digest: string | undefined): Snapshot | undefined {
  try {
    const text = readFileSync(join(entry, OWN_FILES.snapshot), 'utf8');
    return sha256(text) === digest ? new Map(JSON.parse(text) as [string, string][]) : undefined;
  } catch {
    return undefined;
  }
}

/** Stamps a finished folder and renames it to `entry`. If another process published the entry first, that one stays. */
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
    return; // Another process has already removed it.
  }
  await remove(bin);
}

/** Ignores failures: a later sweep removes the leftovers. */
export async function remove(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(() => undefined);
}

export function touch(path: string): void {
  try {
    utimesSync(path, new Date(), new Date());
  } catch {
    // The entry is gone. The job notices when it checks the stamp.
  }
}
