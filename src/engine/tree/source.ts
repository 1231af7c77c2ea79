import type { KindRef, KubeClient } from '../../kube/types.ts';
import type { KubeObject, VersionedKey } from '../../model/object.ts';
import { eachOf, readLive } from '../destination/live.ts';
import type { LiveHealth } from '../health/live.ts';
import { nodeOf, type ResourceNode } from './rules/node.ts';
import { claimPrefixesOf, type ObjectSummary, summaryOf } from './rules/ownership.ts';

/** To read more objects than this from one collection, list it instead. */
const MAX_SINGLE_READS = 16;

/** The objects of one kind in one namespace, which is empty for a cluster-scoped kind. */
export interface Collection extends KindRef {
  readonly namespace: string;
}

/** What a tree keeps of a live object. */
export interface Member {
  readonly summary: ObjectSummary;
  readonly node: ResourceNode;
  readonly claimPrefixes?: readonly string[];
  /** When its health changes even if the object does not. */
  readonly changesAtMs?: number;
}

/** Where a tree's objects come from: the API server, or watches in front of it. */
export interface TreeSource {
  /** Lists a collection's metadata. `usual` means that children are expected there; otherwise it is a broad search. */
  summaries(collection: Collection, usual: boolean): Promise<readonly ObjectSummary[]>;
  /** Reads the given objects of one collection, and omits those that do not exist. */
  members(collection: Collection, keys: readonly VersionedKey[]): Promise<Member[]>;
}

export interface NodeOptions {
  readonly healthOf: (object: KubeObject) => Promise<LiveHealth | undefined> | LiveHealth | undefined;
  /** From `resource.customLabels`. */
  readonly shownLabels?: readonly string[];
}

export function collectionText({ group, kind, namespace }: Collection): string {
  return `${group}/${kind}/${namespace}`;
}

/** A source with no cache. It reads whole objects for the tree's members, and only metadata for the rest. */
export function directSource(client: KubeClient, { healthOf, shownLabels }: NodeOptions): TreeSource {
  const list = (collection: Collection, metadataOnly: boolean): Promise<KubeObject[]> =>
    client.list(collection, { namespace: collection.namespace || undefined, metadataOnly });

  async function read(collection: Collection, keys: readonly VersionedKey[]): Promise<KubeObject[]> {
    const names = new Set(keys.map(({ name }) => name));
    // If the list fails, fall back to single reads: a user may have `get` permission without `list`.
    const listed = keys.length > MAX_SINGLE_READS && (await list(collection, false).catch(() => undefined));
    if (listed) return listed.filter(({ metadata }) => names.has(metadata.name));
    return (await eachOf(keys, (key) => readLive({ client }, key))).filter((object) => object !== undefined);
  }

  return {
    summaries: async (collection) => (await list(collection, true)).map(summaryOf),
    members: async (collection, keys) =>
      eachOf(await read(collection, keys), async (object) => {
        const health = await healthOf(object);
        return {
          summary: summaryOf(object),
          node: nodeOf(object, health, shownLabels),
          claimPrefixes: claimPrefixesOf(object),
          changesAtMs: health?.changesAtMs,
        };
      }),
  };
}

/** Lists each collection once, however often it is asked. */
export function searchingOnce(source: TreeSource): TreeSource {
  const listed = new Map<string, ReturnType<TreeSource['summaries']>>();
  return {
    ...source,
    summaries(collection, usual) {
      const summaries = listed.get(collectionText(collection)) ?? source.summaries(collection, usual);
      listed.set(collectionText(collection), summaries);
      return summaries;
    },
  };
}
