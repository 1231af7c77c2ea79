import { attentionOf, overdueAtMs } from '../../engine/refresh/rules/attention.ts';
import type { Application } from '../../model/application.ts';
import { appRefOf } from '../../state/applications.ts';
import type { AppListener } from './applications.ts';
import type { Fleet } from './fleet.ts';
import type { Waker } from './waker.ts';

export interface AttentionTriggers {
  readonly onApp: AppListener;
  /** Flags the apps that have become overdue since the last call. Call it twice a second. */
  tick(): void;
  wakeAll(): void;
}

function problemOf(app: Application | undefined, nowMs: number): string | undefined {
  const problem = app && attentionOf(app, nowMs);
  return problem && `${problem.type}: ${problem.message}`;
}

/**
 * Wakes `flagApplication` when an app's problem appears, changes or ends. Apps without a problem cause no
 * wake.
 */
export function attentionTriggers(fleet: Fleet, waker: Waker): AttentionTriggers {
  let tickedAtMs = Date.now();

  const onApp: AppListener = (before, after) => {
    const nowMs = Date.now();
    const [app, reason] = [after ?? before, problemOf(after, nowMs)];
    if (app && reason !== problemOf(before, nowMs))
      waker.wake('flag', appRefOf(app), { reason: reason?.slice(0, 180) ?? 'the problem is resolved' });
  };

  return {
    onApp,
    tick() {
      const sinceMs = tickedAtMs;
      tickedAtMs = Date.now();
      for (const app of fleet.known.apps.values()) {
        const dueAtMs = overdueAtMs(app) ?? Infinity;
        if (dueAtMs > sinceMs && dueAtMs <= tickedAtMs) onApp(undefined, app);
      }
    },
    wakeAll: () => fleet.apps().forEach((app) => onApp(undefined, app)),
  };
}
