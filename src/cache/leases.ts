import { renameSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { LRUCache } from 'lru-cache';
import { readSnapshot, readStamp, type Stamp } from './entries.ts';
import { isIntact, type Snapshot } from './snapshot.ts';

/** Up to this many files, checking a whole entry is faster than tracing which files a job has read. */
const LARGE_ENTRY_FILES = 100;
const MOST_REMEMBERED_MARKS = 200_000;

/** A cache entry was damaged or removed while a job used it. The job evicts the entry, so a retry rebuilds it. */
export class DamagedCacheError extends Error {
  override readonly name: string = 'DamagedCacheError';
  readonly entry: string;

  constructor(entry: string, message: string) {
    super(message);
    this.entry = entry;
  }
}

/** The leases of all jobs in this process, and an in-memory cache of the entries' snapshots. */
export class LeaseRegistry {
  readonly leases = new Set<Leases>();
  readonly #snapshots = new LRUCache<string, Snapshot>({
    maxSize: MOST_REMEMBERED_MARKS,
    sizeCalculation: (snapshot) => snapshot.size + 1,
  });

  snapshotOf(entry: string, { id, sealDigest }: Stamp): Snapshot | undefined {
    const snapshot = this.#snapshots.get(id) ?? readSnapshot(entry, sealDigest);
    this.#snapshots.set(id, snapshot);
    return snapshot;
  }

  remember(id: string, snapshot: Snapshot | undefined): void {
    this.#snapshots.set(id, snapshot);
  }

  /**
   * Moves an entry out of the cache so that it can be updated into another. Undefined if it is leased, gone or damaged.
   */
  take(entry: string, to: string): { snapshot: Snapshot; bytes: number } | undefined {
    if ([...this.leases].some((leases) => leases.has(entry))) return undefined;
    try {
      renameSync(entry, to);
    } catch {
      return undefined;
    }
    const stamp = readStamp(to);
    const snapshot = stamp && this.snapshotOf(to, stamp);
    this.#snapshots.delete(stamp?.id ?? '');
    return snapshot && { snapshot, bytes: stamp.bytes ?? 0 };
  }
}

/** The cache entries that one job is using. */
export class Leases {
  readonly #leaseRegistry: LeaseRegistry;
  /** Each entry's stamp ID when the job began to read it. Undefined while the entry is being built. */
  readonly #ids = new Map<string, string | undefined>();
  readonly #reads = new Map<string, readonly string[] | 'unknown'>();

  constructor(leaseRegistry: LeaseRegistry) {
    this.#leaseRegistry = leaseRegistry;
  }

  entries(): string[] {
    return [...this.#ids.keys()];
  }

  has(entry: string): boolean {
    return this.#ids.has(entry);
  }

  /** Call this before building an entry, and again with its stamp ID once it exists. */
  add(entry: string, id?: string): void {
    this.#leaseRegistry.leases.add(this);
    this.#ids.set(entry, this.#ids.get(entry) ?? id);
  }

  drop(entry: string): void {
    this.#ids.delete(entry);
  }

  release(): void {
    this.#leaseRegistry.leases.delete(this);
  }

  hasLargeEntry(): boolean {
    return this.entries().some((entry) => {
      const stamp = readStamp(entry);
      return ((stamp && this.#leaseRegistry.snapshotOf(entry, stamp))?.size ?? 0) > LARGE_ENTRY_FILES;
    });
  }

  /**
   * Records which paths under `root` (a top-level folder of an entry) the job reads, so that `confirm` checks only
   * those. Without this call it checks the whole entry.
   */
  noteReads(root: string, paths: readonly string[] | 'unknown'): void {
    const entry = dirname(root);
    const before = this.#reads.get(entry) ?? [];
    const isUnknown = before === 'unknown' || paths === 'unknown';
    const all = isUnknown ? 'unknown' : [...before, ...paths.map((path) => `${basename(root)}/${path}`)];
    this.#reads.set(entry, all);
  }

  /** Throws `DamagedCacheError` if an entry was removed or replaced, or if a file that the job read has changed. */
  confirm(): void {
    for (const [entry, id] of this.#ids) {
      if (id === undefined) continue;
      const stamp = readStamp(entry);
      if (stamp?.id !== id)
        throw new DamagedCacheError('', 'the source cache was cleared while in use; try again');
      // A Git mirror has no snapshot, because it grows. Git verifies its objects as it reads them.
      if (stamp.bytes === undefined) continue;
      const [snapshot, reads] = [this.#leaseRegistry.snapshotOf(entry, stamp), this.#reads.get(entry)];
      if (snapshot === undefined || !isIntact(entry, snapshot, reads === 'unknown' ? undefined : reads))
        throw new DamagedCacheError(entry, 'the source cache was changed while in use; try again');
    }
  }
}
