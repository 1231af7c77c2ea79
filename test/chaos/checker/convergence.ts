import { appOf, commitOf, type Facts, isRunning, type Json, markOf, type WantedApp } from './facts.ts';

export interface EndState {
  readonly applications: readonly Json[];
  /** The ConfigMaps and pods of each cluster. */
  readonly objects: readonly (readonly Json[])[];
  /** Of the controller's namespace. */
  readonly secrets: readonly Json[];
}

function* statusProblems(facts: Facts, app: WantedApp, found: Json | undefined) {
  if (!app.exists || found === undefined || found.metadata.deletionTimestamp) {
    if (app.exists || found) yield found ? 'is still being deleted' : 'is missing';
    return;
  }
  const { sync, health, operationState, conditions: all = [] } = found.status ?? {};
  const conditions = all.filter(({ type }: Json) => !app.changedCluster || type !== 'LeftBehindWarning');
  if (found.operation || isRunning(operationState)) yield `has an operation: ${operationState?.message}`;
  else if (sync?.status !== 'Synced' || health?.status !== 'Healthy' || conditions.length > 0)
    yield `is ${sync?.status} and ${health?.status}: ${JSON.stringify(conditions)}`;
  else if (sync.revision !== [...facts.commits.keys()].at(-1)) yield 'is not at the newest commit';
  else if (commitOf(facts, app.name, found.status.history?.at(-1).revision) !== app.head)
    yield 'has had no whole sync of its newest files';
}

function* objectProblems(facts: Facts, app: WantedApp, objects: EndState['objects']) {
  const own = objects.map((all) => all.filter((object) => appOf(facts, object) === app));
  for (const { metadata } of own.flat().filter((object) => object.metadata.finalizers?.length))
    yield `left ${metadata.finalizers.join()} on ${metadata.name}`;
  const missing = new Set(app.exists ? app.head.names : []);
  for (const object of own[app.cluster]!.filter((it) => it.data && markOf(it) === app.name)) {
    const { name, namespace, labels } = object.metadata;
    if (namespace === app.namespaces[0] && missing.delete(name)) {
      if (labels.version !== `v${app.head.version}` || object.data.value !== 'from Git')
        yield `has ${name} at ${labels.version}, ${object.data.value}`;
    } else if (!app.changedCluster) yield `has lost track of ${namespace}/${name}`;
  }
  for (const name of missing) yield `lacks ${name}`;
}

/** All that is not yet as the users want it. */
export function unconverged(facts: Facts, { applications, objects, secrets }: EndState) {
  const ofApps = facts.apps.flatMap((app) => {
    const found = applications.find(({ metadata }) => metadata.name === app.name);
    const problems = [...statusProblems(facts, app, found), ...objectProblems(facts, app, objects)];
    return problems.map((problem) => `${app.name} ${problem}`);
  });
  const pins = secrets
    .filter(({ metadata }) => metadata.name.startsWith('tiphys-plan-'))
    .filter(({ metadata }) =>
      applications.some((app) => app.metadata.uid === metadata.ownerReferences[0].uid),
    )
    .map(({ metadata }) => `a pinned rendering of ${metadata.ownerReferences[0].name} is left`);
  return [...ofApps, ...pins].map((problem) => `Not converged: ${problem}`);
}
