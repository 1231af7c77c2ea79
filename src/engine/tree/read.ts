import { KubeError, UnknownKindError } from '../../kube/errors.ts';
import type { KubeClient } from '../../kube/types.ts';
import { type GroupKind, keyText, type ResourceKey, type VersionedKey } from '../../model/object.ts';
import { eachOf } from '../destination/live.ts';
import { builtInHealth, isCustomKind } from '../health/rules/index.ts';
import { listableKinds, usualChildKinds } from './rules/child-kinds.ts';
import { missingNode, type ResourceNode } from './rules/node.ts';
import { type Parent, parentFinder } from './rules/ownership.ts';
import { type Collection, collectionText, directSource, type Member, type TreeSource } from './source.ts';

export interface TreeOptions {
  /** By default the API server, with the built-in health rules. See `directSource`. */
  readonly source?: TreeSource;
  /** Kinds that are not looked at, as by `resource.exclusions`. */
  readonly excludes?: (kind: GroupKind) => boolean;
  /** A resource that is not permitted is left out, with all its descendants. */
  readonly permits?: (key: ResourceKey) => boolean;
  /** Search every kind for children, not only below custom resources. */
  readonly everyKind?: boolean;
}

/** A kind that the API server refused to list or get in a namespace. */
export interface HiddenKind extends GroupKind {
  readonly namespace: string;
  readonly reason: string;
}

export interface ResourceTree {
  /** Parents come before their children. A root that is not in the cluster is Missing, and has no UID. */
  readonly nodes: readonly ResourceNode[];
  readonly hidden: readonly HiddenKind[];
}

/** Treats a read that the API server refuses as empty. An unreachable cluster or a 401 is still an error. */
export async function unlessRefused<Item>(
  read: Promise<readonly Item[]>,
  onRefusal?: (reason: string) => void,
): Promise<readonly Item[]> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof UnknownKindError) return [];
    if (!(error instanceof KubeError) || error.status === 401) throw error;
    onRefusal?.(error.message);
    return [];
  }
}

/** Every kind that can be listed in these namespaces. The namespace `''` selects the cluster-scoped kinds. */
export async function allCollections(
  client: KubeClient,
  namespaces: readonly string[],
): Promise<Collection[]> {
  const kinds = listableKinds((await client.capabilities()).apiVersions);
  const served = await eachOf(kinds, (kind) => client.resourceOf(kind).catch(() => undefined));
  return namespaces.flatMap((namespace) =>
    served.flatMap((it) =>
      it?.namespaced === (namespace !== '') ? { group: it.group, kind: it.kind, namespace } : [],
    ),
  );
}

function byCollection(keys: readonly VersionedKey[]): [Collection, VersionedKey[]][] {
  const groups = new Map<string, [Collection, VersionedKey[]]>();
  for (const key of keys) {
    const { group, version, kind, namespace } = key;
    const entry = groups.get(collectionText(key)) ?? [{ group, version, kind, namespace }, []];
    groups.set(collectionText(key), entry);
    entry[1].push(key);
  }
  return [...groups.values()];
}

const parentOf = ({ node, claimPrefixes }: Member): Parent => ({ ...node, claimPrefixes });

/**
 * Reads these resources and all their descendants. If the API server refuses a kind, only that kind and its
 * descendants are hidden. An unreachable cluster is an error.
 */
export async function readResourceTree(
  client: KubeClient,
  roots: readonly VersionedKey[],
  options: TreeOptions = {},
): Promise<ResourceTree> {
  const { excludes = () => false, permits = () => true, everyKind = false } = options;
  const source = options.source ?? directSource(client, { healthOf: builtInHealth });
  const hidden = new Map<string, HiddenKind>();
  const listed = new Map<string, ReturnType<TreeSource['summaries']>>();
  const members = new Map<string, Member>();
  const rootNamespaces = [...new Set(roots.map(({ namespace }) => namespace))];

  const hide = (collection: Collection) => (reason: string) =>
    void hidden.set(collectionText(collection), { ...collection, reason });

  async function childrenOf(parents: readonly Member[]): Promise<VersionedKey[]> {
    // Search for a cluster-scoped resource's children only in namespaces where the app has resources.
    const placesOf = ({ node }: Member): string[] => (node.namespace ? [node.namespace] : rootNamespaces);
    const usual = parents.flatMap((parent) =>
      placesOf(parent)
        .filter(Boolean)
        .flatMap((namespace) => usualChildKinds(parent.node).map((kind) => ({ ...kind, namespace }))),
    );
    const open = parents.filter(({ node }) => isCustomKind(node) || (everyKind && node.namespace !== ''));
    const others = open.length > 0 ? await allCollections(client, [...new Set(open.flatMap(placesOf))]) : [];
    const usualIds = new Set(usual.map(collectionText));
    const collections = new Map([...others, ...usual].map((it) => [collectionText(it), it]));
    const summaries = await eachOf(
      [...collections].filter(([, it]) => !excludes(it)),
      ([id, collection]) => {
        const isUsual = usualIds.has(id);
        const read = listed.get(`${isUsual} ${id}`) ?? source.summaries(collection, isUsual);
        listed.set(`${isUsual} ${id}`, read);
        return unlessRefused(read, isUsual ? hide(collection) : undefined);
      },
    );
    const parentsOf = parentFinder(parents.map(parentOf));
    return summaries.flat().filter((it) => parentsOf(it).length > 0 && !members.has(keyText(it)));
  }

  const shownRoots = roots.filter(permits);
  for (let keys = shownRoots; keys.length > 0;) {
    const found = await eachOf(byCollection(keys), ([collection, its]) =>
      unlessRefused(source.members(collection, its), hide(collection)),
    );
    for (const member of found.flat()) members.set(keyText(member.node), member);
    keys = (await childrenOf(found.flat())).filter(permits);
  }

  const parentsOf = parentFinder([...members.values()].map(parentOf));
  const missing = shownRoots.filter(
    (root) => !members.has(keyText(root)) && !hidden.has(collectionText(root)),
  );
  const nodes = [...members.values()].map(({ node, summary }) => {
    const parentRefs = parentsOf(summary);
    return parentRefs.length > 0 ? { ...node, parentRefs } : node;
  });
  return { nodes: [...missing.map(missingNode), ...nodes], hidden: [...hidden.values()] };
}
