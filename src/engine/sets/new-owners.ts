import { Kind } from '../../kube/kinds.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { IN_CLUSTER } from '../../model/names.ts';
import { keyOf, keyText } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { eachOf } from '../destination/live.ts';
import { findCluster } from '../destination/resolve.ts';
import { once } from '../removal/once.ts';
import { sharesDestination } from '../removal/rules/successors.ts';
import { findWants } from '../removal/wants.ts';
import { expandAndPlan } from './plan.ts';
import { hasGenerator } from './rules/wakes.ts';
import { appsInNamespace } from './store.ts';

/** How another set or a parent app is about to take over from an app that its set no longer generates. */
export type NewOwner =
  /** It defines an app of the same name. `set` is absent if the new owner is a parent app. */
  | { readonly kind: 'adopts'; readonly set?: ApplicationSet }
  /** A set is about to create this app at the same destination. */
  | { readonly kind: 'replaces'; readonly successor: Application };

/**
 * Returns a lookup of who takes over from a retired app. One commit can move an app to another set or to a
 * parent app that has not reconciled that commit yet, so the lookup works out what each of them is going to
 * create.
 */
export function findNewOwners(
  context: StepContext,
  set: ApplicationSet,
  allApps: () => Promise<readonly Application[]>,
): (app: Application) => Promise<NewOwner | undefined> {
  const plannedByOthers = once(async () => {
    const { namespace, uid } = set.metadata;
    const sets = (await context.home.list(Kind.applicationSet, { namespace })) as unknown as ApplicationSet[];
    // Skip sets with these generators: a commit cannot move an app to them, and their APIs are rate limited.
    const others = sets.filter(
      (other) =>
        other.metadata.uid !== uid &&
        !other.metadata.deletionTimestamp &&
        !hasGenerator(other, 'pullRequest', 'scmProvider', 'plugin'),
    );
    const live = others.length > 0 ? await appsInNamespace(context, set) : [];
    const plans = await eachOf(others, async (other) => {
      // One broken set must not block the others (G9).
      const planned = await expandAndPlan(context, other, live).catch(() =>
        context.scope.signal?.throwIfAborted(),
      );
      return (planned ? planned.plan.changes : []).map((change) => ({ ...change, set: other }));
    });
    return plans.flat();
  });
  const wantedByParents = once(async (app: Application) => {
    const home = await findCluster(context, { server: IN_CLUSTER.server }, 'recent');
    if (home.kind !== 'found') return [];
    // `findWants` skips the app that asks. Pass the set's metadata, so that it skips no Application.
    const asker = { ...app, metadata: set.metadata };
    return findWants(context, { app: asker, cluster: home.cluster }, allApps).around(keyOf(app), 'contents');
  });

  return async (app) => {
    const planned = await plannedByOthers();
    const namesake = planned.find((change) => change.app.metadata.name === app.metadata.name);
    if (namesake) return { kind: 'adopts', set: namesake.set };
    if ((await wantedByParents(app)).some(({ keys }) => keys.has(keyText(keyOf(app)))))
      return { kind: 'adopts' };
    const coming = planned.find((change) => change.kind === 'create' && sharesDestination(app, change.app));
    return coming && { kind: 'replaces', successor: coming.app };
  };
}
