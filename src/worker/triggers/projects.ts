import { appsUsing, awaitsRelease } from '../../engine/project/rules/deletion.ts';
import type { Project } from '../../model/project.ts';
import type { Fleet } from './fleet.ts';
import type { SummaryListener } from './summary.ts';
import type { Waker } from './waker.ts';

export interface ProjectTriggers {
  readonly onProject: (project: Project) => void;
  readonly onSummary: SummaryListener;
  wakeAll(): void;
}

/**
 * Wakes `finalizeProject` when a project is deleted, and again when its last Application is gone. Only shard
 * 0 does this.
 */
export function projectTriggers(
  fleet: Fleet,
  projects: ReadonlyMap<string, Project>,
  waker: Waker,
  shard: number,
): ProjectTriggers {
  function onProject(project: Project): void {
    const { namespace = '', name } = project.metadata;
    if (shard === 0 && awaitsRelease(project))
      waker.wake('project', { namespace, name }, { reason: 'the project is being deleted' });
  }

  return {
    onProject,
    onSummary(before, after) {
      if (before === undefined || before.spec.project === after?.spec.project) return;
      for (const project of [...projects.values()].filter(awaitsRelease))
        if (appsUsing(project, fleet.known.summaries.values()).length === 0) onProject(project);
    },
    wakeAll: () => projects.forEach(onProject),
  };
}
