import { untilAborted } from '../../concurrency/until-aborted.ts';
import type { Application } from '../../model/application.ts';
import { keyOf, keyText, type ResourceKey } from '../../model/object.ts';
import { hasOperation, sourcesOf, statusMatchesSpec } from '../../model/target.ts';
import { instanceName } from '../../model/tracking.ts';
import { appRefOf } from '../../state/applications.ts';
import type { StepContext } from '../context.ts';
import { eachOf } from '../destination/live.ts';
import { namesCluster } from '../destination/rules/choose-cluster.ts';
import { type AppDestination, openDestination } from '../destination/open.ts';
import { keyRefusal, readPolicy } from '../project/policy.ts';
import { settledOf } from '../refresh/rules/settled.ts';
import { reachJudge } from '../repository/reach.ts';
import { place } from '../source/place.ts';
import { renderingOf } from '../source/render.ts';
import { revisionsNow } from '../source/revision.ts';
import { isHook, isSkipped } from '../sync/rules/hooks.ts';
import { watchedAppsSince } from './applications.ts';
import { once } from './once.ts';
import {
  areaOf,
  deploysInto,
  isComparedAt,
  listedAsWanted,
  blocksIfUnreadable,
  mayInherit,
  sharesRepository,
} from './rules/neighbours.ts';
import type { Heir } from './rules/types.ts';

/** The time limit for resolving or rendering another app, so that its slow repository cannot block this one (G9). */
const OTHER_APP_TIMEOUT_MS = 10_000;
/**
 * If a commit changes more apps in other namespaces than this, none is rendered for an object whose deletion destroys
 * nothing else. One commit can change thousands of apps.
 */
const MAX_DISTANT_APPS = 50;

/** The resources that one app's source has now. */
export interface WantedKeys extends Heir {
  /** By `keyText`. */
  readonly keys: ReadonlyMap<string, ResourceKey>;
  /** True if this app shares a repository with the app that is deleting, so that one commit can change both. */
  readonly sharesRepository: boolean;
  /** True if the source cannot be rendered and may want the object. `keys` then comes from the app's status. */
  readonly isUnknown: boolean;
}

/** A reason to ask first if an app cannot be rendered. It omits that app's error, which may belong to another team. */
export function unreadableAmong(wantedByApps: readonly WantedKeys[]): string | undefined {
  const wantedByApp = wantedByApps.find(({ isUnknown }) => isUnknown);
  return wantedByApp && `Application ${wantedByApp.instance} may want it, and its source cannot be read`;
}

/** What a deletion would destroy: volume claims, other objects, or only the object itself. */
export type Stakes = 'data' | 'contents' | 'itself';

export interface Wants {
  /**
   * The wanted resources of the other apps that might want this object. If `data` is at stake, every app that deploys to
   * the object's namespace is rendered, even if its status looks current. If only the object `itself` is, the apps may
   * come from the worker's watch.
   */
  around(key: ResourceKey, stakes: Stakes): Promise<readonly WantedKeys[]>;
  /** The resources that the deleting app's own source has at its newest revision. */
  own(): Promise<WantedKeys>;
}

/**
 * Finds out which resources the apps on a cluster want. It renders their sources, because an app that a commit has
 * moved an object to may not have been compared yet. Each app is rendered at most once, and nothing is stored.
 */
export function findWants(
  step: StepContext,
  { app: own, cluster }: Pick<AppDestination, 'app' | 'cluster'>,
  allApps: () => Promise<readonly Application[]>,
): Wants {
  const context = { ...step, readOnly: true };
  const timeout = (): AbortSignal => AbortSignal.timeout(OTHER_APP_TIMEOUT_MS);
  const revisionsOf = once(
    (app: Application) => untilAborted(revisionsNow(context, app, sourcesOf(app.spec)), timeout()),
    ({ metadata, spec }) =>
      JSON.stringify([
        metadata.namespace,
        spec.project,
        sourcesOf(spec).map((it) => [it.repoURL, it.chart, it.targetRevision, it.tagPrefix]),
      ]),
  );

  const render = once(
    async (app: Application): Promise<ResourceKey[]> => {
      const { destination } = app.spec;
      const choice = { cluster, revisions: await revisionsOf(app) };
      const rendering = await renderingOf(
        context,
        { app, destination, sources: sourcesOf(app.spec) },
        choice,
      );
      const dest = await openDestination(context, app, cluster);
      const { manifests } = await place(dest, rendering.manifests, destination.namespace ?? '');
      const { project } = await readPolicy(context, app, 'recent');
      // Ignore hooks, except for claims: a claim that is a hook keeps its data from one sync to the next.
      return manifests
        .filter(
          (object) => !isSkipped(object) && (!isHook(object) || object.kind === 'PersistentVolumeClaim'),
        )
        .map(keyOf)
        .filter((key) => keyRefusal(project, cluster, key) === undefined);
    },
    ({ metadata }) => metadata.uid,
  );

  const hasStaleStatus = (app: Application): Promise<boolean> =>
    revisionsOf(app).then(
      (revisions) => hasOperation(app) || !isComparedAt(app, revisions),
      () => true,
    );

  const reachOf = reachJudge(context);
  /** Whether the commits since a settled app's last comparison are known to leave its files alone. */
  const isUnchanged = async (app: Application): Promise<boolean> =>
    settledOf(app) !== undefined &&
    statusMatchesSpec(app) &&
    !hasOperation(app) &&
    (await reachOf(app, await revisionsOf(app))).kind === 'missed';

  /** Which of the apps in other namespaces must be rendered. A cache may rule one out only if little is at stake. */
  async function worthRendering(apps: readonly Application[], stakes: Stakes): Promise<Application[]> {
    const mayHaveChanged = async (app: Application): Promise<boolean> =>
      (await hasStaleStatus(app)) &&
      (stakes !== 'itself' || !(await untilAborted(isUnchanged(app), timeout()).catch(() => false)));
    const changed = (await eachOf(apps, async (app) => ((await mayHaveChanged(app)) ? [app] : []))).flat();
    return stakes === 'itself' && changed.length > MAX_DISTANT_APPS ? [] : changed;
  }

  async function wantedKeysOf(app: Application, renders: boolean, isNear = false): Promise<WantedKeys> {
    const wantedByApp = (keys: readonly ResourceKey[], isUnknown = false): WantedKeys => ({
      instance: instanceName(appRefOf(app), context.namespace),
      destinationNamespace: app.spec.destination.namespace ?? '',
      keys: new Map(keys.map((key) => [keyText(key), key])),
      sharesRepository: sharesRepository(app, own),
      isUnknown,
    });
    try {
      return wantedByApp(renders ? await untilAborted(render(app), timeout()) : listedAsWanted(app));
    } catch {
      context.scope.signal?.throwIfAborted();
      return wantedByApp(listedAsWanted(app), blocksIfUnreadable(app, own, isNear));
    }
  }

  async function around(key: ResourceKey, stakes: Stakes): Promise<WantedKeys[]> {
    const holdsData = stakes === 'data';
    const apps = (stakes === 'itself' ? watchedAppsSince(context, own) : undefined) ?? (await allApps());
    const others = apps.filter(
      ({ metadata, spec }) =>
        metadata.uid !== own.metadata.uid &&
        !metadata.deletionTimestamp &&
        namesCluster(spec.destination, cluster),
    );
    const near = new Set(others.filter((app) => deploysInto(app, areaOf(key))));
    const distant = others.filter((app) => !near.has(app) && mayInherit(app, own));
    const asked = await worthRendering(distant, stakes);
    return [
      ...(await eachOf([...near], async (app) =>
        wantedKeysOf(app, holdsData || (await hasStaleStatus(app)), true),
      )),
      ...(await eachOf(asked, (app) => wantedKeysOf(app, true))),
    ];
  }

  return {
    around: once(around, (key, stakes) => `${areaOf(key)} ${stakes}`),
    own: once(() => wantedKeysOf(own, true)),
  };
}
