import { setTimeout as sleep } from 'node:timers/promises';
import type { Dependencies } from '../../engine/context.ts';
import { skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { isExcluded } from '../../engine/destination/rules/exclusions.ts';
import { keyOfEntry } from '../../engine/refresh/rules/findings.ts';
import { isTransient, UnknownKindError, UnreachableError } from '../../kube/errors.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { keyText, type VersionedKey } from '../../model/object.ts';
import { appOfInstance } from '../../model/tracking.ts';
import type { AppListener } from './applications.ts';
import { type Fleet, nameOfApp } from './fleet.ts';
import { GATHER_MS, routeChanges } from './resource-changes.ts';
import { type ClusterWatches, watchCluster } from './resource-watches.ts';

export interface ResourceTriggers {
  readonly onApp: AppListener;
  /** Restarts the watches of these servers, or of all. */
  readonly rewatch: (servers?: readonly string[]) => void;
  /**
   * Wakes the apps that have resources that cannot be watched. Polling is the only way to notice their drift.
   */
  wakeUnwatched(): void;
  /**
   * Resolves when the app's resource kinds have been listed. Until then its resources cause no wakes, because
   * the caller compares them itself.
   */
  untilListed(app: Application): Promise<void>;
  stop(): void;
}

interface Listed {
  readonly server: string;
  readonly keys: ReadonlyMap<string, VersionedKey>;
}

/**
 * Watches the resources that the apps' statuses list, and routes each change to the apps that own or list the
 * resource.
 */
export function resourceTriggers(dependencies: Dependencies, fleet: Fleet): ResourceTriggers {
  const { namespace, live } = dependencies;
  const servers = new Map<string, ClusterWatches>();
  const listedBy = new Map<string, Listed>();
  const beingListed = new Set<string>();
  const changes = routeChanges(dependencies, fleet, {
    appsFor: (...args) => appsFor(...args).filter((app) => !beingListed.has(nameOfApp(app))),
    isStillLeaving,
  });

  function appsFor(
    server: string,
    ids: readonly string[],
    owners: readonly (string | undefined)[] = [],
  ): Application[] {
    const marked = owners.flatMap((owner) => (owner === undefined ? [] : [appOfInstance(owner, namespace)]));
    const names = new Set([
      ...ids.flatMap((id) => [...(servers.get(server)?.claims.get(id) ?? [])]),
      ...marked.map((app) => `${app.namespace}/${app.name}`),
    ]);
    return [...names].flatMap(
      (name) => (listedBy.get(name)?.server === server && fleet.known.apps.get(name)) || [],
    );
  }

  /**
   * A deletion proceeds only when a whole wave is gone, so it is woken only when no resource is still
   * terminating.
   */
  function isStillLeaving(app: Application): boolean {
    const listed = app.metadata.deletionTimestamp ? listedBy.get(nameOfApp(app)) : undefined;
    return (
      listed !== undefined &&
      [...listed.keys.keys()].some((id) => live(listed.server).watched.get(id)?.leaving)
    );
  }

  function watchesOf(cluster: ClusterInfo): ClusterWatches {
    const { server } = cluster;
    const watches =
      servers.get(server) ??
      watchCluster(dependencies, cluster, fleet.known.settings.tracking, {
        onResource: (id, owners) => changes.add({ server, id, owners }),
        onBroken(ids, error) {
          if (error !== undefined && !(error instanceof UnreachableError)) return;
          fleet.reachable.set(server, error === undefined);
          const reason = error ? 'its cluster does not answer' : 'its cluster answers again';
          for (const app of appsFor(server, ids)) fleet.wake(app, { reason, checkLive: true });
        },
      });
    if (!servers.has(server)) fleet.reachable.set(server, true);
    servers.set(server, watches);
    return watches;
  }

  function index(name: string, app: Application | undefined): void {
    const before = listedBy.get(name);
    const named = app && !skipsReconciling(app) ? fleet.clusterNamedBy(app) : undefined;
    const cluster = named?.skipReconcile ? undefined : named;
    const keys = new Map(
      (cluster ? (app?.status?.resources ?? []) : []).map((entry) => [keyText(entry), keyOfEntry(entry)]),
    );
    const stays = before?.server === cluster?.server;
    for (const [id, key] of before?.keys ?? [])
      if (!stays || !keys.has(id)) servers.get(before?.server ?? '')?.release(name, key);
    listedBy.delete(name);
    if (cluster === undefined) return;
    listedBy.set(name, { server: cluster.server, keys });
    for (const [id, key] of keys) {
      if (!(stays && before?.keys.has(id)) && !isExcluded(fleet.known.settings, key, cluster.server))
        watchesOf(cluster).claim(name, key);
    }
  }

  function stop(which: readonly string[] = [...servers.keys()]): void {
    for (const server of which) {
      servers.get(server)?.stop();
      servers.delete(server);
      fleet.reachable.delete(server);
    }
    for (const [name, { server }] of listedBy) if (which.includes(server)) listedBy.delete(name);
  }

  return {
    onApp(before, after) {
      const app = after ?? before;
      if (app) index(nameOfApp(app), after);
      // A deletion that has just begun reads every resource itself, so withheld wakes are dropped.
      const deletionBegan = after?.metadata.deletionTimestamp && !before?.metadata.deletionTimestamp;
      if (after && !deletionBegan) changes.passOn(after);
      else if (app) changes.forget(app);
    },
    async untilListed(app) {
      const { server = '', keys } = listedBy.get(nameOfApp(app)) ?? {};
      beingListed.add(nameOfApp(app));
      for (const key of keys?.values() ?? []) await servers.get(server)?.untilListed(key);
      // Let the batch of events from those lists be flushed first.
      await sleep(2 * GATHER_MS);
      beingListed.delete(nameOfApp(app));
    },
    rewatch(which) {
      stop(which);
      for (const [name, app] of fleet.known.apps)
        if (listedBy.get(name)?.server !== fleet.clusterNamedBy(app)?.server) index(name, app);
    },
    wakeUnwatched() {
      for (const [server, watches] of servers) {
        const ids = watches
          .unwatched()
          .flatMap((broken) =>
            isTransient(broken.error) || broken.error instanceof UnknownKindError ? [] : broken.ids,
          );
        for (const app of appsFor(server, ids))
          fleet.refresh(app, { reason: 'a poll of resources that cannot be watched' });
      }
    },
    stop,
  };
}
