import { isUnfinished } from '../../engine/refresh/rules/app-events.ts';
import type { Application } from '../../model/application.ts';
import type { Fleet } from './fleet.ts';

export const SWEEP_MS = 20_000;
/** An app that stays unfinished is woken again every sixth round, which is every two minutes. */
export const ROUNDS_BETWEEN_WAKES = 6;
/**
 * The limit per round. During a backlog, unfinished work is only queued, and more wakes would slow it down.
 */
export const MOST_WAKES = 50;

/**
 * Returns a function that runs one round of the sweep, which recovers from lost wakes. It wakes the apps
 * whose status shows unfinished work and has not changed since the previous round, longest waiting first.
 */
export function createSweep(fleet: Fleet): () => void {
  // Keyed by object identity: any change to an app produces a new object, which restarts its wait.
  const dueInRound = new WeakMap<Application, number>();
  let round = 0;
  return () => {
    round++;
    const unfinished = fleet.apps().filter(isUnfinished);
    for (const app of unfinished) if (!dueInRound.has(app)) dueInRound.set(app, round + 1);
    const dueAt = (app: Application): number => dueInRound.get(app) ?? 0;
    const due = unfinished.filter((app) => dueAt(app) <= round).toSorted((a, b) => dueAt(a) - dueAt(b));
    for (const app of due.slice(0, MOST_WAKES)) {
      dueInRound.set(app, round + ROUNDS_BETWEEN_WAKES);
      fleet.refresh(app, { reason: 'the sweep found unfinished work' });
    }
  };
}
