import { isAutomated } from '../../engine/refresh/rules/auto-sync.ts';
import { objectionTo } from '../../engine/removal/rules/gate.ts';
import { isHook, isSkipped } from '../../engine/sync/rules/hooks.ts';
import type { Application } from '../../model/application.ts';
import { Finalizer } from '../../model/names.ts';
import { keyOf, keyText, type KubeObject, type ResourceKey } from '../../model/object.ts';

/** What would trigger a deletion once the change is merged. */
export type Trigger = 'automatic prune' | 'manual prune' | 'deletion of the app';

export interface Deletion extends ResourceKey {
  readonly trigger: Trigger;
}

/**
 * Asks the controller's deletion gate. The object may still be kept for a reason that only the cluster shows,
 * such as a Namespace being in use.
 */
function mayGo(cause: 'prune' | 'cascade', app: Application, live: KubeObject): boolean {
  const options = app.spec.syncPolicy?.syncOptions ?? [];
  // The gate recognises an app's own Application by UID, and objects from files have none.
  const marked = { ...app, metadata: { ...app.metadata, uid: 'app' } };
  return (
    !isHook(live) &&
    !isSkipped(live) &&
    objectionTo({ cause, app: marked, live, options, confirmed: () => true }) === undefined
  );
}

/** The resources that `app` would prune: those in `before` but not in `after`. */
export function prunedBy(
  app: Application,
  before: readonly KubeObject[],
  after: readonly KubeObject[],
): Deletion[] {
  const kept = new Set(after.map((object) => keyText(keyOf(object))));
  const trigger =
    isAutomated(app) && app.spec.syncPolicy?.automated?.prune === true ? 'automatic prune' : 'manual prune';
  return before
    .filter((object) => !kept.has(keyText(keyOf(object))) && mayGo('prune', app, object))
    .map((object) => ({ ...keyOf(object), trigger }));
}

export function cascades({ metadata }: Application): boolean {
  return (metadata.finalizers ?? []).some((name) => name.startsWith(Finalizer.resources));
}

/** The resources that would be deleted along with the app. */
export function deletedWith(app: Application, manifests: readonly KubeObject[]): Deletion[] {
  return (cascades(app) ? manifests : [])
    .filter((object) => mayGo('cascade', app, object))
    .map((object) => ({ ...keyOf(object), trigger: 'deletion of the app' }));
}
