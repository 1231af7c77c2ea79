import { projectNameOf } from '../../model/names.ts';
import { unfinishedOf } from '../../engine/refresh/rules/app-events.ts';
import { nextWindowChange } from '../../engine/project/rules/sync-windows.ts';
import type { Project } from '../../model/project.ts';
import { ConditionType } from '../../state/conditions.ts';
import type { AppListener } from './applications.ts';
import { type Fleet, nameOfApp } from './fleet.ts';

const FIRST_PAUSE_MS = { error: 2000, work: 30_000 } as const;
const LONGEST_PAUSE_MS = 120_000;
/** This many checks on unfinished work go out at once, and then one a tick. In a backlog, that work is only waiting. */
const CHECK_BURST = 50;

interface Reminder {
  readonly kind: keyof typeof FIRST_PAUSE_MS;
  readonly pauseMs: number;
  readonly dueAt: number;
}

/** Wakes for which no event comes. */
export interface Reminders {
  readonly onApp: AppListener;
  /** Call it twice a second. */
  tick(): void;
}

/** Tries failed comparisons again, finds work whose workflow was lost, and marks the edges of sync windows. */
export function createReminders(fleet: Fleet, projects: ReadonlyMap<string, Project>): Reminders {
  const reminders = new Map<string, Reminder>();
  const windowEdges = new WeakMap<Project, number>();
  let checksLeft = CHECK_BURST;

  function remindApps(now: number): void {
    checksLeft = Math.min(checksLeft + 1, CHECK_BURST);
    for (const [name, { kind, pauseMs, dueAt }] of reminders) {
      const app = fleet.known.apps.get(name);
      if (dueAt > now || app === undefined || (kind === 'work' && checksLeft === 0)) continue;
      if (kind === 'work') checksLeft--;
      const next = Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
      // It goes to the back, so that each app gets its turn.
      reminders.delete(name);
      reminders.set(name, { kind, pauseMs: next, dueAt: now + next });
      const reason = kind === 'error' ? 'another try after an error' : 'a check on unfinished work';
      fleet.refresh(app, { reason, checkLive: kind === 'error' || undefined });
    }
  }

  function remindProjects(now: number): void {
    for (const [name, project] of projects) {
      const edge = windowEdges.get(project);
      if (edge !== undefined && edge > now) continue;
      windowEdges.set(project, nextWindowChange(project, now) ?? Infinity);
      if (edge === undefined) continue;
      const isGlobal = fleet.known.settings.globalProjects.some(({ projectName }) => projectName === name);
      for (const app of fleet.apps()) {
        const { sync, conditions } = app.status ?? {};
        const isHeld = conditions?.some(({ type }) => type === ConditionType.syncWindow) === true;
        const waits = isHeld || sync?.status !== 'Synced' || reminders.has(nameOfApp(app));
        if (waits && (isGlobal || projectNameOf(app.spec) === name))
          fleet.wake(app, { reason: `a sync window of project ${name} opened or closed`, checkSource: true });
      }
    }
  }

  return {
    onApp(before, after) {
      const kind = after && unfinishedOf(after);
      if (after === undefined || kind === undefined) {
        const app = after ?? before;
        if (app) reminders.delete(nameOfApp(app));
      } else if (reminders.get(nameOfApp(after))?.kind !== kind) {
        const pauseMs = FIRST_PAUSE_MS[kind];
        reminders.set(nameOfApp(after), { kind, pauseMs, dueAt: Date.now() + pauseMs });
      }
    },
    tick() {
      remindApps(Date.now());
      remindProjects(Date.now());
    },
  };
}
