import { LRUCache } from 'lru-cache';
import { type CacheFolders, openCache } from '../cache/entries.ts';
import { LeaseRegistry } from '../cache/leases.ts';
import { IN_USE_MS, sweep } from '../cache/sweep.ts';
import { createServerLimiter, type ServerLimiter } from '../concurrency/server-limiter.ts';
import { createSingleFlight } from '../concurrency/single-flight.ts';
import { LIMITS } from './limits.ts';
import { processorCount } from './processes/cpu-limit.ts';
import { createScheduler, type Scheduler } from './processes/scheduler.ts';
import { createTimeSlicer } from './processes/time-slicer.ts';
import type { WorkspaceOptions } from './types.ts';

/** The state that all jobs of a process share: the disk cache, concurrency limits and in-memory caches. */
export class Workspace<Options extends WorkspaceOptions = WorkspaceOptions> {
  readonly options: Options;
  readonly share = createSingleFlight();
  readonly leaseRegistry = new LeaseRegistry();
  /** Each repository's newest large checkout, which can be updated in place to the next commit. */
  readonly reusableCheckouts = new LRUCache<string, { readonly entry: string; readonly commit: string }>({
    max: 1000,
  });
  /**
   * Checkouts that were updated to another commit. If one is requested again, it is rebuilt and not offered for reuse.
   */
  readonly reusedCheckouts = new LRUCache<string, true>({ max: 1000 });
  /** Slots for CPU-bound programs. Nothing holds one while it waits for the network. */
  readonly scheduler: Scheduler = createScheduler(
    processorCount() + 1,
    LIMITS.quickToolMs,
    createTimeSlicer(Math.ceil(processorCount() / 2)),
  );
  readonly hosts: ServerLimiter = createServerLimiter(LIMITS.callsPerHost, LIMITS.lookupMs / 2);
  /** A lower limit per repository, so that one that hangs cannot take all the slots of its host. */
  readonly repositories: ServerLimiter = createServerLimiter(LIMITS.callsPerRepository, LIMITS.lookupMs / 2);
  /** Short-lived tokens, by the digest of the credentials that they were issued for. */
  readonly tokens = new Map<string, { readonly token: string; readonly expiresAt: number }>();
  /** The servers that sent `Retry-After`, with the error to give until that time. */
  readonly pauses = new LRUCache<string, string>({ max: 1000 });
  #cache: CacheFolders | undefined;
  #sweptAt = 0;

  constructor(options: Options) {
    this.options = options;
  }

  get cache(): CacheFolders {
    return (this.#cache ??= openCache(this.options.cacheDir));
  }

  sweepIfDue(): void {
    if (Date.now() - this.#sweptAt < IN_USE_MS) return;
    this.#sweptAt = Date.now();
    // A failed sweep affects no job, and the next sweep tries again.
    sweep(this.cache, LIMITS).catch(() => undefined);
  }
}
