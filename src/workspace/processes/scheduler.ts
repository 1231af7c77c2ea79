import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { type Hold, ProgramTimeoutError } from '../../programs/run.ts';
import type { TimeSlicer } from './time-slicer.ts';

export interface Computation<T> {
  /** Tells it from others, so that one that timed out is known when it comes again. */
  readonly key: string;
  /** False if it must not be ended and begun again. */
  readonly repeatable: boolean;
  readonly signal: AbortSignal | undefined;
  readonly run: (signal: AbortSignal, onStart: (hold: Hold) => void) => Promise<T>;
}

export type Scheduler = <T>(computation: Computation<T>) => Promise<T>;

/**
 * Runs `most` programs at once, and as many again that have taken longer than `quickMs`. A slow one that finds no
 * room among those is ended, and waits for some: charts that never end cannot keep the quick ones from running.
 * The slow ones take `turns`, which leaves processors for everything else.
 */
export function createScheduler(most: number, quickMs: number, turns: TimeSlicer): Scheduler {
  const [quick, slow] = [pLimit(most), pLimit(most)];
  const timedOut = new LRUCache<string, true>({ max: 1000 });

  function start<T>(
    { run }: Computation<T>,
    signal: AbortSignal,
  ): { running: Promise<T>; asSlow: () => Promise<T> } {
    let hold: Hold | undefined;
    const running = run(signal, (own) => (hold = own));
    return { running, asSlow: () => turns((held) => hold?.(held), running) };
  }

  /** Settles when the run has ended or is slow, with the rest of it. */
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
