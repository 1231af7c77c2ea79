import type { ApplicationSet } from '../../src/model/applicationset.ts';
import { ARGO_API_VERSION, IN_CLUSTER } from '../../src/model/names.ts';
import { refTo, uniqueName, type Live } from './cluster.ts';
import type { World } from './world.ts';

const SET = 'argoproj.io/ApplicationSet';
const APP = 'argoproj.io/Application';

export interface SetOptions {
  readonly repo: { readonly url: string };
  /** For a list generator. An ID starts with the app's `env` label: `prod-2`. */
  readonly ids?: readonly string[];
  /** Replaces fields of the set's `spec`. */
  readonly spec?: object;
  /** Replaces fields of the template's `spec`. */
  readonly appSpec?: object;
  readonly metadata?: object;
}

export const listOf = (ids: readonly string[]) => [
  { list: { elements: ids.map((id) => ({ id, env: id.split('-')[0] })) } },
];

export const stepFor = (env: string, maxUpdate?: number | string) => ({
  matchExpressions: [{ key: 'env', operator: 'In', values: [env] }],
  maxUpdate,
});

export const rollingSync = (...steps: object[]) => ({ type: 'RollingSync', rollingSync: { steps } });

/** A set whose apps are named `SET-ID`, each with a namespace of that name. */
export function setManifest(name: string, { repo, ids = [], spec, appSpec, metadata }: SetOptions) {
  const template = {
    metadata: { name: `${name}-{{id}}`, labels: { env: '{{env}}', set: name } },
    spec: {
      project: 'default',
      source: { repoURL: repo.url, path: '.', targetRevision: 'HEAD' },
      destination: { server: IN_CLUSTER.server, namespace: `${name}-{{id}}` },
      syncPolicy: { automated: { prune: true }, syncOptions: ['CreateNamespace=true'] },
      ...appSpec,
    },
  };
  return {
    apiVersion: ARGO_API_VERSION,
    kind: 'ApplicationSet',
    metadata: { name, ...metadata },
    spec: { generators: listOf(ids), template, ...spec },
  };
}

export async function createSet(world: World, options: SetOptions) {
  const name = uniqueName('set');
  const idOf = (app: Live) => app.metadata.name.slice(name.length + 1);
  const get = async () => (await world.get(SET, name)) as ApplicationSet | undefined;
  const apps = async () => (await world.list(APP)).filter((app) => app.metadata.labels?.['set'] === name);
  const conditionOf = (set: ApplicationSet, type: string) =>
    set.status?.conditions?.find((found) => found.type === type);

  // Every version of every app, in the API server's order: a witness that does not rely on the set's status.
  const versions: { id: string; app: Live; gone?: true }[] = [];
  await new Promise<void>((resolve) => {
    void world.client.watch(
      refTo(APP, '', ''),
      { namespace: world.namespace, labelSelector: `set=${name}` },
      {
        onObject: (app) => versions.push({ id: idOf(app), app }),
        onDelete: (app) => versions.push({ id: idOf(app), app, gone: true }),
        onListEnd: resolve,
      },
    );
  });
  await world.apply(setManifest(name, options));

  return {
    name,
    get,
    versions,
    patch: (changes: object) => world.patch(SET, name, changes),
    delete: () => world.delete(SET, name),
    app: (id: string) => world.app(`${name}-${id}`),
    ids: async () => (await apps()).map(idOf),
    untilApps: (...ids: string[]) =>
      world.until(
        `${name} has the apps ${ids.join()}`,
        apps,
        (found) => found.map(idOf).join() === ids.toSorted().join(),
      ),
    untilGone: () =>
      world.until(
        `${name} is gone`,
        async () => ({ set: await get() }),
        ({ set }) => !set,
      ),
    /** Gives the condition, once it has this reason and its message holds this text. */
    async untilCondition(type: string, reason: string, text = '') {
      const holds = (set: ApplicationSet) =>
        conditionOf(set, type)?.reason === reason && conditionOf(set, type)?.message.includes(text);
      return conditionOf(await world.until(`${name} has ${type} ${reason} ${text}`, get, holds), type)!;
    },
    untilPhase: (phase: string, revision: string) =>
      world.until(`the rollout of ${name} is ${phase} at ${revision}`, get, (set) => {
        const isThere = set.status?.applicationStatus?.some(({ targetRevisions }) =>
          targetRevisions?.includes(revision),
        );
        return isThere && conditionOf(set, 'RolloutState')?.reason === phase;
      }),
    /** Asks for a new generation, and waits until it is done. */
    async refresh() {
      const annotation = 'argocd.argoproj.io/application-set-refresh';
      await world.patch(SET, name, { metadata: { annotations: { [annotation]: 'true' } } });
      await world.until(`${name} is refreshed`, get, (set) => !set.metadata.annotations?.[annotation]);
    },
  };
}
