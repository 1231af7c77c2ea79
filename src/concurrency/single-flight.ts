import { setImmediate } from 'node:timers/promises';
import { untilAborted } from './until-aborted.ts';

/** How long a `fresh` round waits for the previous one, which may be stuck on a server that has since recovered. */
const PREVIOUS_ROUND_WAIT_MS = 2000;

/** One run of the work, and the callers that wait for it. */
interface Round {
  readonly controller: AbortController;
  readonly result: Promise<unknown>;
  readonly wanted: Set<string>;
  started: boolean;
  callers: number;
}

export interface SingleFlightOptions {
  /** Only join work that has not started yet, so that the result is never older than this call. */
  readonly fresh?: boolean;
  /**
   * An item that this caller needs, such as a commit ID. The work gets the items of all who joined before it started.
   */
  readonly wants?: string;
  readonly signal?: AbortSignal;
}

export type SingleFlight = <T>(
  key: string,
  options: SingleFlightOptions,
  work: (signal: AbortSignal, wanted: readonly string[]) => Promise<T>,
) => Promise<T>;

/**
 * Lets concurrent callers with the same key share one run of the work. The run is aborted once all of them have
 * aborted.
 */
export function createSingleFlight(): SingleFlight {
  const rounds = new Map<string, Round>();

  const begin = (key: string, fresh: boolean, work: Parameters<SingleFlight>[2]): Round => {
    const [controller, wanted, before] = [new AbortController(), new Set<string>(), rounds.get(key)];
    const perform = async (): Promise<unknown> => {
      await (fresh ? waitForPrevious(before) : undefined);
      round.started = true;
      try {
        controller.signal.throwIfAborted();
        return await work(controller.signal, [...wanted]);
      } finally {
        if (rounds.get(key) === round) rounds.delete(key);
      }
    };
    const round: Round = { controller, wanted, started: false, callers: 0, result: perform() };
    rounds.set(key, round);
    return round;
  };

  return async <T>(
    key: string,
    options: SingleFlightOptions,
    work: Parameters<SingleFlight>[2],
  ): Promise<T> => {
    const { fresh = false, wants, signal } = options;
    signal?.throwIfAborted();
    const current = rounds.get(key);
    const joinable = current && !current.controller.signal.aborted && !(fresh && current.started);
    const round = joinable ? current : begin(key, fresh, work);
    if (wants !== undefined) round.wanted.add(wants);
    round.callers += 1;
    try {
      return (await untilAborted(round.result, signal)) as T;
    } finally {
      round.callers -= 1;
      if (round.callers === 0 && signal?.aborted) round.controller.abort();
    }
  };
}

async function waitForPrevious(before: Round | undefined): Promise<void> {
  if (before)
    await untilAborted(before.result, AbortSignal.timeout(PREVIOUS_ROUND_WAIT_MS)).catch(() => undefined);
  // Lets callers from the same tick join this round.
  await setImmediate();
}
