import { setTimeout as sleep } from 'node:timers/promises';
import { entryOf, type Told } from '../../engine/events/rules/entries.ts';
import { compareText } from '../../formats/compare-text.ts';
import { sharedRead } from '../../state/shared-read.ts';
import { KEPT_MS } from '../../state/trail/layout.ts';
import type { TrailAccess } from '../../state/trail/read.ts';
import { createTrailWriter } from '../../state/trail/write.ts';

/** The pause between two writes grows with the rate of events, so that a busy worker writes fewer and larger batches. */
const GAP_MS = { least: 150, perEvent: 50, most: 1000 };
/** While a deletion waits for its entry, the pause is only this long. */
const HURRIED_GAP_MS = 50;

/** Adds the events of all apps to the trail in shared writes. */
export interface TrailAppender {
  /** Returns the events that the trail did not have yet. */
  append(told: readonly Told[]): Promise<Told[]>;
  /** Shortens the pauses until `work` is done. */
  hurrying<Result>(work: () => Promise<Result>): Promise<Result>;
}

export function createTrailAppender(access: TrailAccess): TrailAppender {
  const write = createTrailWriter(access);
  const waiting: Told[] = [];
  let [restedAt, hurried] = [0, 0];
  const flush = sharedRead(async () => {
    while (restedAt > performance.now()) {
      await sleep(HURRIED_GAP_MS);
      if (hurried > 0) break;
    }
    const entries = waiting
      .splice(0)
      .map(entryOf)
      .filter(({ time }) => Date.parse(time) > Date.now() - KEPT_MS);
    if (entries.length === 0) return new Set<string>();
    const added = await write(
      entries.toSorted((a, b) => compareText(a.time, b.time)),
      Date.now(),
    );
    restedAt = performance.now() + Math.min(GAP_MS.least + GAP_MS.perEvent * entries.length, GAP_MS.most);
    return new Set(added.map(({ id }) => id));
  }, 0);
  let next: Promise<Set<string>> | undefined;

  return {
    async append(told) {
      // A write takes all that is waiting when it starts, so only the first caller after that schedules the next.
      if (waiting.length === 0) next = flush.fresh();
      waiting.push(...told);
      const added = await next;
      return told.filter(({ event }) => added?.has(event.id));
    },
    hurrying(work) {
      hurried++;
      return work().finally(() => hurried--);
    },
  };
}
