import { messageOf } from '../../messages/errors.ts';
import { Annotation } from '../../model/names.ts';
import { keyOf, keyText, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import type { StepContext } from '../context.ts';
import { eachOf, isOwn, readListed } from '../destination/live.ts';
import type { AppDestination } from '../destination/open.ts';
import { keyRefusal } from '../project/policy.ts';
import { judgeUnwanted } from '../refresh/judge.ts';
import { type Finding, keyOfEntry } from '../refresh/rules/findings.ts';
import { listMetadata, managedKinds } from '../removal/listing.ts';
import { isHook } from '../sync/rules/hooks.ts';
import { hasMovedTo } from './rules/former-clusters.ts';

/** The namespace in an object's tracking ID. For a cluster-scoped object, that is its app's destination namespace. */
function markedNamespace({ metadata }: KubeObject): string | undefined {
  return /^[^:]+:[^:]+:([^/]*)\//.exec(metadata.annotations?.[Annotation.trackingId] ?? '')?.[1];
}

/**
 * Finds resources that an earlier Application with this name left behind, so that they can be pruned. The watches
 * miss them if the source has nothing of their kind any more.
 *
 * The search lists every kind, so it runs only at an app's first comparison on a cluster, and only if some resource
 * already has the app's tracking ID. It covers only the app's own namespaces: elsewhere, the same app name may belong
 * to another installation.
 */
export async function findInherited(
  context: StepContext,
  dest: AppDestination,
  { project, manifests }: { readonly project: Project; readonly manifests: readonly KubeObject[] },
  findings: readonly Finding[],
): Promise<Finding[]> {
  const { app, cluster } = dest;
  if (app.status?.resources?.length && !hasMovedTo(app, cluster.server)) return [];
  const keys = findings.filter(({ exists }) => exists).map(({ resource }) => keyOfEntry(resource));
  const view = context.live(cluster.server);
  const found = await eachOf(
    keys,
    async (key) => view.seen(keyText(key))?.content?.object ?? readListed(dest, key).catch(() => undefined),
  );
  if (!found.some((live) => live && isOwn(dest, live))) return [];

  const own = app.spec.destination.namespace ?? '';
  const namespaces = new Set(['', own, ...manifests.map(({ metadata }) => metadata.namespace ?? '')]);
  // Where a watch runs, the comparison has already seen everything with this app's mark.
  const watched = new Set(
    keys
      .filter((key) => view.watched.has(keyText(key)) && !view.brokenKinds.has(key.kind))
      .map((key) => keyText({ ...key, name: '' })),
  );
  const places = (await managedKinds(dest))
    .flatMap((kind) => [...namespaces].map((namespace) => ({ kind, namespace })))
    .filter(({ kind, namespace }) => !watched.has(keyText({ ...kind, namespace })));
  const lists = await eachOf(places, ({ kind, namespace }) =>
    // An aggregated API that is down must not block the app's first sync.
    listMetadata(dest, [kind], namespace).catch((error: unknown) => {
      context.scope.signal?.throwIfAborted();
      context.logger.warn(
        { app: dest.instance, ...kind, error: messageOf(error) },
        'cannot look for resources that an earlier app with this name left behind',
      );
      return [];
    }),
  );
  const known = new Set(findings.map(({ resource }) => keyText(resource)));
  const uids = new Set(found.map((live) => live?.metadata.uid));
  const left = lists
    .flat()
    .filter((live) => isOwn(dest, live) && (live.metadata.namespace || markedNamespace(live) === own))
    .filter((live) => !known.has(keyText(keyOf(live))) && !uids.has(live.metadata.uid))
    .filter((live) => keyRefusal(project, cluster, keyOf(live)) === undefined);
  const wanted = manifests.filter((object) => !isHook(object)).map(keyOf);
  const judged = await eachOf(left, async (listed) => {
    const live = await readListed(dest, versionedKeyOf(listed));
    return live && judgeUnwanted(context, dest, live, wanted);
  });
  return judged.filter((finding) => finding !== undefined);
}
