import type { Dependencies } from '../../engine/context.ts';
import { awaitsResources, skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { isExcluded } from '../../engine/destination/rules/exclusions.ts';
import { keyOfEntry } from '../../engine/refresh/rules/findings.ts';
import { isTransient, UnknownKindError, UnreachableError } from '../../kube/errors.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { describeKey, keyText, type VersionedKey } from '../../model/object.ts';
import { appOfInstance, instanceName } from '../../model/tracking.ts';
import type { Wake } from '../../model/wake.ts';
import type { AppListener } from './applications.ts';
import { type Fleet, nameOfApp } from './fleet.ts';
import { type ClusterWatches, watchCluster } from './resource-watches.ts';

/** The event of our own write can overtake its answer, and events come in bunches. */
const GATHER_MS = 10;

export interface ResourceTriggers {
  readonly onApp: AppListener;
  /** Starts the watches of these servers over, or of all. */
  readonly rewatch: (servers?: readonly string[]) => void;
  /** Wakes the apps whose resources may not be watched: a poll is their only notice of drift. */
  wakeUnwatched(): void;
  stop(): void;
}

interface Listed {
  readonly server: string;
  readonly keys: ReadonlyMap<string, VersionedKey>;
}

function describeId(id: string): string {
  const [, kind, namespace, ...name] = id.split('/');
  return describeKey({ kind, namespace, name: name.join('/') });
}

/** Wakes an app when one of its resources changes in a way that this worker has not seen yet. */
export function resourceTriggers(dependencies: Dependencies, fleet: Fleet): ResourceTriggers {
  const { namespace, live } = dependencies;
  const servers = new Map<string, ClusterWatches>();
  const listedBy = new Map<string, Listed>();
  const withheld = new Map<string, Wake>();
  let changes: { server: string; id: string; owners: readonly (string | undefined)[] }[] = [];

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

  /** A deletion goes on only when a whole wave is gone, so the last resource to go wakes it. */
  function isStillLeaving(app: Application): boolean {
    const listed = app.metadata.deletionTimestamp ? listedBy.get(nameOfApp(app)) : undefined;
    return (
      listed !== undefined &&
      [...listed.keys.keys()].some((id) => live(listed.server).watched.get(id)?.leaving)
    );
  }

  /** A signal to a sync that is closing makes Temporal run its last steps again, so only a waiting one gets any. */
  function passOn(app: Application): void {
    const wake = withheld.get(nameOfApp(app));
    if (wake === undefined || !awaitsResources(app) || isStillLeaving(app)) return;
    withheld.delete(nameOfApp(app));
    fleet.nudge(app, wake);
  }

  function flush(): void {
    const batch = changes;
    changes = [];
    for (const { server, id, owners } of batch) {
      const seen = live(server).seen(id);
      const now = live(server).watched.get(id);
      for (const app of appsFor(server, [id], owners)) {
        const instance = instanceName(
          { namespace: app.metadata.namespace ?? '', name: app.metadata.name },
          namespace,
        );
        const isKnown = seen?.app === instance && seen.resourceVersion === now?.resourceVersion;
        const wake = { reason: `${describeId(id)} ${now ? 'changed' : 'is gone'}`, changed: [id] };
        // That a refresh has read it tells a waiting sync nothing.
        if (!(isKnown && seen.written)) withheld.set(nameOfApp(app), wake);
        passOn(app);
        if (!isKnown && app.metadata.deletionTimestamp === undefined) fleet.refresh(app, wake);
      }
    }
  }

  function watchesOf(cluster: ClusterInfo): ClusterWatches {
    const { server } = cluster;
    const watches =
      servers.get(server) ??
      watchCluster(dependencies, cluster, fleet.known.settings.tracking, {
        onResource(id, owners) {
          if (changes.push({ server, id, owners }) === 1) setTimeout(flush, GATHER_MS);
        },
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
      if (after) passOn(after);
      else if (app) withheld.delete(nameOfApp(app));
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
          fleet.refresh(app, { reason: 'a poll of what cannot be watched' });
      }
    },
    stop,
  };
}
