import type { ServiceType } from './formats.ts';
import type { Receiver } from './message.ts';
import { receiverId } from './ledger.ts';

interface Rate {
  /** One message in this time, after `burst` more at once. */
  readonly gapMs: number;
  readonly burst: number;
  /** The limit is for all recipients of the service together. */
  readonly isShared?: boolean;
}

const RATES: Readonly<Record<ServiceType, Rate>> = {
  webhook: { gapMs: 0, burst: 0 },
  email: { gapMs: 0, burst: 0 },
  // One message a second in a channel.
  slack: { gapMs: 1000, burst: 0 },
  // GitHub asks for a second between writes, and a message makes several.
  github: { gapMs: 3000, burst: 4, isShared: true },
  // The Flow bot posts 25 cards in five minutes. A workflow answers 202 before that, so any more would be lost unseen.
  'teams-workflows': { gapMs: 20_000, burst: 9, isShared: true },
};

/** A step sleeps through a wait up to this long. A longer one is left to the workflow's timer. */
const SHORT_WAIT_MS = 5000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;
/** Sends under way in one worker. This is all that a server that hangs can tie up. */
const MOST_SENDING = { receiver: 16, service: 48 };
/** The apps that wait for one receiver come back this far apart, so that a thousand of them do not crowd out syncs. */
const RETURN_GAP_MS = 250;
const LONGEST_SPREAD_MS = 300_000;

/** The numbers that a worker's limiters share, by name. */
export interface LimiterState {
  get(name: string): number | undefined;
  set(name: string, value: number): unknown;
}

export interface Limiter {
  /** With a turn, send after `waitMs` and then call `release`. Without one, ask again after `waitMs`. */
  ask(nowMs: number): { readonly waitMs: number; readonly hasTurn: boolean };
  release(): void;
  /** Honours the receiver's `Retry-After`, for all apps. */
  pause(nowMs: number, forMs: number): void;
  /** Takes the next place among the apps that wait for this receiver, and returns the time until that is due. */
  queueUp(nowMs: number): number;
}

/** Limits the rate and the concurrency of what all apps send to one receiver. */
export function limiterOf(state: LimiterState, type: ServiceType, receiver: Receiver): Limiter {
  const { gapMs, burst, isShared } = RATES[type];
  const line = isShared ? receiver.service : receiverId(receiver);
  // Two times: when the whole burst is allowed again, and when the last waiting app comes back.
  const [restedAt, lastReturnAt] = [`rested/${line}`, `return/${line}`];
  const sending = [
    [`sending to/${receiverId(receiver)}`, MOST_SENDING.receiver],
    [`sending by/${receiver.service}`, MOST_SENDING.service],
  ] as const;
  const read = (name: string): number => state.get(name) ?? 0;
  const countSending = (by: number): void => sending.forEach(([name]) => state.set(name, read(name) + by));

  function queueUp(nowMs: number): number {
    const spreadMs = Math.max(read(lastReturnAt) - nowMs, 0) + Math.max(gapMs, RETURN_GAP_MS);
    if (spreadMs > LONGEST_SPREAD_MS) return (LONGEST_SPREAD_MS * (1 + Math.random())) / 2;
    state.set(lastReturnAt, nowMs + spreadMs);
    return spreadMs;
  }

  return {
    queueUp,
    ask(nowMs) {
      const restedAtMs = Math.max(read(restedAt), nowMs);
      const waitMs = Math.max(restedAtMs - burst * gapMs - nowMs, 0);
      if (waitMs > SHORT_WAIT_MS) return { waitMs: waitMs - gapMs + queueUp(nowMs), hasTurn: false };
      if (sending.some(([name, most]) => read(name) >= most))
        return { waitMs: Math.max(queueUp(nowMs), SHORT_WAIT_MS), hasTurn: false };
      state.set(restedAt, restedAtMs + gapMs);
      countSending(1);
      return { waitMs, hasTurn: true };
    },
    release: () => countSending(-1),
    pause: (nowMs, forMs) =>
      void state.set(restedAt, nowMs + Math.min(forMs, LONGEST_RETRY_AFTER_MS) + burst * gapMs),
  };
}
