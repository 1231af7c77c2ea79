import { canonicalJson } from '../../formats/json.ts';
import { isConflict, isNotFound } from '../../kube/errors.ts';
import { type KubeObject, type ObjectMeta, versionedKeyOf } from '../../model/object.ts';
import { markAsOwned } from '../../model/tracking.ts';
import { readLive } from '../destination/live.ts';
import type { AppDestination } from '../destination/open.ts';
import { releaseHook } from '../sync/release-hook.ts';
import type { Heir } from './rules/types.ts';
import { Annotation } from '../../model/names.ts';

/** The metadata that the gate's decision depends on, as text for comparison. */
function judgedMetadata({ metadata: { uid, labels, annotations, ownerReferences } }: KubeObject): string {
  return canonicalJson([uid, labels, annotations, ownerReferences]);
}

/**
 * Writes to the object that the gate judged, with its UID and resourceVersion as preconditions. After a conflict it
 * tries again only if the judged metadata is unchanged. Returns false if the object is gone, was recreated, or has
 * other labels, annotations or owners now.
 */
async function writeIfUnchanged(
  dest: Pick<AppDestination, 'client'>,
  judged: KubeObject,
  write: (version: Pick<ObjectMeta, 'uid' | 'resourceVersion'>) => Promise<boolean>,
): Promise<boolean> {
  let live: KubeObject | undefined = judged;
  while (live !== undefined && judgedMetadata(live) === judgedMetadata(judged)) {
    const { uid, resourceVersion }: ObjectMeta = live.metadata;
    try {
      return await write({ uid, resourceVersion });
    } catch (error) {
      if (isNotFound(error)) return false;
      if (!isConflict(error)) throw error;
      live = await readLive(dest, versionedKeyOf(judged));
      if (live?.metadata.resourceVersion === resourceVersion) throw error;
    }
  }
  return false;
}

/** Deletes the object that the gate judged. Returns false if it is gone or has changed since. */
export async function deleteExactly(
  dest: AppDestination,
  judged: KubeObject,
  propagation: 'Foreground' | 'Background' | 'Orphan',
): Promise<boolean> {
  await releaseHook(dest, judged);
  return writeIfUnchanged(dest, judged, (version) =>
    dest.client.delete(versionedKeyOf(judged), { ...version, propagation }),
  );
}

function patchMetadata(dest: AppDestination, judged: KubeObject, metadata: object): Promise<boolean> {
  return writeIfUnchanged(dest, judged, async ({ resourceVersion }) => {
    await dest.client.patch(versionedKeyOf(judged), 'merge', { metadata: { ...metadata, resourceVersion } });
    return true;
  });
}

/** Points an object's tracking annotation or label at the app that wants it, and changes nothing else. */
export function handOver(dest: AppDestination, judged: KubeObject, heir: Heir): Promise<boolean> {
  const { name, namespace } = judged.metadata;
  const bare = { ...judged, metadata: { name, namespace } };
  const { metadata } = markAsOwned(bare, heir.instance, heir.destinationNamespace, dest.settings.tracking);
  return patchMetadata(dest, judged, metadata);
}

/** Removes an object's tracking annotation or label, so that it belongs to no app. */
export function takeMarksOff(dest: AppDestination, judged: KubeObject): Promise<boolean> {
  const { method, labelKey } = dest.settings.tracking;
  const annotations = { [Annotation.trackingId]: null, [Annotation.installationId]: null };
  const labels = method === 'label' ? { [labelKey]: null } : undefined;
  return patchMetadata(dest, judged, { annotations, labels });
}
