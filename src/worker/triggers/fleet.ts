import { LRUCache } from 'lru-cache';
import { isGit, repositoryName } from '../../engine/repository/rules/name.ts';
import { allClusters, clusterFinder } from '../../engine/destination/rules/choose-cluster.ts';
import { isRunning } from '../../state/operation.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { compareText } from '../../formats/compare-text.ts';
import { digestOf } from '../../formats/digest.ts';
import type { NamespacedName } from '../../model/object.ts';
import type { Settings } from '../../model/settings.ts';
import type { Source } from '../../model/source.ts';
import type { Wake } from '../../model/wake.ts';
import type { AppSummary } from './summary.ts';
import type { Waker } from './waker.ts';

/** This worker's share of the destination clusters: shard `index` (from 0) of `count`. */
export interface Shard {
  readonly index: number;
  readonly count: number;
}

/** What the watches have shown so far. */
export interface Known {
  /** The apps of this shard in `abridged` form, by `namespace/name`. */
  readonly apps: ReadonlyMap<string, Application>;
  /** Summaries of the apps of all shards, by `namespace/name`. */
  readonly summaries: ReadonlyMap<string, AppSummary>;
  /** The registered clusters, by Secret name. Any change replaces the whole map. */
  readonly clusters: ReadonlyMap<string, ClusterInfo>;
  readonly settings: Settings;
}

/** An app or its summary. */
type Placed = Pick<AppSummary, 'metadata' | 'spec'>;

/**
 * The apps that this worker's triggers serve, and the ways to wake them. Destinations are only matched
 * against the watched clusters here, and never resolved.
 */
export interface Fleet {
  readonly known: Known;
  /** For each server URL, whether the cluster is answering its watches. */
  readonly reachable: Map<string, boolean>;
  /** See `WatchedApps.upToDate`. */
  readonly upToDate: Set<string>;
  /** The apps of this shard. */
  apps(): Application[];
  /** Whether this Application exists in any shard. */
  readonly isApp: (name: NamespacedName) => boolean;
  owns(app: Placed): boolean;
  readonly ownsCluster: (cluster: ClusterInfo) => boolean;
  /** The first cluster that matches the app's destination. It decides the shard and what to watch. */
  clusterNamedBy(app: Placed): ClusterInfo | undefined;
  /** Wakes the app's refresh, and its sync or finalization. */
  wake(app: Application, wake: Wake): void;
  /** Wakes only the sync or finalization, if one is under way. */
  nudge(app: Application, wake: Wake): void;
  refresh(app: Placed, wake: Wake): void;
  /**
   * The name of this shard's `refreshRepository` workflow for a source. Undefined if the source is not in
   * Git.
   */
  repositoryOf(source: Source): string | undefined;
  /**
   * Reports that a source may have a new revision. A Git source wakes its repository's workflow, and any
   * other wakes the app's refresh.
   */
  sourceMoved(app: Placed, source: Source, reason: string): void;
}

export function nameOfApp({ metadata }: Pick<Placed, 'metadata'>): string {
  return `${metadata.namespace}/${metadata.name}`;
}

function shardOf(cluster: ClusterInfo, count: number): number {
  return (cluster.shard ?? Number.parseInt(digestOf(cluster.server).slice(0, 8), 16)) % count;
}

/** The assignment of clusters to this shard, cached until the clusters or the settings change. */
interface Division extends Pick<Known, 'clusters' | 'settings'> {
  readonly find: ReturnType<typeof clusterFinder>;
  readonly own: ReadonlySet<ClusterInfo>;
}

function divide({ clusters, settings }: Known, isOwn: Fleet['ownsCluster']): Division {
  // Sort, so that all workers pick the same cluster for an ambiguous destination, whatever the order of their
  // events.
  const registered = [...clusters].toSorted(([a], [b]) => compareText(a, b)).map(([, cluster]) => cluster);
  const all = allClusters(registered, settings.inClusterEnabled);
  return { clusters, settings, find: clusterFinder(all), own: new Set(all.filter(isOwn)) };
}

export function createFleet(known: Known, waker: Waker, shard: Shard, namespace: string): Fleet {
  const ownsCluster = (cluster: ClusterInfo): boolean => shardOf(cluster, shard.count) === shard.index;
  let last: Division | undefined;
  const division = (): Division =>
    last?.clusters === known.clusters && last.settings === known.settings
      ? last
      : (last = divide(known, ownsCluster));
  const clusterNamedBy = (app: Placed): ClusterInfo | undefined => division().find(app.spec.destination);
  const owns = (app: Placed): boolean => {
    const cluster = clusterNamedBy(app);
    return cluster ? division().own.has(cluster) : shard.index === 0;
  };
  const send = (kind: 'refresh' | 'sync' | 'finalize', app: Placed, wake: Wake): void => {
    if (owns(app))
      waker.wake(kind, { namespace: app.metadata.namespace ?? '', name: app.metadata.name }, wake);
  };
  const nudge = (app: Application, wake: Wake): void => {
    if (isRunning(app.status?.operationState)) send('sync', app, wake);
    else if (app.metadata.deletionTimestamp !== undefined) send('finalize', app, wake);
  };
  const repositories = new LRUCache<string, string>({
    max: 10_000,
    memoMethod: (url) => repositoryName(url, shard.index),
  });
  const repositoryOf = (source: Source): string | undefined =>
    isGit(source) ? repositories.memo(source.repoURL) : undefined;
  return {
    known,
    repositoryOf,
    sourceMoved(app, source, reason) {
      const name = repositoryOf(source);
      if (name === undefined) send('refresh', app, { reason, checkSource: true });
      else waker.wake('repository', { namespace, name }, { reason });
    },
    reachable: new Map(),
    upToDate: new Set(),
    isApp: (app) => known.summaries.has(`${app.namespace}/${app.name}`),
    owns,
    ownsCluster,
    clusterNamedBy,
    apps: () => [...known.apps.values()],
    nudge,
    refresh: (app, wake) => send('refresh', app, wake),
    wake(app, wake) {
      send('refresh', app, wake);
      nudge(app, wake);
    },
  };
}
