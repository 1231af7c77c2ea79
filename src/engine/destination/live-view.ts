import { LRUCache } from 'lru-cache';
import { upTo } from '../../cache/memory-limit.ts';
import { toJson } from '../../formats/json.ts';
import { keyText, type KubeObject, type ResourceKey, type VersionedKey } from '../../model/object.ts';
import type { Finding } from '../refresh/rules/findings.ts';

/**
 * How long an object's content is cached: long enough for the next step on a busy worker. A watch event for
 * another version evicts it sooner.
 */
const CONTENT_LIFE_MS = 20_000;
const CONTENT_BYTES = 8 * 1024 * 1024;

/** Both fields are undefined for a resource that does not exist. */
export interface Version {
  readonly uid: string | undefined;
  readonly resourceVersion: string | undefined;
}

/** A resource as its watch last reported it. */
export interface Watched extends Version {
  readonly key: VersionedKey;
  readonly owner: string | undefined;
  /** True if the resource is being deleted. Always false for a hook, whose result must still be read. */
  readonly leaving: boolean;
}

/** A cached Synced result, with a fingerprint of everything that the comparison depended on. */
export interface Verdict {
  readonly fingerprint: string;
  readonly uid: string | undefined;
  readonly finding: Finding;
}

/** The version of a resource that a step of this worker last read or wrote. */
export interface Seen extends Version {
  readonly app: string;
  readonly written: boolean;
  /** Kept only briefly, for the next step. */
  content?: { readonly object: KubeObject | undefined };
  verdict?: Verdict;
  /** `sent` once this worker has requested the deletion, `reported` once the watch has confirmed it. */
  removal?: 'sent' | 'reported';
}

/** One destination cluster, as this worker's watches and steps last saw it. */
export interface ClusterView {
  /** By `keyText`. Holds only resources that an app owns or lists. */
  readonly watched: ReadonlyMap<string, Watched>;
  /** Kinds whose watch is broken, so that `watched` may be far behind. */
  readonly brokenKinds: Set<string>;
  observe(id: string, watched: Watched | undefined): void;
  /**
   * Drops a resource whose watch has stopped. Unlike `observe(id, undefined)`, this does not imply a
   * deletion.
   */
  forget(id: string): void;
  /**
   * Whether this worker deleted the resource, and a working watch has confirmed that and shows no
   * replacement.
   */
  isRemoved(key: ResourceKey): boolean;
  ownedBy(instance: string): VersionedKey[];
  note(app: string, key: ResourceKey, found: { object: KubeObject | undefined; written: boolean }): Seen;
  seen(id: string): Seen | undefined;
}

export type LiveView = (server: string) => ClusterView;

/**
 * Some aggregated APIs set no resourceVersion. Use a placeholder, because undefined means that the object is
 * absent.
 */
function versionOf(object: KubeObject | undefined): string | undefined {
  return object && (object.metadata.resourceVersion ?? 'none');
}

export function createLiveView(): LiveView {
  const seen = new LRUCache<string, Seen>(upTo(200_000));
  const withContent = new LRUCache<string, Seen>({
    maxSize: CONTENT_BYTES,
    ttl: CONTENT_LIFE_MS,
    dispose: (entry) => delete entry.content,
  });
  const views = new Map<string, ClusterView>();

  function createView(server: string): ClusterView {
    const watched = new Map<string, Watched>();
    const owned = new Map<string | undefined, Map<string, VersionedKey>>();
    const view: ClusterView = {
      watched,
      brokenKinds: new Set(),
      forget(id) {
        delete seen.peek(server + id)?.removal;
        view.observe(id, undefined);
      },
      isRemoved: (key) =>
        seen.peek(server + keyText(key))?.removal === 'reported' &&
        !watched.has(keyText(key)) &&
        !view.brokenKinds.has(key.kind),
      observe(id, now) {
        const { owner, uid } = watched.get(id) ?? {};
        const entry = seen.peek(server + id);
        if (entry?.removal && now === undefined && uid === entry.uid) entry.removal = 'reported';
        if (owned.get(owner)?.delete(id) && owned.get(owner)?.size === 0) owned.delete(owner);
        if (now === undefined) watched.delete(id);
        else watched.set(id, now);
        if (now?.owner !== undefined)
          owned.set(now.owner, (owned.get(now.owner) ?? new Map<string, VersionedKey>()).set(id, now.key));
        if (seen.peek(server + id)?.resourceVersion !== now?.resourceVersion) withContent.delete(server + id);
      },
      ownedBy: (instance) => [...(owned.get(instance)?.values() ?? [])],
      note(app, key, { object, written }) {
        const id = server + keyText(key);
        const entry: Seen = { app, uid: object?.metadata.uid, resourceVersion: versionOf(object), written };
        seen.set(id, entry);
        withContent.set(id, entry, { size: toJson(object ?? null).length });
        if (withContent.has(id)) entry.content = { object };
        return entry;
      },
      // Look in `withContent` first, because that lookup evicts expired content.
      seen: (id) => withContent.get(server + id) ?? seen.peek(server + id),
    };
    return view;
  }

  return (server) => {
    const view = views.get(server) ?? createView(server);
    views.set(server, view);
    return view;
  };
}
