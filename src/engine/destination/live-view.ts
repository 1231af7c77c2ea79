import { LRUCache } from 'lru-cache';
import { upTo } from '../../bounds/cache-size.ts';
import { keyText, type KubeObject, type ResourceKey, type VersionedKey } from '../../model/object.ts';
import { sizedCache } from '../memos.ts';

/** Long enough for one step to hand an object to the next on a busy worker. A watch event drops it sooner. */
const RECENT_MS = 20_000;

/** What a watch last said of a resource. */
export interface Watched {
  readonly key: VersionedKey;
  readonly resourceVersion: string | undefined;
  readonly owner: string | undefined;
  /** It is being deleted, and is no hook, whose result would be worth a look. */
  readonly leaving: boolean;
}

/** What a step of this worker last read or wrote. No `resourceVersion` means that it was absent. */
export interface Seen {
  readonly app: string;
  readonly resourceVersion: string | undefined;
  readonly written: boolean;
}

export interface Recent {
  readonly object: KubeObject | undefined;
  readonly written: boolean;
}

/** One destination cluster, as this worker's watches and steps last saw it. */
export interface ClusterView {
  /** By `keyText`. Holds only resources that an app owns or lists. */
  readonly watched: ReadonlyMap<string, Watched>;
  /** Kinds whose watch is broken, so that `watched` may be far behind. */
  readonly brokenKinds: Set<string>;
  observe(id: string, watched: Watched | undefined): void;
  ownedBy(instance: string): VersionedKey[];
  note(app: string, key: ResourceKey, recent: Recent): void;
  seen(id: string): Seen | undefined;
  recent(id: string): Recent | undefined;
}

export type LiveView = (server: string) => ClusterView;

/** Some aggregated APIs keep no versions, and such an object must not pass for an absent one. */
function versionOf(object: KubeObject | undefined): string | undefined {
  return object && (object.metadata.resourceVersion ?? 'none');
}

export function createLiveView(): LiveView {
  const seen = new LRUCache<string, Seen>(upTo(200_000));
  const recent = sizedCache<Recent>(8, RECENT_MS);
  const views = new Map<string, ClusterView>();

  function createView(server: string): ClusterView {
    const watched = new Map<string, Watched>();
    const owned = new Map<string | undefined, Map<string, VersionedKey>>();
    return {
      watched,
      brokenKinds: new Set(),
      observe(id, now) {
        const { owner } = watched.get(id) ?? {};
        if (owned.get(owner)?.delete(id) && owned.get(owner)?.size === 0) owned.delete(owner);
        if (now === undefined) watched.delete(id);
        else watched.set(id, now);
        if (now?.owner !== undefined)
          owned.set(now.owner, (owned.get(now.owner) ?? new Map<string, VersionedKey>()).set(id, now.key));
        const held = versionOf(recent.peek(server + id)?.object);
        if (held !== now?.resourceVersion) recent.delete(server + id);
      },
      ownedBy: (instance) => [...(owned.get(instance)?.values() ?? [])],
      note(app, key, { object, written }) {
        const id = server + keyText(key);
        seen.set(id, { app, resourceVersion: versionOf(object), written });
        recent.set(id, { object, written });
      },
      seen: (id) => seen.peek(server + id),
      recent: (id) => recent.peek(server + id),
    };
  }

  return (server) => {
    const view = views.get(server) ?? createView(server);
    views.set(server, view);
    return view;
  };
}
