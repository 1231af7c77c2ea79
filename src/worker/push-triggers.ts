import { APPLICATION_SETS } from '../activities/applicationset/store.ts';
import type { Dependencies } from '../activities/dependencies.ts';
import { eachOf } from '../activities/live.ts';
import { APPLICATIONS } from '../activities/stores/applications.ts';
import { type Push, pushMovesApp, pushMovesGenerators } from '../decide/push.ts';
import { isNotFound } from '../kube/errors.ts';
import type { KindRef } from '../kube/types.ts';
import { SetAnnotation } from '../model/applicationset.ts';
import { Annotation } from '../model/names.ts';
import { fieldAt, type ObjectMeta } from '../model/object.ts';
import type { Fleet } from './fleet.ts';
import { servesNamespace } from './triggers.ts';

/** Wakes the apps and sets that a push bears on, and gives their names. */
export async function wakeForPush(
  { home, namespace, sets }: Dependencies,
  fleet: Fleet,
  push: Push,
  reason: string,
): Promise<string[]> {
  // What another shard serves is asked through its refresh annotation.
  const annotate = (
    kind: KindRef,
    { name, namespace: own = '' }: ObjectMeta,
    annotations: object,
  ): Promise<unknown> =>
    home
      .patch({ ...kind, namespace: own, name }, 'merge', { metadata: { annotations } })
      .catch((error: unknown) => {
        if (!isNotFound(error)) throw error;
      });
  const apps = [...fleet.known.apps.values()].filter((app) => pushMovesApp(push, app));
  await eachOf(apps, async (app) => {
    if (fleet.owns(app)) fleet.refresh(app, { reason, checkSource: true });
    else if (!app.metadata.annotations?.[Annotation.refresh])
      await annotate(APPLICATIONS, app.metadata, { [Annotation.refresh]: 'normal' });
  });
  const scope = sets.namespaces.length > 0 ? {} : { namespace };
  const all = (await home.resourceOf(APPLICATION_SETS)) ? await home.list(APPLICATION_SETS, scope) : [];
  const moved = all.filter(
    (set) =>
      servesNamespace({ applicationNamespaces: sets.namespaces }, namespace, set.metadata.namespace) &&
      pushMovesGenerators(push, fieldAt(set, 'spec', 'generators')),
  );
  // A new value each time, so that a generation that is under way does not take this push as answered.
  const request = { [SetAnnotation.refresh]: new Date().toISOString() };
  await eachOf(moved, (set) => annotate(APPLICATION_SETS, set.metadata, request));
  return [...apps, ...moved].map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
}
