import { listAt } from '../../formats/fields.ts';
import type { Application, ResourceStatus } from '../../model/application.ts';
import { keyOf, type KubeObject, type ResourceKey } from '../../model/object.ts';
import { asApplication } from '../../state/applications.ts';
import type { StepContext } from '../context.ts';
import { eachOf, inventoryKeys, isOwn, readListed } from '../destination/live.ts';
import { findCluster } from '../destination/resolve.ts';
import { stagesOf } from '../finalize/rules/stages.ts';
import { type AppDestination, openDestination } from '../destination/open.ts';
import { keyOfEntry } from '../refresh/rules/findings.ts';
import { appsOwnedBy } from '../sets/rules/ownership.ts';
import { deploysResources, isNamespace, isVolume } from './rules/kinds.ts';
import type { Loss } from './types.ts';

export function sumOf(losses: readonly Loss[]): Loss {
  return { data: losses.flatMap(({ data }) => data), stopsWorkload: losses.some((it) => it.stopsWorkload) };
}

/** The Applications that are deleted with an object: the object itself, or those that an ApplicationSet owns. */
export function appsGoingWith(live: KubeObject, apps: readonly Application[]): Application[] {
  if (live.kind === 'Application') return [asApplication(live)];
  const inSameNamespace = apps.filter(({ metadata }) => metadata.namespace === live.metadata.namespace);
  return appsOwnedBy(live, inSameNamespace).filter(({ metadata }) =>
    metadata.ownerReferences?.some(({ uid }) => uid === live.metadata.uid),
  );
}

/** Estimates the loss for an app whose resources cannot be read. Every kind that may hold data counts as data. */
function guessedLoss(app: Application | KubeObject): Loss {
  const keys = (listAt(app, 'status', 'resources') as ResourceStatus[]).map(keyOfEntry);
  const mayHoldData = (key: ResourceKey): boolean =>
    isVolume(key) || isNamespace(key) || deploysResources(key) || key.kind === 'StatefulSet';
  return { data: keys.filter(mayHoldData), stopsWorkload: keys.length > 0 };
}

/**
 * What deleting an Application or an ApplicationSet would destroy. `lossIn` opens the gate for one app's cascade, and
 * returns a function that gives the loss for each of that app's objects.
 */
export async function lossWithApps(
  context: StepContext,
  live: KubeObject,
  apps: readonly Application[],
  lossIn: (dest: AppDestination) => (live: KubeObject) => Promise<Loss>,
): Promise<Loss> {
  async function lossWith(app: Application): Promise<Loss> {
    if (!stagesOf(app).includes('cascade')) return sumOf([]);
    // An Application that we do not list is on another cluster and has another controller, so we can only estimate.
    if (!apps.some(({ metadata }) => metadata.uid === app.metadata.uid)) return guessedLoss(app);
    const choice = await findCluster(context, app.spec.destination, 'recent');
    if (choice.kind !== 'found') return sumOf([]);
    const dest = await openDestination(context, app, choice.cluster);
    const lossOf = lossIn(dest);
    const found = await eachOf(inventoryKeys(context, dest, []), (key) => readListed(dest, key));
    const own = found.filter((object) => object !== undefined).filter((object) => isOwn(dest, object));
    return sumOf(await eachOf(own, lossOf));
  }
  const guess = (app: Application) => (): Loss => {
    context.scope.signal?.throwIfAborted();
    return guessedLoss(app);
  };
  const going = appsGoingWith(live, apps);
  // The apps of an ApplicationSet on another cluster cannot be read from here, so assume that they hold data.
  if (going.length === 0 && listAt(live, 'status', 'resources').length > 0)
    return { data: [keyOf(live)], stopsWorkload: true };
  return sumOf(await eachOf(going, (app) => lossWith(app).catch(guess(app))));
}
