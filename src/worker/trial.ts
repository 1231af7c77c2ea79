import { hasNoSourceType, pluginSidecars, usesPlugin } from '../argocd/plugin-sidecars.ts';
import type { Trial } from '../argocd/trial-request.ts';
import { listWorkloads } from '../argocd/workloads.ts';
import type { StepContext } from '../engine/context.ts';
import { eachOf } from '../engine/destination/live.ts';
import { skipsReconciling } from '../engine/refresh/rules/app-events.ts';
import { clusterInfoOf } from '../kube/cluster-secret.ts';
import { Kind } from '../kube/kinds.ts';
import { messageOf } from '../messages/errors.ts';
import type { Application } from '../model/application.ts';
import type { ClusterInfo } from '../model/cluster.ts';
import { sourcesOf } from '../model/target.ts';
import { asApplication } from '../state/applications.ts';
import { ConditionType, publicMessage, someOf } from '../state/conditions.ts';
import { compareAsRecorded, listServed } from './observe.ts';
import type { WorkerOptions } from './options.ts';

const MOST_PROBLEMS = 200;

function failsUnderArgoCd({ status }: Application): boolean {
  return status?.sync?.status === 'Unknown';
}

/**
 * Picks enough apps to cover each cluster, each repository with each project's credentials, and every plugin.
 */
function sampleOf(apps: readonly Application[]): Application[] {
  const seen = new Set<string>();
  return apps.filter((app) => {
    const { destination, project } = app.spec;
    const uses = [
      destination.server || destination.name || '',
      ...sourcesOf(app.spec).map(({ repoURL }) => `${project} ${repoURL}`),
    ];
    const isNeeded = usesPlugin(app) || uses.some((use) => !seen.has(use));
    for (const use of uses) seen.add(use);
    return isNeeded;
  });
}

async function tryApp(context: StepContext, app: Application): Promise<void> {
  const { found } = await compareAsRecorded(context, app);
  const problem = found.problems.find(({ type }) => type === ConditionType.comparison);
  if (problem) throw new Error(problem.message);
}

/**
 * Tries this worker's access to clusters, repositories and plugins, without writing anything. Apps and
 * clusters that also fail under Argo CD are skipped.
 */
export async function tryOut(context: StepContext, options: WorkerOptions): Promise<Trial> {
  const served = (await listServed(context, Kind.application, options.applicationNamespaces)).map(
    asApplication,
  );
  const all = served.filter((app) => !skipsReconciling(app));
  const apps = sampleOf(all.filter((app) => !failsUnderArgoCd(app)));
  const isDown = ({ name, server }: ClusterInfo): boolean => {
    const there = all.filter(
      ({ spec: { destination } }) => destination.server === server || destination.name === name,
    );
    return there.length > 0 && there.every(failsUnderArgoCd);
  };
  const clusters = (await context.configuration.clusterSecrets.fresh())
    .map(clusterInfoOf)
    .filter((cluster) => !cluster.skipReconcile && !isDown(cluster));
  const problems: Trial['problems'] = [];
  const attempt = (kind: string, name: string, work: () => Promise<unknown>): Promise<unknown> =>
    work().catch((error: unknown) =>
      problems.push({ name, message: `${kind} ${name}: ${publicMessage(messageOf(error))}` }),
    );
  await Promise.all([
    eachOf(clusters, (cluster) =>
      attempt('cluster', cluster.name || cluster.server, async () =>
        (await context.clusters.clientFor(cluster)).request('GET', '/api'),
      ),
    ),
    eachOf(apps, (app) => attempt('app', app.metadata.name, () => tryApp(context, app))),
  ]);
  const untyped = all.filter(hasNoSourceType).map(({ metadata }) => metadata.name);
  if (untyped.length > 0 && options.pluginDir === undefined)
    for (const { name, description } of pluginSidecars(await listWorkloads(context.home, context.namespace)))
      problems.push({
        name,
        message: `${description}, and it may render ${someOf(untyped)}: set --plugin-dir`,
      });
  return { apps: apps.length, clusters: clusters.length, problems: problems.slice(0, MOST_PROBLEMS) };
}
