import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { discard, makeScratch, publish, readStamp, remove, touch } from '../cache/entries.ts';
import { Leases, DamagedCacheError } from '../cache/leases.ts';
import type { Snapshot } from '../cache/snapshot.ts';
import { IN_USE_MS } from '../cache/sweep.ts';
import type { SingleFlightOptions } from '../concurrency/single-flight.ts';
import { untilAborted } from '../concurrency/until-aborted.ts';
import { digestOf } from '../formats/digest.ts';
import type { Repository } from './access/credentials.ts';
import { openPrivateFile, type PrivateFile } from './processes/private-file.ts';
import { type ProgramResult, run, type RunOptions } from './processes/run.ts';
import type { Caller } from './types.ts';
import type { Workspace } from './workspace.ts';

/** A new cache entry's size, and its snapshot if the builder already has one. */
export interface Built {
  readonly bytes: number;
  readonly snapshot?: Snapshot;
}

/**
 * The context of one Git query or rendering. It leases cache entries and owns scratch folders and private files, and
 * releases them all when it ends.
 */
export class Job<Shared extends Workspace = Workspace, Request extends Caller = Caller> {
  readonly workspace: Shared;
  readonly caller: Request;
  readonly leases: Leases;
  readonly #scratch: string[] = [];
  readonly #files: PrivateFile[] = [];

  constructor(workspace: Shared, caller: Request) {
    this.workspace = workspace;
    this.caller = caller;
    this.leases = new Leases(workspace.leaseRegistry);
  }

  /** Runs `work`, then checks that the cache entries it read were intact, and releases everything. Call it once. */
  async run<T>(work: (job: this) => Promise<T>): Promise<T> {
    const { signal } = this.caller;
    signal?.throwIfAborted();
    // One signal may be shared by the renderings of a thousand apps, so lift Node's listener limit.
    if (signal) setMaxListeners(0, signal);
    const heartbeat = setInterval(
      () => [...this.leases.entries(), ...this.#scratch].forEach(touch),
      IN_USE_MS / 6,
    );
    try {
      return await work(this).finally(() => this.leases.confirm());
    } catch (error) {
      if (error instanceof DamagedCacheError && error.entry) await this.evict(error.entry);
      throw error;
    } finally {
      this.leases.release();
      clearInterval(heartbeat);
      for (const file of this.#files) file.close();
      await Promise.all(this.#scratch.map(remove));
    }
  }

  get options(): Shared['options'] {
    return this.workspace.options;
  }

  scratch(): string {
    const path = makeScratch(this.workspace.cache);
    this.#scratch.push(path);
    return path;
  }

  privateFile(content: string): string {
    const file = openPrivateFile(content);
    this.#files.push(file);
    return file.path;
  }

  /**
   * Runs `work` once for all concurrent callers with the same key. It gets a job of its own, because it must outlive
   * this one if another caller is still waiting. `key` must include everything that the result depends on.
   */
  share<T>(
    key: unknown,
    options: Omit<SingleFlightOptions, 'signal'>,
    work: (job: this, wanted: readonly string[]) => Promise<T>,
  ): Promise<T> {
    const SameKind = this.constructor as new (workspace: Shared, caller: Request) => this;
    return this.workspace.share(digestOf(key), { ...options, signal: this.caller.signal }, (signal, wanted) =>
      new SameKind(this.workspace, { ...this.caller, signal }).run((job) => work(job, wanted)),
    );
  }

  /**
   * Leases a cache entry and returns its folder. If the entry is missing, `build` fills `dir` and returns its size, or
   * undefined for an entry that will keep growing.
   */
  async entry(
    key: unknown,
    build: (dir: string, job: this) => Promise<number | Built | undefined>,
  ): Promise<string> {
    const { cache } = this.workspace;
    const entry = this.entryPath(key);
    this.leases.add(entry);
    if (readStamp(entry) === undefined) {
      await this.share(entry, {}, async (job) => {
        const dir = job.scratch();
        const built = await build(dir, job);
        // Check the entries that `build` read, so that a result made from a damaged one is never published.
        for (const each of [this, job]) each.leases.confirm();
        const { id, snapshot } = await publish(
          cache,
          dir,
          entry,
          typeof built === 'object' ? built : { bytes: built },
        );
        this.workspace.leaseRegistry.remember(id, snapshot);
        this.workspace.sweepIfDue();
      });
    }
    touch(entry);
    this.leases.add(entry, readStamp(entry)?.id ?? '');
    return entry;
  }

  entryPath(key: unknown): string {
    return join(this.workspace.cache.entries, digestOf(key));
  }

  /** Removes an entry from the cache. Other jobs that are using it fail their final check and are retried. */
  async evict(entry: string): Promise<void> {
    this.leases.drop(entry);
    await discard(this.workspace.cache, entry);
  }

  /**
   * Runs a CPU-bound program, such as Helm, when the scheduler has a free slot. Not for programs that use the network.
   */
  compute(
    program: string,
    args: readonly string[],
    options: RunOptions & { readonly repeatable?: boolean } = {},
  ): Promise<ProgramResult> {
    const { cwd, subject, repeatable = true } = options;
    const { signal } = this.caller;
    return untilAborted(
      this.workspace.scheduler({
        key: `${subject ?? program} ${cwd}`,
        repeatable,
        signal,
        run: (own, onStart) => run(program, args, { ...options, signal: own, onStart }),
      }),
      signal,
    );
  }
}

/** Everything that decides how a repository is reached. Callers may share a request only if this is equal. */
export function connectionOf({ caller }: Job, repository: Repository): unknown {
  return [repository, caller.access.knownHosts, caller.access.certificates];
}
