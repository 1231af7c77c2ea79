import type { Dependencies } from '../../engine/context.ts';
import type { Watched } from '../../engine/destination/live-view.ts';
import { isHook } from '../../engine/sync/rules/hooks.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { messageOf } from '../../messages/errors.ts';
import { keyText, type VersionedKey, versionedKeyOf } from '../../model/object.ts';
import type { Tracking } from '../../model/settings.ts';
import { ownerOf } from '../../model/tracking.ts';
import { mirror } from '../../kube/mirror.ts';

/**
 * A kind that no app lists any more is watched this much longer, because a sync may be about to list it
 * again.
 */
const LINGER_MS = 60_000;
const RECONNECT_MS = 5000;

export interface WatchEvents {
  /** A resource that an app owns, owned or lists has changed. */
  onResource(id: string, owners: readonly (string | undefined)[]): void;
  /** The watch for these resources has failed or, if `error` is undefined, has recovered. */
  onBroken(ids: readonly string[], error: Error | undefined): void;
}

/** The metadata watches of one cluster: one for each kind that its apps list, and no other. */
export interface ClusterWatches {
  /** For each resource, the apps whose status lists it. */
  readonly claims: ReadonlyMap<string, ReadonlySet<string>>;
  claim(app: string, key: VersionedKey): void;
  release(app: string, key: VersionedKey): void;
  /** The resources whose watch is broken, with the cause. */
  unwatched(): { readonly ids: readonly string[]; readonly error: Error }[];
  /**
   * Resolves when the watch for this resource has completed its first list, has failed or has been stopped.
   */
  untilListed(key: VersionedKey): Promise<void> | undefined;
  stop(): void;
}

interface KindWatch {
  readonly kind: string;
  readonly ids: Set<string>;
  readonly controller: AbortController;
  readonly begun: Promise<void>;
  readonly onBegun: () => void;
  error?: Error;
}

function kindWatch(kind: string): KindWatch {
  const controller = new AbortController();
  let onBegun = (): void => undefined;
  const begun = new Promise<void>((resolve) => (onBegun = resolve));
  controller.signal.addEventListener('abort', () => onBegun());
  return { kind, ids: new Set(), controller, begun, onBegun };
}

export function watchCluster(
  { clusters, live, logger }: Dependencies,
  cluster: ClusterInfo,
  tracking: Tracking,
  events: WatchEvents,
): ClusterWatches {
  const view = live(cluster.server);
  const claims = new Map<string, Set<string>>();
  const watches = new Map<string, KindWatch>();
  // Credentials that are limited to some namespaces cannot watch across them.
  const scopeOf = (key: VersionedKey): string => (cluster.namespaces.length > 0 ? key.namespace : '');
  const watchId = (key: VersionedKey): string => keyText({ ...key, namespace: scopeOf(key), name: '' });

  function setBroken(watch: KindWatch, error: Error | undefined): void {
    watch.error = error;
    view.brokenKinds.clear();
    for (const other of watches.values()) if (other.error) view.brokenKinds.add(other.kind);
    if (error)
      logger.warn({ cluster: cluster.server, kind: watch.kind, error: error.message }, 'cannot watch a kind');
    events.onBroken([...watch.ids], error);
    if (error) watch.onBegun();
  }

  async function run(watch: KindWatch, key: VersionedKey): Promise<void> {
    const { signal } = watch.controller;
    const client = (await clusters.clientFor(cluster)).scoped({ signal });
    if (signal.aborted) return;
    if (watch.error) setBroken(watch, undefined);
    const { items, listed } = mirror<Watched>(
      client,
      { group: key.group, kind: key.kind },
      {
        namespace: scopeOf(key) || undefined,
        metadataOnly: true,
        keep(object) {
          const found = {
            key: versionedKeyOf(object),
            uid: object.metadata.uid,
            resourceVersion: object.metadata.resourceVersion,
            owner: ownerOf(object, tracking),
            leaving: object.metadata.deletionTimestamp !== undefined && !isHook(object),
          };
          return found.owner !== undefined || claims.has(keyText(found.key)) ? found : undefined;
        },
        onChange(before, after) {
          if (signal.aborted || before?.resourceVersion === after?.resourceVersion) return;
          const id = keyText((after ?? before)?.key ?? {});
          view.observe(id, after);
          events.onResource(id, [before?.owner, after?.owner]);
        },
        onListed() {
          // A resource that was created and deleted between two lists produces no event, so report it here.
          for (const id of watch.ids)
            if (!view.watched.has(id) && view.seen(id)?.resourceVersion !== undefined)
              events.onResource(id, []);
        },
        onBroken: (error) => setBroken(watch, error),
      },
    );
    signal.addEventListener('abort', () => items.forEach((item) => view.forget(keyText(item.key))));
    await listed;
    // A resource that was deleted before the watch began produces no event, so report it here.
    for (const id of watch.ids) if (!view.watched.has(id) && !view.seen(id)) events.onResource(id, []);
    watch.onBegun();
  }

  function start(watch: KindWatch, key: VersionedKey): void {
    run(watch, key).catch((error: unknown) => {
      if (watch.controller.signal.aborted) return;
      if (!watch.error) setBroken(watch, new Error(messageOf(error)));
      setTimeout(() => start(watch, key), RECONNECT_MS).unref();
    });
  }

  function stopIfUnused(id: string): void {
    const watch = watches.get(id);
    if (watch?.ids.size !== 0) return;
    watches.delete(id);
    if (watch.error) setBroken(watch, undefined);
    watch.controller.abort();
  }

  return {
    claims,
    claim(app, key) {
      const id = keyText(key);
      claims.set(id, (claims.get(id) ?? new Set()).add(app));
      const running = watches.get(watchId(key));
      const watch = running ?? kindWatch(key.kind);
      watch.ids.add(id);
      watches.set(watchId(key), watch);
      if (running === undefined) start(watch, key);
    },
    release(app, key) {
      const id = keyText(key);
      if (!claims.get(id)?.delete(app) || claims.get(id)?.size !== 0) return;
      claims.delete(id);
      const watch = watches.get(watchId(key));
      watch?.ids.delete(id);
      if (watch?.ids.size === 0) setTimeout(() => stopIfUnused(watchId(key)), LINGER_MS).unref();
    },
    untilListed: (key) => watches.get(watchId(key))?.begun,
    unwatched: () =>
      [...watches.values()].flatMap(({ ids, error }) => (error ? [{ ids: [...ids], error }] : [])),
    stop() {
      for (const watch of watches.values()) watch.controller.abort();
      watches.clear();
      view.brokenKinds.clear();
    },
  };
}
