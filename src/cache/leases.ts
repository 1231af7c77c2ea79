import { renameSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { LRUCache } from 'lru-cache';
import { readSnapshot, readStamp, type Stamp } from './entries.ts';
import { isIntact, type Snapshot } from './snapshot.ts';

/** A smaller entry is compared whole sooner than it is found out what a job reads of it. */
const LARGE_ENTRY_FILES = 100;
const MOST_REMEMBERED_MARKS = 200_000;

/** What a job has read from the cache may be wrong. The entry is out of the cache by the time a caller sees this. */
export class DamagedCacheError extends Error {
  override readonly name: string = 'DamagedCacheError';
  readonly entry: string;

  constructor(entry: string, message: string) {
    super(message);
    this.entry = entry;
  }
}

/** What one process knows of the entries that its jobs use. */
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

  /** Moves an entry that no job holds out of the cache, to be made into another. Undefined if that cannot be. */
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

/** The cache entries that one job uses. */
export class Leases {
  readonly #leaseRegistry: LeaseRegistry;
  /** The ID that each had when the job began to read it; undefined while it is being built. */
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

  /** Call it before an entry is built, and with its ID once it is there. */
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

  /** Says which paths under `root`, a folder at the top of an entry, the job reads. Else it may have read any. */
  noteReads(root: string, paths: readonly string[] | 'unknown'): void {
    const entry = dirname(root);
    const before = this.#reads.get(entry) ?? [];
    const isUnknown = before === 'unknown' || paths === 'unknown';
    const all = isUnknown ? 'unknown' : [...before, ...paths.map((path) => `${basename(root)}/${path}`)];
    this.#reads.set(entry, all);
  }

  /** Throws unless each entry is still there, and what was read of it is as it was made. */
  confirm(): void {
    for (const [entry, id] of this.#ids) {
      if (id === undefined) continue;
      const stamp = readStamp(entry);
      if (stamp?.id !== id)
        throw new DamagedCacheError('', 'the source cache was cleared while in use; try again');
      // A mirror grows, and Git checks its objects as it reads them.
      if (stamp.bytes === undefined) continue;
      const [snapshot, reads] = [this.#leaseRegistry.snapshotOf(entry, stamp), this.#reads.get(entry)];
      if (snapshot === undefined || !isIntact(entry, snapshot, reads === 'unknown' ? undefined : reads))
        throw new DamagedCacheError(entry, 'the source cache was changed while in use; try again');
    }
  }
}
