import { isForbidden, KubeError } from '../../kube/errors.ts';
import type { GroupKind, KubeObject } from '../../model/object.ts';
import { eachOf } from '../destination/live.ts';
import { isExcluded } from '../destination/rules/exclusions.ts';
import type { AppDestination } from '../destination/open.ts';
import { listableKinds } from '../tree/rules/child-kinds.ts';

/** Every kind that an app may have applied on a cluster. */
export async function managedKinds({ client, settings, cluster }: AppDestination): Promise<GroupKind[]> {
  return listableKinds((await client.capabilities()).apiVersions).filter(
    (kind) => !isExcluded(settings, kind, cluster.server),
  );
}

/**
 * Lists the metadata of all objects of these kinds in a namespace. With `namespace` empty it lists cluster-scoped
 * objects, and with `namespace` undefined it lists all objects.
 */
export async function listMetadata(
  { client }: Pick<AppDestination, 'client'>,
  kinds: readonly GroupKind[],
  namespace?: string,
): Promise<KubeObject[]> {
  const lists = await eachOf(kinds, async (kind) => {
    const resource = await client.resourceOf(kind);
    if (resource === undefined || (namespace !== undefined && resource.namespaced !== (namespace !== '')))
      return [];
    return client
      .list(kind, { namespace: namespace || undefined, metadataOnly: true })
      .catch((error: unknown) => {
        // Skip a kind that is forbidden or has no list verb (405). No app can have applied it with these credentials.
        if (isForbidden(error) || (error instanceof KubeError && error.status === 405)) return [];
        throw error;
      });
  });
  return lists.flat();
}
