import { attentionOf, overdueAtMs } from '../../engine/refresh/rules/attention.ts';
import type { Application } from '../../model/application.ts';
import { appRefOf } from '../../state/applications.ts';
import type { AppListener } from './applications.ts';
import { type Fleet, nameOfApp } from './fleet.ts';
import type { Waker } from './waker.ts';

export interface AttentionTriggers {
  readonly onApp: AppListener;
  /** Call it twice a second. */
  tick(): void;
  wakeAll(): void;
}

/** Wakes an app's flag when what is wrong with it changes. An app that is well has none, and gets no wake. */
export function attentionTriggers(fleet: Fleet, waker: Waker): AttentionTriggers {
  const flagged = new Map<string, string>();
  const overdue = new Map<string, number>();

  function review(app: Application, isGone = false): void {
    const name = nameOfApp(app);
    const problem = isGone ? undefined : attentionOf(app, Date.now());
    const reason = problem && `${problem.type}: ${problem.message}`;
    const dueAtMs = isGone || problem ? undefined : overdueAtMs(app);
    if (dueAtMs === undefined) overdue.delete(name);
    else overdue.set(name, dueAtMs);
    if (reason === flagged.get(name)) return;
    if (reason === undefined) flagged.delete(name);
    else flagged.set(name, reason);
    waker.wake('flag', appRefOf(app), { reason: reason?.slice(0, 180) ?? 'it is well again' });
  }

  function reviewNamed(name: string): void {
    const app = fleet.known.apps.get(name);
    if (app) review(app);
  }

  return {
    onApp(before, after) {
      const app = after ?? before;
      if (app) review(app, after === undefined);
    },
    tick() {
      for (const [name, dueAtMs] of overdue) if (dueAtMs <= Date.now()) reviewNamed(name);
    },
    wakeAll() {
      const names = [...flagged.keys()];
      flagged.clear();
      names.forEach(reviewNamed);
    },
  };
}
