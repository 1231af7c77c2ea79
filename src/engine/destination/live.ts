import pLimit from 'p-limit';
import { isExcluded } from './rules/exclusions.ts';
import { keyOfEntry } from '../refresh/rules/findings.ts';
import { UnknownKindError } from '../../kube/errors.ts';
import { belongsTo, namesAnObject } from '../../state/inventory.ts';
import { keyOf, keyText, type KubeObject, type VersionedKey } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import type { AppDestination } from './open.ts';

const REQUESTS_AT_ONCE = 16;

/** Maps over items with bounded concurrency. After a failure, no further items are started. */
export async function eachOf<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  if (items.length <= REQUESTS_AT_ONCE) return Promise.all(items.map((item) => work(item)));
  const limit = pLimit(REQUESTS_AT_ONCE);
  try {
    return await limit.map(items, (item) => work(item));
  } finally {
    limit.clearQueue();
  }
}

/**
 * Reads a live object. If its API version is not served, another version is read. If its kind is not served,
 * it counts as absent.
 */
export async function readLive(
  { client }: Pick<AppDestination, 'client'>,
  key: VersionedKey,
): Promise<KubeObject | undefined> {
  try {
    return await client.get({ ...key, version: key.version || undefined });
  } catch (error) {
    if (!(error instanceof UnknownKindError)) throw error;
    return key.version ? readLive({ client }, { ...key, version: '' }) : undefined;
  }
}

/**
 * Returns the candidates for pruning: resources that the app's status lists or that the watches saw with its
 * tracking mark, and that are not in `wanted`.
 */
export function inventoryKeys(
  context: StepContext,
  dest: AppDestination,
  wanted: readonly VersionedKey[],
): VersionedKey[] {
  const known = [
    ...context.live(dest.cluster.server).ownedBy(dest.instance),
    ...(dest.app.status?.resources ?? []).filter(namesAnObject).map(keyOfEntry),
  ];
  const keys = new Map(known.map((key) => [keyText(key), key]));
  for (const key of wanted) keys.delete(keyText(key));
  return [...keys.values()].filter((key) => !isExcluded(dest.settings, key, dest.cluster.server));
}

/**
 * Like `readLive`, for a key from `inventoryKeys`. If the kind's scope has changed since, the object counts
 * as absent.
 */
export async function readListed(
  dest: Pick<AppDestination, 'client'>,
  key: VersionedKey,
): Promise<KubeObject | undefined> {
  const resource = await dest.client.resourceOf({ group: key.group, kind: key.kind });
  return resource?.namespaced === (key.namespace !== '') ? readLive(dest, key) : undefined;
}

/** Whether a live object is this app's. */
export function isOwn({ app, instance, settings }: AppDestination, live: KubeObject): boolean {
  const id = keyText(keyOf(live));
  // The tracking annotation usually decides, which saves a search of the status.
  return (
    belongsTo(instance, live, settings.tracking) ||
    (belongsTo(instance, live, settings.tracking, true) &&
      (app.status?.resources ?? []).some((entry) => keyText(entry) === id))
  );
}
