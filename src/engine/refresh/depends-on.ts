import { ConditionType, type Problem } from '../../state/conditions.ts';
import { dependenciesOf, findCycle, NOT_REFRESHED, whyNotReady } from './rules/dependencies.ts';
import type { Application } from '../../model/application.ts';
import { failureOf } from '../../model/failure.ts';
import { Annotation } from '../../model/names.ts';
import type { NamespacedName } from '../../model/object.ts';
import { sourcesOf } from '../../model/target.ts';
import type { StepContext } from '../context.ts';
import { revisionsNow } from '../source/revision.ts';
import { appRefOf, changeApp, findApp } from '../../state/applications.ts';

const MOST_APPS = 500;

type Graph = ReadonlyMap<string, Application | undefined>;

function nameOf({ namespace, name }: NamespacedName): string {
  return `${namespace}/${name}`;
}

async function readGraph(context: StepContext, app: Application): Promise<Graph> {
  const graph = new Map<string, Application | undefined>([[nameOf(appRefOf(app)), app]]);
  // Iterating a Map also visits entries that are added during the loop, so this is a breadth-first search.
  for (const known of graph.values()) {
    for (const next of known ? dependenciesOf(known) : []) {
      if (!graph.has(nameOf(next)) && graph.size < MOST_APPS)
        graph.set(nameOf(next), await findApp(context, next));
    }
  }
  return graph;
}

/**
 * Returns why a dependency is not ready. It queries the repository, because being Healthy at an older commit
 * is not enough, and requests a refresh of a dependency that is behind.
 */
async function whyNotAtTarget(context: StepContext, dependency: Application): Promise<string | undefined> {
  const early = whyNotReady(dependency);
  if (early !== undefined) return early;
  const revisions = await revisionsNow(context, dependency, sourcesOf(dependency.spec)).catch(failureOf);
  if ('kind' in revisions) return 'has a source that cannot be reached';
  const why = whyNotReady(dependency, revisions);
  if (why === NOT_REFRESHED) {
    await changeApp(context, dependency, ({ metadata }) => ({
      annotations: { [Annotation.refresh]: metadata.annotations?.[Annotation.refresh] ?? 'normal' },
    }));
  }
  return why;
}

/**
 * Returns why `tiphys.io/depends-on` blocks a sync. If `waits` is false, only a cycle or a missing app is
 * reported.
 */
export async function dependencyProblem(
  context: StepContext,
  app: Application,
  waits: boolean,
): Promise<Problem | undefined> {
  const names = dependenciesOf(app).map(nameOf);
  if (names.length === 0) return undefined;
  const graph = await readGraph(context, app);
  const short = (name: string): string => name.replace(`${app.metadata.namespace}/`, '');
  const cycle = findCycle(nameOf(appRefOf(app)), (name) => {
    const node = graph.get(name);
    return node ? dependenciesOf(node).map(nameOf) : [];
  });
  const error = (message: string): Problem => ({ type: ConditionType.dependency, message });
  if (cycle) return error(`${Annotation.dependsOn} has a cycle: ${cycle.map(short).join(' → ')}`);
  const missing = names.filter((name) => graph.get(name) === undefined);
  if (missing.length > 0)
    return error(
      `${Annotation.dependsOn} names an Application that does not exist: ${missing.map(short).join(', ')}`,
    );
  for (const name of waits ? names : []) {
    const dependency = graph.get(name);
    const why = dependency && (await whyNotAtTarget(context, dependency));
    if (why)
      return {
        type: ConditionType.waitingForDependency,
        message: `waiting for ${short(name)}, which ${why}`,
      };
  }
  return undefined;
}
