import { hasNoSourceType, pluginSidecars, usesPlugin } from '../argocd/plugin-sidecars.ts';
import { setDifferences } from '../argocd/set-differences.ts';
import type { Trial } from '../argocd/trial-request.ts';
import { listWorkloads } from '../argocd/workloads.ts';
import type { StepContext } from '../engine/context.ts';
import { eachOf } from '../engine/destination/live.ts';
import { namesCluster } from '../engine/destination/rules/choose-cluster.ts';
import { skipsReconciling } from '../engine/refresh/rules/app-events.ts';
import { clusterInfoOf } from '../kube/cluster-secret.ts';
import { Kind } from '../kube/kinds.ts';
import { messageOf } from '../messages/errors.ts';
import type { Application } from '../model/application.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import type { ClusterInfo } from '../model/cluster.ts';
import type { ObjectMeta } from '../model/object.ts';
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

async function trySet(
  context: StepContext,
  set: ApplicationSet,
  apps: readonly Application[],
): Promise<void> {
  const { harmful } = await setDifferences(context, set, apps);
  if (harmful.length > 0) throw new Error(someOf(harmful));
}

function isOn({ spec }: Application, cluster: ClusterInfo): boolean {
  return namesCluster(spec.destination, cluster);
}

/**
 * Finds what Argo CD can do and this worker cannot. It writes nothing. It leaves out what fails under Argo CD too, and
 * what `ignore` names. Apps are sampled after that, so that another app proves the repository of an ignored one.
 */
export async function tryOut(
  context: StepContext,
  options: WorkerOptions,
  ignore: readonly string[],
): Promise<Trial> {
  const isIgnored = (...names: readonly string[]): boolean => names.some((name) => ignore.includes(name));
  const counts = ({ metadata: { namespace, name } }: { readonly metadata: ObjectMeta }): boolean =>
    !isIgnored(name, `${namespace}/${name}`);
  const served = (await listServed(context, Kind.application, options.applicationNamespaces)).map(
    asApplication,
  );
  const allSets = await listServed(context, Kind.applicationSet, options.applicationNamespaces);
  const sets = (allSets as unknown as ApplicationSet[]).filter(counts);
  const registered = (await context.configuration.clusterSecrets.fresh()).map(clusterInfoOf);
  const leftOut = registered.filter(
    (cluster) => cluster.skipReconcile || isIgnored(cluster.name, cluster.server),
  );
  const wanted = served.filter(
    (app) => counts(app) && !skipsReconciling(app) && !leftOut.some((cluster) => isOn(app, cluster)),
  );
  const apps = sampleOf(wanted.filter((app) => !failsUnderArgoCd(app)));
  const isDown = (cluster: ClusterInfo): boolean => {
    const there = served.filter((app) => isOn(app, cluster));
    return there.length > 0 && there.every(failsUnderArgoCd);
  };
  const clusters = registered.filter((cluster) => !leftOut.includes(cluster) && !isDown(cluster));

  const problems: string[] = [];
  const attempt = (subject: string, work: Promise<unknown>): Promise<unknown> =>
    work.catch((error: unknown) => problems.push(`${subject}: ${publicMessage(messageOf(error))}`));
  const reach = async (cluster: ClusterInfo): Promise<unknown> =>
    (await context.clusters.clientFor(cluster)).request('GET', '/api');
  await Promise.all([
    eachOf(clusters, (cluster) => attempt(`cluster ${cluster.name || cluster.server}`, reach(cluster))),
    eachOf(apps, (app) => attempt(`app ${app.metadata.name}`, tryApp(context, app))),
    eachOf(sets, (set) => attempt(`set ${set.metadata.name}`, trySet(context, set, served))),
  ]);
  const untyped = wanted.filter(hasNoSourceType).map(({ metadata }) => metadata.name);
  if (untyped.length > 0 && options.pluginDir === undefined)
    for (const { name, description } of pluginSidecars(await listWorkloads(context.home, context.namespace)))
      if (!isIgnored(name))
        problems.push(`${description}, and it may render ${someOf(untyped)}: set --plugin-dir`);
  return {
    apps: apps.length,
    sets: sets.length,
    clusters: clusters.length,
    problems: problems.slice(0, MOST_PROBLEMS),
  };
}
