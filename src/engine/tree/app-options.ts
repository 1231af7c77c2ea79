import type { Project } from '../../model/project.ts';
import type { StepContext } from '../context.ts';
import { isExcluded } from '../destination/rules/exclusions.ts';
import { liveHealth } from '../health/live.ts';
import type { AppDestination } from '../destination/open.ts';
import { keyRefusal } from '../project/policy.ts';
import type { TreeOptions } from './read.ts';
import { directSource, type TreeSource } from './source.ts';

/** A tree source that uses the controller's health rules, including scripts. */
export function appSource(context: StepContext, dest: AppDestination): TreeSource {
  return directSource(dest.client, {
    healthOf: (object) => liveHealth(context, dest, object),
    shownLabels: dest.settings.shownLabels.resources,
  });
}

/** Limits a tree to what the project allows. Argo CD's server lets users read and delete whatever a tree lists. */
export function appTreeOptions(
  { settings, cluster }: AppDestination,
  project: Project,
  source: TreeSource,
): Required<TreeOptions> {
  return {
    source,
    everyKind: true,
    excludes: (kind) => isExcluded(settings, kind, cluster.server),
    permits: (key) =>
      !isExcluded(settings, key, cluster.server) && keyRefusal(project, cluster, key) === undefined,
  };
}
