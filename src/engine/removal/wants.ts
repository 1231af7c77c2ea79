import { untilAborted } from '../../concurrency/until-aborted.ts';
import type { Application } from '../../model/application.ts';
import { keyOf, keyText, type ResourceKey } from '../../model/object.ts';
import { hasOperation, sourcesOf } from '../../model/target.ts';
import { instanceName } from '../../model/tracking.ts';
import { appRefOf } from '../../state/applications.ts';
import type { StepContext } from '../context.ts';
import { eachOf } from '../destination/live.ts';
import { namesCluster } from '../destination/rules/choose-cluster.ts';
import { type AppDestination, openDestination } from '../destination/open.ts';
import { keyRefusal, readPolicy } from '../project/policy.ts';
import { place } from '../source/place.ts';
import { renderingOf } from '../source/render.ts';
import { revisionsNow } from '../source/revision.ts';
import { isHook, isSkipped } from '../sync/rules/hooks.ts';
import { once } from './once.ts';
import {
  areaOf,
  deploysInto,
  isComparedAt,
  listedAsWanted,
  mayHoldUp,
  mayInherit,
  sharesRepository,
} from './rules/neighbours.ts';
import type { Heir } from './rules/types.ts';

/** Another app's repository or chart must not hold up this app for long (G9). */
const PATIENCE_MS = 10_000;
/** For an object without data, no more apps of other namespaces are rendered. One commit may reach thousands. */
const MOST_DISTANT_APPS = 50;

/** What one app's source has now. */
export interface Wish extends Heir {
  /** By `keyText`. */
  readonly keys: ReadonlyMap<string, ResourceKey>;
  /** One commit can change both this app and the one that asks. */
  readonly sharesRepository: boolean;
  /** The source cannot be read, and may have more than `keys`, which is what the app wanted last. */
  readonly isUnknown: boolean;
}

/** It does not repeat the other app's error, which may be another team's to see. */
export function unreadableAmong(wishes: readonly Wish[]): string | undefined {
  const wish = wishes.find(({ isUnknown }) => isUnknown);
  return wish && `Application ${wish.instance} may want it, and its source cannot be read`;
}

export interface Wants {
  /** Of the other apps that may want something where this object is. With `holdsData`, no status is taken on trust. */
  around(key: ResourceKey, holdsData: boolean): Promise<readonly Wish[]>;
  own(): Promise<Wish>;
}

/**
 * Asks the sources of the apps on a cluster, not only their statuses: the app that a commit has moved an object to may
 * not have been compared yet. Each is asked once, and nothing is stored.
 */
export function findWants(
  step: StepContext,
  { app: own, cluster }: Pick<AppDestination, 'app' | 'cluster'>,
  allApps: () => Promise<readonly Application[]>,
): Wants {
  const context = { ...step, readOnly: true };
  const patience = (): AbortSignal => AbortSignal.timeout(PATIENCE_MS);
  const revisionsOf = once(
    (app: Application) => untilAborted(revisionsNow(context, app, sourcesOf(app.spec)), patience()),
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
      // A hook counts only if it is a claim, which outlives its runs.
      return manifests
        .filter(
          (object) => !isSkipped(object) && (!isHook(object) || object.kind === 'PersistentVolumeClaim'),
        )
        .map(keyOf)
        .filter((key) => keyRefusal(project, cluster, key) === undefined);
    },
    ({ metadata }) => metadata.uid,
  );

  const isBehind = (app: Application): Promise<boolean> =>
    revisionsOf(app).then(
      (revisions) => hasOperation(app) || !isComparedAt(app, revisions),
      () => true,
    );

  async function wishOf(app: Application, renders: boolean, isNear = false): Promise<Wish> {
    const wish = (keys: readonly ResourceKey[], isUnknown = false): Wish => ({
      instance: instanceName(appRefOf(app), context.namespace),
      destinationNamespace: app.spec.destination.namespace ?? '',
      keys: new Map(keys.map((key) => [keyText(key), key])),
      sharesRepository: sharesRepository(app, own),
      isUnknown,
    });
    try {
      return wish(renders ? await untilAborted(render(app), patience()) : listedAsWanted(app));
    } catch {
      context.scope.signal?.throwIfAborted();
      return wish(listedAsWanted(app), mayHoldUp(app, own, isNear));
    }
  }

  async function around(key: ResourceKey, holdsData: boolean): Promise<Wish[]> {
    const others = (await allApps()).filter(
      ({ metadata, spec }) =>
        metadata.uid !== own.metadata.uid &&
        !metadata.deletionTimestamp &&
        namesCluster(spec.destination, cluster),
    );
    const near = new Set(others.filter((app) => deploysInto(app, areaOf(key))));
    const distant = others.filter((app) => !near.has(app) && mayInherit(app, own));
    const behind = (await eachOf(distant, async (app) => ((await isBehind(app)) ? [app] : []))).flat();
    const asked = holdsData || behind.length <= MOST_DISTANT_APPS ? behind : [];
    return [
      ...(await eachOf([...near], async (app) => wishOf(app, holdsData || (await isBehind(app)), true))),
      ...(await eachOf(asked, (app) => wishOf(app, true))),
    ];
  }

  return {
    around: once(around, (key, holdsData) => `${areaOf(key)} ${holdsData}`),
    own: once(() => wishOf(own, true)),
  };
}
