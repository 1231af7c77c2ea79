import type { StepContext } from '../../engine/context.ts';
import { refuseWrite } from '../../engine/create.ts';
import { fieldAt, listAt } from '../../formats/fields.ts';
import { isForbidden } from '../../kube/errors.ts';
import type { KubeClient, ObjectRef } from '../../kube/types.ts';
import type { Application } from '../../model/application.ts';
import { IN_CLUSTER, projectNameOf } from '../../model/names.ts';
import { keyText, type KubeObject } from '../../model/object.ts';
import { sourcesOf } from '../../model/target.ts';
import { sharedRead } from '../../state/shared-read.ts';
import { isHome, ownConnection } from '../destination.ts';
import { actingFor, type Installation } from '../installation.ts';
import type { LocalEngine } from './engine.ts';

/**
 * The resources that the user has limited access to, by `keyText`. `unread`: they may not read it. `estimated`:
 * they may read it, but its change cannot be tried in a dry run.
 */
export type Limits = Map<string, 'unread' | 'estimated'>;

const UNUSED_NAME = 'tiphys-rights-probe';

/** Whether the user may patch the object. Errors other than Forbidden are left for the real dry run to report. */
function mayPatch(client: KubeClient, ref: ObjectRef): Promise<boolean> {
  return client.patch(ref, 'merge', {}, { dryRun: true }).then(
    () => true,
    (error: unknown) => !isForbidden(error),
  );
}

/**
 * Wraps a client so that a forbidden read returns nothing, and a forbidden dry run is replaced by an estimate.
 * Both cases are recorded in `limits`.
 */
function withinRights(
  client: KubeClient,
  limits: Limits,
  mayPatchAll = new Map<string, Promise<boolean>>(),
): KubeClient {
  /** Most users may patch all objects of a kind in a namespace, which one request for an unused name shows. */
  async function mayTryPatch(ref: ObjectRef): Promise<boolean> {
    const any = { ...ref, name: UNUSED_NAME };
    const answer = mayPatchAll.get(keyText(any)) ?? mayPatch(client, any);
    mayPatchAll.set(keyText(any), answer);
    return (await answer) || mayPatch(client, ref);
  }
  return {
    ...client,
    get: (ref) =>
      client.get(ref).catch((error: unknown) => {
        if (!isForbidden(error)) throw error;
        limits.set(keyText(ref), 'unread');
        return undefined;
      }),
    async takesDryRun(kind) {
      const takesIt = await client.takesDryRun(kind);
      if (!('name' in kind)) return takesIt;
      const ref = kind as ObjectRef;
      const mayTry = takesIt && (await mayTryPatch(ref));
      if (!mayTry) limits.set(keyText(ref), 'estimated');
      return mayTry;
    },
    scoped: (scope) => withinRights(client.scoped(scope), limits, mayPatchAll),
  };
}

/**
 * A stand-in for a cluster Secret that the user cannot read. It is scoped to the app's project, because the real
 * one may be what permits the project to use the cluster.
 */
function clusterSecretFor({ spec }: Application, server: string): KubeObject {
  const { destination } = spec;
  const name = destination.name ?? (server === IN_CLUSTER.server ? IN_CLUSTER.name : server);
  const stringData = { name, server: destination.server ?? server, project: projectNameOf(spec) };
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'own-kubeconfig' }, stringData };
}

/**
 * Adds the app's repositories to the project, because a repository Secret that the user cannot read may be what
 * permits them. The worker still checks against the real Secrets.
 */
function allowingSources(project: KubeObject, app: Application): KubeObject {
  const sourceRepos = [
    ...listAt(project, 'spec', 'sourceRepos'),
    ...sourcesOf(app.spec).map(({ repoURL }) => repoURL),
  ];
  return { ...project, spec: { ...(fieldAt(project, 'spec') as object), sourceRepos } };
}

/**
 * Runs `use` with an engine that reaches the app's destination with the user's permissions: through the cluster
 * Secret if they may read it, and otherwise through their kubeconfig.
 */
export async function withOwnRights<Result>(
  engine: LocalEngine,
  { app, home }: { readonly app: Application; readonly home: Installation['home'] },
  use: (context: StepContext, limits: Limits) => Promise<Result>,
): Promise<Result> {
  const limits: Limits = new Map();
  const { configuration, clusters } = engine;
  const reach = (client: KubeClient): KubeClient => withinRights(actingFor(client, home.onBehalfOf), limits);
  if (engine.readsSecrets && !home.destinationContext) {
    const clientFor: typeof clusters.clientFor = async (cluster) => reach(await clusters.clientFor(cluster));
    return use({ ...engine, clusters: { ...clusters, clientFor } }, limits);
  }
  const { destination } = app.spec;
  const own = isHome(destination)
    ? undefined
    : ownConnection(home, destination.server ?? '', "you may not read its cluster's Secret");
  const opened = own?.open();
  const context = {
    ...engine,
    configuration: {
      ...configuration,
      clusterSecrets: sharedRead(() =>
        Promise.resolve([clusterSecretFor(app, own?.server ?? IN_CLUSTER.server)]),
      ),
      projects: sharedRead(async () =>
        (await configuration.projects.recent()).map((each) => allowingSources(each, app)),
      ),
    },
    clusters: {
      ...clusters,
      clientFor: () => Promise.resolve(reach(opened?.scoped({ beforeWrite: refuseWrite }) ?? engine.home)),
    },
  };
  return use(context, limits).finally(() => opened?.close());
}
