import { isForbidden } from '../../kube/errors.ts';
import type { Application } from '../../model/application.ts';
import { isEarlierVersion } from '../../model/object.ts';
import type { StepContext } from '../context.ts';

/** Lists all Applications. A user who runs a preview may not be allowed to, and gets an empty list. */
export function listApps({ configuration, readOnly }: StepContext): Promise<readonly Application[]> {
  return configuration.applications.fresh().catch((error: unknown) => {
    if (!readOnly || !isForbidden(error)) throw error;
    return [];
  });
}

/**
 * The apps of this shard as the worker's watch shows them, which costs no request however large the fleet is. Events come
 * in order, so a watch that shows this version of `own` has also shown every earlier change. Undefined if it does not.
 */
export function watchedAppsSince(
  { watchedApps }: StepContext,
  { metadata: own }: Application,
): readonly Application[] | undefined {
  const watched = watchedApps?.();
  const shown = watched?.known.apps.get(`${own.namespace}/${own.name}`)?.metadata;
  const hasCaughtUp =
    shown?.uid === own.uid && !isEarlierVersion(shown?.resourceVersion, own.resourceVersion);
  return hasCaughtUp ? watched?.apps() : undefined;
}
