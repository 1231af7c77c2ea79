import { setImmediate } from 'node:timers/promises';
import { untilAborted } from './until-aborted.ts';

/** How long a new round waits for the one before it, which may hang on a server that has since recovered. */
const PATIENCE_MS = 2000;

interface Round {
  readonly controller: AbortController;
  readonly result: Promise<unknown>;
  readonly wanted: Set<string>;
  started: boolean;
  callers: number;
}

export interface SingleFlightOptions {
  /** Joins only work that has not started, so that the answer is never older than the call. */
  readonly fresh?: boolean;
  /** What this caller needs of the work, which gets the wanted of all who joined before it started. */
  readonly wants?: string;
  readonly signal?: AbortSignal;
}

export type SingleFlight = <T>(
  key: string,
  options: SingleFlightOptions,
  work: (signal: AbortSignal, wanted: readonly string[]) => Promise<T>,
) => Promise<T>;

/** Lets concurrent callers with one key share one piece of work. It is aborted when its last caller leaves. */
export function createSingleFlight(): SingleFlight {
  const rounds = new Map<string, Round>();

  const begin = (key: string, fresh: boolean, work: Parameters<SingleFlight>[2]): Round => {
    const [controller, wanted, before] = [new AbortController(), new Set<string>(), rounds.get(key)];
    const perform = async (): Promise<unknown> => {
      await (fresh ? turnAfter(before) : undefined);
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

async function turnAfter(before: Round | undefined): Promise<void> {
  if (before) await untilAborted(before.result, AbortSignal.timeout(PATIENCE_MS)).catch(() => undefined);
  await setImmediate();
}
