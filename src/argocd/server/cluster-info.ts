import type { Dependencies } from '../../engine/context.ts';
import { allClusters } from '../../engine/destination/rules/choose-cluster.ts';
import { listableKinds } from '../../engine/tree/rules/child-kinds.ts';
import { timestamp } from '../../formats/duration.ts';
import { messageOf } from '../../messages/errors.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { publicMessage } from '../../state/conditions.ts';
import type { ServedApps } from './served-apps.ts';
import type { ServerCache } from './cache.ts';

/** How often a cluster's info is read. It is read sooner if its Secret, app count or reachability changes. */
const ASK_EVERY_MS = 60_000;

/** Argo CD's `ClusterInfo`. A cluster without apps is not contacted. */
async function infoOf(
  { clusters, live }: Dependencies,
  cluster: ClusterInfo,
  applicationsCount: number,
): Promise<object> {
  const now = timestamp(Date.now());
  const state = (status: string, message: string): object => ({
    applicationsCount,
    connectionState: { status, message, attemptedAt: now },
  });
  if (applicationsCount === 0) return state('Unknown', 'No application is deployed to this cluster.');
  try {
    const client = await clusters.clientFor(cluster);
    const { kubeVersion, apiVersions } = await client.capabilities();
    const resourcesCount = live(cluster.server).watched.size;
    return {
      ...state('Successful', ''),
      serverVersion: `v${kubeVersion}`,
      apiVersions,
      cacheInfo: { resourcesCount, apisCount: listableKinds(apiVersions).length, lastCacheSyncTime: now },
    };
  } catch (error) {
    return state('Failed', publicMessage(messageOf(error)));
  }
}

/** Returns a function that updates the info of this shard's clusters. A slow cluster does not delay the others. */
export function clusterInfoPublisher(
  dependencies: Dependencies,
  cache: ServerCache,
  fleet: ServedApps,
): () => Promise<unknown> {
  const published = new Map<string, { basis: string; at: number; isUnderWay: boolean }>();

  async function publish(cluster: ClusterInfo, applicationsCount: number): Promise<void> {
    const { server, secret } = cluster;
    const basis = [secret?.resourceVersion, applicationsCount, fleet.reachable.get(server)].join();
    const last = published.get(server);
    if (last?.isUnderWay) return;
    const isCurrent = last?.basis === basis && performance.now() - last.at < ASK_EVERY_MS;
    const attempt = { basis, at: isCurrent ? last.at : performance.now(), isUnderWay: true };
    published.set(server, attempt);
    try {
      if (isCurrent && (await cache.hasClusterInfo(server))) return;
      await cache.setClusterInfo(server, await infoOf(dependencies, cluster, applicationsCount));
    } finally {
      attempt.isUnderWay = false;
    }
  }

  return () => {
    const { clusters, settings, apps } = fleet.known;
    const all = allClusters([...clusters.values()], settings.inClusterEnabled).filter(fleet.ownsCluster);
    const counts = new Map<string | undefined, number>();
    for (const app of apps.values()) {
      const server = fleet.clusterNamedBy(app)?.server;
      counts.set(server, (counts.get(server) ?? 0) + 1);
    }
    const gone = [...published.keys()].filter((server) => !all.some((cluster) => cluster.server === server));
    for (const server of gone) published.delete(server);
    return Promise.all([
      ...gone.map((server) => cache.setClusterInfo(server, undefined)),
      ...all.map((cluster) => publish(cluster, counts.get(cluster.server) ?? 0)),
    ]);
  };
}
