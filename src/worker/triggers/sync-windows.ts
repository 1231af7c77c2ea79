import { nextWindowChange } from '../../engine/project/rules/sync-windows.ts';
import { hasCondition, isUnfinished } from '../../engine/refresh/rules/app-events.ts';
import type { Application } from '../../model/application.ts';
import { projectNameOf } from '../../model/names.ts';
import type { Project } from '../../model/project.ts';
import { ConditionType } from '../../state/conditions.ts';
import type { Fleet } from './fleet.ts';

function mayWaitForWindow(app: Application): boolean {
  return (
    hasCondition(app, ConditionType.syncWindow) || app.status?.sync?.status !== 'Synced' || isUnfinished(app)
  );
}

/**
 * Returns a function to call on each tick. It wakes a project's waiting apps when a sync window opens or
 * closes.
 */
export function syncWindowTriggers(fleet: Fleet, projects: ReadonlyMap<string, Project>): () => void {
  const nextChanges = new WeakMap<Project, number>();
  return () => {
    const now = Date.now();
    for (const [name, project] of projects) {
      const changeAt = nextChanges.get(project);
      if (changeAt !== undefined && changeAt > now) continue;
      nextChanges.set(project, nextWindowChange(project, now) ?? Infinity);
      if (changeAt === undefined) continue;
      const isGlobal = fleet.known.settings.globalProjects.some(({ projectName }) => projectName === name);
      for (const app of fleet.apps())
        if ((isGlobal || projectNameOf(app.spec) === name) && mayWaitForWindow(app))
          fleet.wake(app, { reason: `a sync window of project ${name} opened or closed`, checkSource: true });
    }
  };
}
