import { isConflict, isNotFound } from '../../kube/errors.ts';
import { Annotation, Finalizer } from '../../model/names.ts';
import { type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { readLive } from '../destination/live.ts';
import type { AppDestination } from '../destination/open.ts';

/** A hook's stamp: the annotation that names the attempt and phase that created it. See `hookStamp`. */
export function stampOf(object: KubeObject): string | undefined {
  return object.metadata.annotations?.[Annotation.attempt];
}

/** Removes the finalizer that kept a hook in the cluster until its result was recorded. */
export async function releaseHook(dest: Pick<AppDestination, 'client'>, read: KubeObject): Promise<void> {
  const key = versionedKeyOf(read);
  let live: KubeObject | undefined = read;
  while (live?.metadata.finalizers?.includes(Finalizer.hook) && live.metadata.uid === read.metadata.uid) {
    // A later attempt has applied its own hook over this one.
    if (stampOf(live) !== stampOf(read)) return;
    const { resourceVersion, finalizers } = live.metadata;
    const metadata = { resourceVersion, finalizers: finalizers.filter((name) => name !== Finalizer.hook) };
    try {
      await dest.client.patch(key, 'merge', { metadata });
      return;
    } catch (error) {
      if (!isConflict(error) && !isNotFound(error)) throw error;
      live = await readLive(dest, key);
    }
  }
}
