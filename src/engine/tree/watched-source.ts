import type { KubeClient } from '../../kube/types.ts';
import { keyText } from '../../model/object.ts';
import { isCustomKind } from '../health/rules/index.ts';
import { type Collection, collectionText, type Member, searchingOnce, type TreeSource } from './source.ts';
import type { TreeWatches } from './watches.ts';

/**
 * How long the results of a search of all kinds are reused. The time is shorter after a custom resource changes,
 * because its operator may have created a child of a new kind.
 */
const SEARCH_MS = { usual: 30_000, afterCustomChange: 2000 };

/** A source that re-reads only the objects that its watches report as changed. */
export interface WatchedSource extends TreeSource {
  /** Whether the kinds that are not watched are due to be searched again. */
  isSearchDue(): boolean;
  searchAgain(): void;
  close(): void;
}

/**
 * Watches the kinds that a tree has or is expected to have, and calls `onChange` whenever one of their objects
 * changes.
 */
export function watchedSource(
  direct: TreeSource,
  { client, watches, onChange }: { client: KubeClient; watches: TreeWatches; onChange: () => void },
): WatchedSource {
  const known = new Map<string, Map<string, Member>>();
  let search = { source: searchingOnce(direct), at: performance.now(), lastsMs: SEARCH_MS.usual };
  let closed = false;
  const listener = (): void => onChange();
  const listen = (collection: Collection): ReturnType<TreeWatches['listen']> =>
    closed
      ? Promise.reject(new Error('the tree is no longer followed'))
      : watches.listen(client, collection, listener);

  return {
    async summaries(collection, usual) {
      const items = usual || known.has(collectionText(collection)) ? await listen(collection) : undefined;
      return items ? [...items.values()] : search.source.summaries(collection, usual);
    },
    async members(collection, keys) {
      const items = await listen(collection);
      const kept = known.get(collectionText(collection)) ?? new Map<string, Member>();
      known.set(collectionText(collection), kept);
      const versionOf = ({ namespace, name }: Member['summary']): string | undefined =>
        items?.get(`${namespace}/${name}`)?.resourceVersion;
      for (const [id, { summary, changesAtMs = Infinity }] of kept) {
        if (summary.resourceVersion === versionOf(summary) && Date.now() < changesAtMs) continue;
        kept.delete(id);
        if (items && isCustomKind(summary)) search.lastsMs = SEARCH_MS.afterCustomChange;
      }
      const unread = keys.filter(
        (key) => !kept.has(keyText(key)) && items?.has(`${key.namespace}/${key.name}`) !== false,
      );
      for (const member of await direct.members(collection, unread)) kept.set(keyText(member.node), member);
      return keys.flatMap((key) => kept.get(keyText(key)) ?? []);
    },
    isSearchDue: () => performance.now() - search.at >= search.lastsMs,
    searchAgain() {
      search = { source: searchingOnce(direct), at: performance.now(), lastsMs: SEARCH_MS.usual };
    },
    close() {
      closed = true;
      watches.leave(listener);
    },
  };
}
