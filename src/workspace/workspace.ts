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

/** What the jobs of one renderer have in common. */
export class Workspace<Options extends WorkspaceOptions = WorkspaceOptions> {
  readonly options: Options;
  readonly share = createSingleFlight();
  readonly leaseRegistry = new LeaseRegistry();
  /** By repository: its newest large checkout, to be made into the next. */
  readonly reusableCheckouts = new LRUCache<string, { readonly entry: string; readonly commit: string }>({
    max: 1000,
  });
  /** Checkouts that were made into another. One that is asked for again is still in use, and then stays. */
  readonly reusedCheckouts = new LRUCache<string, true>({ max: 1000 });
  /** Held only by programs that compute, never while waiting on the network. */
  readonly scheduler: Scheduler = createScheduler(
    processorCount() + 1,
    LIMITS.quickToolMs,
    createTimeSlicer(Math.ceil(processorCount() / 2)),
  );
  readonly hosts: ServerLimiter = createServerLimiter(LIMITS.callsPerHost, LIMITS.lookupMs / 2);
  /** One repository that hangs must not take all of its host's places. */
  readonly repositories: ServerLimiter = createServerLimiter(LIMITS.callsPerRepository, LIMITS.lookupMs / 2);
  /** Short-lived tokens, by the digest of the credentials that they were issued for. */
  readonly tokens = new Map<string, { readonly token: string; readonly expiresAt: number }>();
  /** The servers that have sent `Retry-After`, for as long as they asked to be left alone. */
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
    // A failed sweep harms no rendering, and the next one tries again.
    sweep(this.cache, LIMITS).catch(() => undefined);
  }
}
