import { applyRequest } from '../activities/apply-options.ts';
import type { StepContext } from '../activities/dependencies.ts';
import { permittedCluster } from '../activities/destination.ts';
import { eachOf, inventoryKeys, readListed, readLive } from '../activities/live.ts';
import { openSite, type Site } from '../activities/policy.ts';
import { renderingOf } from '../activities/render.ts';
import { revisionsNow } from '../activities/revision.ts';
import { settle } from '../activities/settle.ts';
import { isHook, isSkipped } from '../decide/hooks.ts';
import { belongsTo } from '../decide/inventory.ts';
import { clientFromKubeconfig } from '../kube/connect.ts';
import type { Application } from '../model/application.ts';
import { InputError } from '../model/errors.ts';
import { keyOf, type KubeObject, type ResourceKey, versionedKeyOf } from '../model/object.ts';
import { sourcesOf } from '../model/target.ts';
import { type LocalFlags, localFolders } from '../offline/local-app.ts';
import { askedRevisions, type RevisionFlags } from '../operate/sync-request.ts';
import { createDependencies, refuseWrite } from '../worker/dependencies.ts';
import type { OperatingOptions } from './operating.ts';

export interface LiveFlags extends OperatingOptions, RevisionFlags, LocalFlags {
  readonly pluginDir?: string;
}

export interface Difference {
  readonly key: ResourceKey;
  readonly before?: KubeObject;
  readonly after?: KubeObject;
}

/** Renders an app of a cluster on this machine, with the worker's own steps and the cluster's credentials. */
async function withManifests<Result>(
  app: Application,
  flags: LiveFlags,
  use: (manifests: readonly KubeObject[], site: Site, context: StepContext) => Promise<Result>,
): Promise<Result> {
  const local = localFolders(flags);
  if (local.root !== undefined && local.path === undefined)
    throw new InputError('--local-repo-root needs --local DIR');
  const connection = clientFromKubeconfig(flags.kubeconfig, { context: flags.context });
  const quiet = (): void => undefined;
  const logger = { debug: quiet, info: quiet, warn: quiet, error: quiet };
  const sources = sourcesOf(app.spec).map((source, index) =>
    local.path !== undefined && index === 0 ? { ...source, path: local.path } : source,
  );
  const localCheckout = (repoURL: string): string | undefined =>
    repoURL === sources[0]?.repoURL ? local.root : undefined;
  const context = {
    ...createDependencies(flags, {
      connection,
      logger,
      beforeWrite: refuseWrite,
      localCheckout,
      discreet: false,
    }),
    scope: {},
  };
  try {
    const { destination } = app.spec;
    const cluster = await permittedCluster(context, app, destination, 'fresh');
    const revisions = await revisionsNow(context, app, sources, askedRevisions(app, flags));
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

export function renderLiveApplication(app: Application, flags: LiveFlags): Promise<readonly KubeObject[]> {
  return withManifests(app, flags, (manifests) => Promise.resolve(manifests));
}

/** What differs from the cluster, with all that the source no longer has. Secrets are not masked. */
export function diffLiveApplication(app: Application, flags: LiveFlags): Promise<Difference[]> {
  return withManifests(app, flags, async (manifests, site, context) => {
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
