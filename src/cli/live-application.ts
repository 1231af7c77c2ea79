import { applyRequest } from '../activities/apply-options.ts';
import type { StepContext } from '../activities/dependencies.ts';
import { permittedCluster } from '../activities/destination.ts';
import { eachOf, inventoryKeys, readListed, readLive } from '../activities/live.ts';
import { openSite, type Site } from '../activities/policy.ts';
import { renderingOf } from '../activities/render.ts';
import { revisionsNow } from '../activities/revision.ts';
import { settle } from '../activities/settle.ts';
import { findApp } from '../activities/stores/applications.ts';
import { isHook, isSkipped } from '../decide/hooks.ts';
import { belongsTo } from '../decide/inventory.ts';
import { versionedKeyOf } from '../decide/sync-plan.ts';
import { clientFromKubeconfig } from '../kube/connect.ts';
import type { Application } from '../model/application.ts';
import { InputError } from '../model/errors.ts';
import { keyOf, type KubeObject, type ResourceKey } from '../model/object.ts';
import type { Source } from '../model/source.ts';
import { sourcesOf } from '../model/target.ts';
import { createDependencies, type EngineOptions, refuseWrite } from '../worker/dependencies.ts';

export interface LiveRequest extends EngineOptions {
  /** `NAME`, or `NAMESPACE/NAME` for an app outside the controller's namespace. */
  readonly name: string;
  /** In place of each source's `targetRevision`. */
  readonly revisions?: readonly string[];
  /** A working tree in place of the first source's repository, with the source's path in it. */
  readonly local?: { readonly root: string; readonly path: string };
}

export interface Difference {
  readonly key: ResourceKey;
  readonly before?: KubeObject;
  readonly after?: KubeObject;
}

/** Renders an app of a cluster on this machine, with the worker's own steps and the cluster's credentials. */
async function withManifests<Result>(
  request: LiveRequest,
  use: (manifests: readonly KubeObject[], site: Site, context: StepContext) => Promise<Result>,
): Promise<Result> {
  const { local } = request;
  const connection = clientFromKubeconfig(request.kubeconfig, { context: request.context });
  const quiet = (): void => undefined;
  const logger = { debug: quiet, info: quiet, warn: quiet, error: quiet };
  let sources: readonly Source[] = [];
  const localCheckout = (repoURL: string): string | undefined =>
    repoURL === sources[0]?.repoURL ? local?.root : undefined;
  const context = {
    ...createDependencies(request, { connection, logger, beforeWrite: refuseWrite, localCheckout }),
    scope: {},
  };
  try {
    const [name = '', namespace = request.namespace] = request.name.split('/').toReversed();
    const app: Application | undefined = await findApp(context, { namespace, name });
    if (app === undefined) throw new InputError(`there is no Application ${name} in namespace ${namespace}`);
    const { destination } = app.spec;
    sources = sourcesOf(app.spec).map((source, index) =>
      local && index === 0 ? { ...source, path: local.path } : source,
    );
    const cluster = await permittedCluster(context, app, destination, 'fresh');
    const revisions = await revisionsNow(context, app, sources, request.revisions);
    const rendering = await renderingOf(context, { app, destination, sources }, { cluster, revisions });
    const site = await openSite(context, app, cluster);
    return await use(
      (await settle(site, rendering.manifests, destination.namespace ?? '')).manifests,
      site,
      context,
    );
  } finally {
    await Promise.all([connection.close(), context.clusters.close()]);
  }
}

export function renderLiveApplication(request: LiveRequest): Promise<readonly KubeObject[]> {
  return withManifests(request, (manifests) => Promise.resolve(manifests));
}

/** What a pruning sync would change. Secrets are not masked. */
export function diffLiveApplication(request: LiveRequest): Promise<Difference[]> {
  return withManifests(request, async (manifests, site, context) => {
    const options = site.app.spec.syncPolicy?.syncOptions ?? [];
    const isManaged = (object: KubeObject): boolean => !isHook(object) && !isSkipped(object);
    const changed = await eachOf(manifests.filter(isManaged), async (wanted): Promise<Difference[]> => {
      const live = await readLive(site, versionedKeyOf(wanted));
      if (live === undefined) return [{ key: keyOf(wanted), after: wanted }];
      const change = applyRequest(site, { options }, wanted, live);
      return (await context.applier.compare(change)).synced
        ? []
        : [{ key: keyOf(wanted), ...(await context.applier.preview(change)) }];
    });
    const others = await eachOf(inventoryKeys(context, site, manifests.map(versionedKeyOf)), (key) =>
      readListed(site, key),
    );
    const extraneous = others
      .filter((live) => live !== undefined)
      .filter((live) => isManaged(live) && belongsTo(site.instance, live, site.settings.tracking));
    const removed = await eachOf(extraneous, async (live): Promise<Difference> => {
      const { before } = await context.applier.preview(applyRequest(site, { options: [] }, live, live));
      return { key: keyOf(live), before };
    });
    return [...changed.flat(), ...removed];
  });
}
