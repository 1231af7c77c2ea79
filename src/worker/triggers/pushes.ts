import type { Dependencies } from '../../engine/context.ts';
import { eachOf } from '../../engine/destination/live.ts';
import { isNotFound } from '../../kube/errors.ts';
import { Kind } from '../../kube/kinds.ts';
import type { KindRef } from '../../kube/types.ts';
import { SetAnnotation } from '../../model/applicationset.ts';
import { Annotation } from '../../model/names.ts';
import type { ObjectMeta } from '../../model/object.ts';
import { sourcesOf } from '../../model/target.ts';
import type { RepositoryEvent } from '../webhooks/events.ts';
import { movesApp, movesGenerators, movesSource } from '../webhooks/matching.ts';
import type { Fleet } from './fleet.ts';
import { servesNamespace } from './options.ts';

/** Wakes the apps and ApplicationSets that a push or a pull request affects, and returns their names. */
export async function wakeForEvent(
  { home, namespace, sets }: Dependencies,
  fleet: Fleet,
  event: RepositoryEvent,
  reason: string,
): Promise<string[]> {
  // ApplicationSets and the apps of other shards are woken through their refresh annotation.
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
  // Use a new value each time, so that a refresh that is already running does not clear this request.
  const token = (hard = false): string => `${hard ? 'hard' : 'push'} ${Date.now()}`;
  const apps = [...fleet.known.summaries.values()].filter((app) => movesApp(event, app));
  for (const app of apps.filter((each) => fleet.owns(each)))
    for (const source of sourcesOf(app.spec).filter((each) => movesSource(event, each)))
      fleet.sourceMoved(app, source, reason);
  await eachOf(
    apps.filter((app) => !fleet.owns(app)),
    (app) => annotate(Kind.application, app.metadata, { [Annotation.refresh]: token(app.awaitsHardRefresh) }),
  );
  const scope = sets.namespaces.length > 0 ? {} : { namespace };
  const all = (await home.resourceOf(Kind.applicationSet)) ? await home.list(Kind.applicationSet, scope) : [];
  const moved = all.filter(
    (set) =>
      servesNamespace({ applicationNamespaces: sets.namespaces }, namespace, set.metadata.namespace) &&
      movesGenerators(event, set['spec']),
  );
  await eachOf(moved, (set) =>
    annotate(Kind.applicationSet, set.metadata, { [SetAnnotation.refresh]: token() }),
  );
  return [...apps, ...moved].map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
}
