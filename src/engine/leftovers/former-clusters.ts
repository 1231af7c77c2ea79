import { InputError } from '../../messages/errors.ts';
import { keyOf, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { hasOperation } from '../../model/target.ts';
import { recordOf } from '../../state/app-record.ts';
import type { FormerCluster } from '../../state/record-schema.ts';
import { belongsTo } from '../../state/inventory.ts';
import { untilAborted } from '../../concurrency/until-aborted.ts';
import type { StepContext } from '../context.ts';
import { eachOf, readListed } from '../destination/live.ts';
import { findCluster } from '../destination/resolve.ts';
import { type AppDestination, openDestination } from '../destination/open.ts';
import { listMetadata } from '../removal/listing.ts';
import { describeLeft, formerClusters } from './rules/former-clusters.ts';

/** The time limit for reading a former cluster. It is often switched off, and must not slow the app's refreshes. */
const READ_TIMEOUT_MS = 1000;

export async function openFormer(
  context: StepContext,
  app: Application,
  { server }: FormerCluster,
): Promise<AppDestination> {
  const choice = await findCluster(context, { server }, 'recent');
  if (choice.kind !== 'found') throw new InputError(choice.message);
  return openDestination(context, app, choice.cluster);
}

/** Lists the metadata of the app's resources that remain on a former cluster. `current` is its destination now. */
export async function findLeftBehind(
  former: AppDestination,
  { places }: FormerCluster,
  current: AppDestination,
): Promise<KubeObject[]> {
  const listed = await eachOf(places, ({ namespace, ...kind }) => listMetadata(former, [kind], namespace));
  const marked = listed.flat().filter((live) => {
    const { deletionTimestamp, ownerReferences = [] } = live.metadata;
    return (
      !deletionTimestamp &&
      belongsTo(former.instance, live, former.settings.tracking, ownerReferences.length === 0)
    );
  });
  // One cluster can be registered under two addresses. An object with the same UID at both was not left behind.
  const twins = await eachOf(marked, (live) => readListed(current, versionedKeyOf(live)));
  return marked.filter((live, index) => twins[index]?.metadata.uid !== live.metadata.uid);
}

/**
 * The former clusters on which an app still has resources. A cluster is read right after the move, and again only
 * with `askAgain`. One that cannot be read stays in the list.
 */
export async function leftBehindBy(
  context: StepContext,
  app: Application,
  cluster: ClusterInfo,
  askAgain: boolean,
): Promise<FormerCluster[]> {
  async function lookAt(former: FormerCluster): Promise<FormerCluster[]> {
    const [there, here] = [
      await openFormer(context, app, former),
      await openDestination(context, app, cluster),
    ];
    const keys = (await findLeftBehind(there, former, here)).map(keyOf);
    if (keys.length > 0) return [{ ...former, summary: describeLeft(keys) }];
    // A sync that began before the move may still be applying there.
    return hasOperation(app) ? [former] : [];
  }
  const known = recordOf(app).leftBehind ?? [];
  const found = await eachOf(formerClusters(app, cluster.server), async (former) =>
    askAgain || !known.includes(former)
      ? untilAborted(lookAt(former), AbortSignal.timeout(READ_TIMEOUT_MS)).catch(() => [former])
      : [former],
  );
  return found.flat();
}
