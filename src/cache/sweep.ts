import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type CacheFolders, discard, readStamp } from './entries.ts';

/** A folder that was touched within this time counts as in use. */
export const IN_USE_MS = 60_000;
const ABANDONED_MS = 10 * IN_USE_MS;
/** The maximum age of a Git mirror. Mirrors are never repacked, so an old one is dropped and fetched again. */
const MIRROR_LIFETIME_MS = 7 * 24 * 3_600_000;
export const BLOCK_BYTES = 4096;

/** Removes abandoned scratch folders, then the least recently used entries until the cache is within its limits. */
export async function sweep(
  cache: CacheFolders,
  limits: { readonly cacheBytes: number; readonly cacheEntries: number },
): Promise<void> {
  for (const { path, idleMs } of await byRecency(cache.scratch))
    if (idleMs > ABANDONED_MS) await discard(cache, path);
  let [bytes, count] = [0, 0];
  for (const { path } of await byRecency(cache.entries)) {
    const stamp = readStamp(path);
    bytes += stamp === undefined ? 0 : (stamp.bytes ?? (await measure(path)));
    count += 1;
    const expired =
      stamp === undefined || (stamp.bytes === undefined && Date.now() - stamp.madeAt > MIRROR_LIFETIME_MS);
    const unwanted = expired || bytes > limits.cacheBytes || count > limits.cacheEntries;
    if (unwanted && (await idleTime(path)) > IN_USE_MS) await discard(cache, path);
  }
}

/** The approximate disk usage of a file or folder, in bytes. */
export async function measure(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return Math.max(stats?.size ?? 0, BLOCK_BYTES);
  const names = await readdir(path).catch(() => []);
  const sizes = await Promise.all(names.map((name) => measure(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, BLOCK_BYTES);
}

async function idleTime(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  return stats === undefined ? 0 : Date.now() - stats.mtimeMs;
}

async function byRecency(folder: string): Promise<{ path: string; idleMs: number }[]> {
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const aged = await Promise.all(paths.map(async (path) => ({ path, idleMs: await idleTime(path) })));
  return aged.toSorted((a, b) => a.idleMs - b.idleMs);
}
