import type { KubeClient } from '../../src/kube/types.ts';
import type { Application, Destination } from '../../src/model/application.ts';
import { Annotation, ARGO_API_VERSION, IN_CLUSTER } from '../../src/model/names.ts';
import type { NamespacedName } from '../../src/model/object.ts';
import { clusterHelpers, uniqueName } from './cluster.ts';
import type { until } from './until.ts';

export interface AppOptions {
  /** A unique one if absent. */
  readonly name?: string;
  readonly repo?: { readonly url: string };
  readonly path?: string;
  /** Added to `spec.source`. */
  readonly source?: object;
  /** Automated, with prune and self-heal, if absent. `{}` is manual. */
  readonly syncPolicy?: object;
  /** Replaces fields of `spec`. With a `destination`, no namespace is made. */
  readonly spec?: Record<string, unknown>;
  readonly metadata?: object;
}

export function applicationManifest(options: AppOptions & { name: string }) {
  const { name, repo, path = '.', syncPolicy = { automated: { prune: true, selfHeal: true } } } = options;
  const destination: Destination = { server: IN_CLUSTER.server, namespace: uniqueName('target') };
  const source = repo && { repoURL: repo.url, path, targetRevision: 'HEAD', ...options.source };
  return {
    apiVersion: ARGO_API_VERSION,
    kind: 'Application',
    metadata: { name, ...options.metadata },
    spec: { project: 'default', source, destination, syncPolicy, ...options.spec },
  };
}

const KIND = 'argoproj.io/Application';

export function appHandle(
  world: { client: KubeClient; until: typeof until },
  id: NamespacedName,
  target: string,
) {
  const { name } = id;
  const cluster = clusterHelpers(world.client, id.namespace);
  const get = async () => {
    const found = await cluster.get(KIND, name);
    delete found?.metadata.managedFields;
    return found as Application | undefined;
  };
  const patch = (changes: object) => cluster.patch(KIND, name, changes);
  const untilApp = (what: string, holds: (app: Application) => unknown) =>
    world.until(`${name} ${what}`, get, holds);
  const untilIdle = () => untilApp('has no operation', isIdle);
  return {
    name,
    /** The destination namespace. */
    target,
    get,
    patch,
    until: untilApp,
    /** An object in the destination namespace; `kind` is `ConfigMap` or `apps/Deployment`. */
    live: (kind: string, objectName: string) => cluster.get(kind, objectName, target),
    /** Synced and Healthy with no operation under way, at this revision if one is given. */
    untilHealthy: (revision?: string) =>
      untilApp(`is Synced and Healthy at ${revision ?? 'any revision'}`, (app) => {
        const { sync, health } = app.status ?? {};
        const isThere =
          revision === undefined || [sync?.revision, ...(sync?.revisions ?? [])].includes(revision);
        return sync?.status === 'Synced' && health?.status === 'Healthy' && isThere && isIdle(app);
      }),
    /** Gives the condition's message. */
    async untilCondition(type: string) {
      const find = (app: Application) => app.status?.conditions?.find((condition) => condition.type === type);
      return find(await untilApp(`has the condition ${type}`, find))!.message;
    },
    untilGone: () =>
      world.until(
        `${name} is gone`,
        async () => ({ app: await get() }),
        ({ app }) => !app,
      ),
    /** Asks for a refresh, and waits until the controller has taken the request. */
    async refresh(type: 'normal' | 'hard' = 'normal') {
      await patch({ metadata: { annotations: { [Annotation.refresh]: type } } });
      return untilApp('is refreshed', (app) => app.metadata.annotations?.[Annotation.refresh] === undefined);
    },
    /** Asks for a manual sync, and gives its final `operationState`. */
    async sync(sync: object = {}, operation: object = {}) {
      await untilIdle();
      const initiatedBy = { username: uniqueName('test') };
      await patch({ operation: { sync, initiatedBy, ...operation } });
      const isOurs = (app: Application) =>
        'initiatedBy' in operation ||
        app.status?.operationState?.operation.initiatedBy?.username === initiatedBy.username;
      return (await untilApp('has ended its sync', (app) => isIdle(app) && isOurs(app))).status!
        .operationState!;
    },
    delete: () => cluster.delete(KIND, name),
  };
}

function isIdle({ operation, status }: Application) {
  return operation === undefined && !['Running', 'Terminating'].includes(status?.operationState?.phase ?? '');
}

export type App = ReturnType<typeof appHandle>;
