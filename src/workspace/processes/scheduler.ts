import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { type SetPaused, ProgramTimeoutError } from '../../programs/run.ts';
import type { TimeSlicer } from './time-slicer.ts';

export interface Computation<T> {
  /** Identifies the computation, so that one that timed out goes straight to the slow pool next time. */
  readonly key: string;
  /** False if the program must not be killed and restarted. */
  readonly repeatable: boolean;
  readonly signal: AbortSignal | undefined;
  readonly run: (signal: AbortSignal, onStart: (setPaused: SetPaused) => void) => Promise<T>;
}

export type Scheduler = <T>(computation: Computation<T>) => Promise<T>;

/**
 * Runs programs in two pools of `most` slots, so that charts that never finish cannot starve the quick ones.
 *
 * A program starts in the quick pool, and moves to the slow pool after `quickMs`. If that pool is full, the program is
 * killed, and restarted when a slot is free. Slow programs are time-sliced, which leaves CPU for everything else.
 */
export function createScheduler(most: number, quickMs: number, timeSlice: TimeSlicer): Scheduler {
  const [quick, slow] = [pLimit(most), pLimit(most)];
  const timedOut = new LRUCache<string, true>({ max: 1000 });

  function start<T>(
    { run }: Computation<T>,
    signal: AbortSignal,
  ): { running: Promise<T>; asSlow: () => Promise<T> } {
    let setPaused: SetPaused | undefined;
    const running = run(signal, (own) => (setPaused = own));
    return { running, asSlow: () => timeSlice((paused) => setPaused?.(paused), running) };
  }

  /** Resolves, freeing the quick slot, once the program has ended or become slow. `rest` is its eventual result. */
  async function begin<T>(computation: Computation<T>, signal: AbortSignal): Promise<{ rest: Promise<T> }> {
    const ending = new AbortController();
    const { running, asSlow } = start(computation, AbortSignal.any([signal, ending.signal]));
    const isSlow = await new Promise<boolean>((resolve) => {
      const timer = computation.repeatable ? setTimeout(resolve, quickMs, true) : undefined;
      const ended = (): void => (clearTimeout(timer), resolve(false));
      running.then(ended, ended);
    });
    if (!isSlow) return { rest: running };
    if (slow.activeCount + slow.pendingCount < most) return { rest: slow(asSlow) };
    ending.abort();
    return { rest: slow(() => start(computation, signal).asSlow()) };
  }

  return async (computation) => {
    const { key, signal = new AbortController().signal } = computation;
    try {
      const result = await (timedOut.has(key)
        ? slow(() => start(computation, signal).asSlow())
        : (await quick(() => begin(computation, signal))).rest);
      timedOut.delete(key);
      return result;
    } catch (error) {
      if (error instanceof ProgramTimeoutError) timedOut.set(key, true);
      throw error;
    }
  };
}
