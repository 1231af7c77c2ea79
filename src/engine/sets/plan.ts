import { projectNameOf } from '../../model/names.ts';
import { planChanges, type ChangePlan } from './rules/changes.ts';
import { pointerPath, type FieldPath } from './rules/ignore.ts';
import { ownedApplication, type IgnoredPaths } from './rules/managed.ts';
import { chooseCluster } from '../destination/rules/choose-cluster.ts';
import { expandApplicationSet } from '../../generators/expand.ts';
import type { Expansion } from '../../generators/types.ts';
import { clusterInfoOf } from '../../kube/cluster-secret.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { messageOf } from '../../messages/errors.ts';
import type { StepContext } from '../context.ts';
import { generatorSources, type GeneratorInputs } from './sources.ts';

async function ignoredIn(
  { jqPaths }: StepContext,
  set: ApplicationSet,
  app: Application,
): Promise<FieldPath[]> {
  const { name, labels, annotations, finalizers } = app.metadata;
  const managed = { metadata: { name, labels, annotations, finalizers }, spec: app.spec };
  const rules = (set.spec.ignoreApplicationDifferences ?? []).filter(
    (rule) => !rule.name || rule.name === name,
  );
  const pointers = rules.flatMap((rule) => rule.jsonPointers ?? []);
  const invalid = pointers.find((pointer) => !pointer.startsWith('/'));
  if (invalid !== undefined) throw new Error(`the JSON pointer "${invalid}" must start with /`);
  const found = rules
    .flatMap((rule) => rule.jqPathExpressions ?? [])
    .map((expression) => jqPaths(expression, managed));
  return [...pointers.map(pointerPath), ...(await Promise.all(found)).flat()];
}

async function refusalRule(
  context: StepContext,
  { clusterSecrets, projects }: GeneratorInputs,
): Promise<(app: Application) => string | undefined> {
  // An invalid argocd-cm is reported on each Application, so it is ignored here.
  const settings = await context.configuration.settings.recent().catch(() => undefined);
  const clusters = clusterSecrets.map(clusterInfoOf);
  const projectNames = new Set(projects.map(({ metadata }) => metadata.name));
  return ({ spec }) => {
    if (!projectNames.has(projectNameOf(spec)))
      return `application references project ${spec.project} which does not exist`;
    const choice = chooseCluster(spec.destination, clusters, settings?.inClusterEnabled);
    return choice.kind === 'found' ? undefined : `application destination spec is invalid: ${choice.message}`;
  };
}

/**
 * Runs the set's generators and plans the changes. Read `live` before calling this: an app that a concurrent,
 * newer generation creates is then absent from `live`, and cannot be mistaken for a retired one.
 */
export async function expandAndPlan(
  context: StepContext,
  set: ApplicationSet,
  live: readonly Application[],
): Promise<{ readonly expansion: Expansion; readonly plan: ChangePlan }> {
  const { configuration } = context;
  const [clusterSecrets, projects] = await Promise.all([
    configuration.clusterSecrets.fresh(),
    configuration.projects.fresh(),
  ]);
  const expansion = await expandApplicationSet(set, generatorSources(context, { clusterSecrets, projects }));
  const refusal = await refusalRule(context, { clusterSecrets, projects });

  const byName = new Map(live.map((app) => [app.metadata.name, app]));
  const ignored = new Map<string, IgnoredPaths>();
  const unreadable = new Map<string, string>();
  for (const app of set.spec.ignoreApplicationDifferences?.length ? expansion.applications : []) {
    const { name } = app.metadata;
    try {
      const wanted = await ignoredIn(context, set, ownedApplication(set, app));
      ignored.set(name, { wanted, live: await ignoredIn(context, set, byName.get(name) ?? app) });
    } catch (error) {
      unreadable.set(
        name,
        `ignoreApplicationDifferences: ${messageOf(error).replace(/^ignoreDifferences: /, '')}`,
      );
    }
  }

  const plan = planChanges({
    set,
    operator: context.sets,
    generated: expansion.applications,
    whole: expansion.problems.length === 0,
    live,
    refusal: (app) => unreadable.get(app.metadata.name) ?? refusal(app),
    ignored,
  });
  return { expansion, plan };
}
