import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { upTo } from '../../cache/memory-limit.ts';
import type { Told } from '../../engine/events/rules/entries.ts';
import { compareText } from '../../formats/compare-text.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Logger } from '../../messages/logger.ts';

const LONGEST_PAUSE_MS = 30_000;
/** Events in memory for one app or set. Any more stay in the object's annotation until there is room. */
const MOST_WAITING = 500;

/** Passes events to one consumer, in order for each app or set, and retries until the consumer takes them. */
export interface Relay {
  /** Resolves with undefined once the consumer has taken them, or with the error of its first failure. */
  add(told: readonly Told[]): Promise<unknown>;
  hasTaken(id: string): boolean;
}

/** The queue of one app or set. */
interface Line {
  readonly waiting: Map<string, Told>;
  readonly listeners: ((error: unknown) => void)[];
  /** The error of the last try. Set only during the pause that follows it. */
  error?: unknown;
}

export function createRelay(
  consumer: string,
  consume: (told: readonly Told[]) => Promise<unknown>,
  { logger, signal }: { readonly logger: Logger; readonly signal: AbortSignal },
): Relay {
  const taken = new LRUCache<string, true>(upTo(200_000));
  const lines = new Map<string, Line>();
  let complainedAt = -Infinity;

  async function drain(uid: string): Promise<void> {
    for (
      let line = lines.get(uid), failures = 0;
      line?.listeners.length || line?.waiting.size;
      line = lines.get(uid)
    ) {
      const told = [...line.waiting.values()].toSorted((a, b) => compareText(a.event.time, b.event.time));
      const listeners = line.listeners.splice(0);
      const error = await (told.length > 0 ? consume(told) : Promise.resolve()).then(
        () => undefined,
        (cause: unknown) => cause,
      );
      for (const { event } of error ? [] : told) {
        taken.set(event.id, true);
        line.waiting.delete(event.id);
      }
      for (const listener of listeners) listener(error);
      failures = error ? failures + 1 : 0;
      if (signal.aborted) return;
      if (!error) continue;
      if (performance.now() - complainedAt > LONGEST_PAUSE_MS) {
        complainedAt = performance.now();
        logger.warn({ error: messageOf(error) }, `cannot hand events on to ${consumer}; trying again`);
      }
      line.error = error;
      await sleep(Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS), undefined, { ref: false });
      line.error = undefined;
    }
    lines.delete(uid);
  }

  return {
    hasTaken: (id) => taken.has(id),
    add(all) {
      const told = all.filter(({ event }) => !taken.has(event.id));
      const uid = told[0]?.subject.metadata.uid;
      if (uid === undefined) return Promise.resolve();
      const isRunning = lines.has(uid);
      const line: Line = lines.get(uid) ?? { waiting: new Map(), listeners: [] };
      lines.set(uid, line);
      for (const each of told)
        if (!line.waiting.has(each.event.id) && line.waiting.size < MOST_WAITING)
          line.waiting.set(each.event.id, each);
      if (line.error) return Promise.resolve(line.error);
      const settled = new Promise((resolve) => line.listeners.push(resolve));
      if (!isRunning) void drain(uid);
      return settled;
    },
  };
}
