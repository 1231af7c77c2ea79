import type { Destination } from '../../../model/application.ts';
import type { ClusterInfo } from '../../../model/cluster.ts';
import { hideUrlCredentials } from '../../../messages/errors.ts';
import { IN_CLUSTER } from '../../../model/names.ts';

export type ClusterChoice =
  | { readonly kind: 'found'; readonly cluster: ClusterInfo }
  | { readonly kind: 'invalid' | 'unregistered' | 'ambiguous'; readonly message: string };

const BUILT_IN: ClusterInfo = {
  ...IN_CLUSTER,
  namespaces: [],
  clusterResources: true,
  project: '',
  skipReconcile: false,
};

export function trimServer(server: string): string {
  let end = server.length;
  while (server[end - 1] === '/') end--;
  return server.slice(0, end);
}

/** Validates a destination's fields, without looking at the registered clusters. */
export function destinationProblem(destination: Destination): string | undefined {
  if (destination.server && destination.name) {
    return `application destination can't have both name and server defined: ${destination.name} ${hideUrlCredentials(destination.server)}`;
  }
  if (!destination.server && !destination.name) {
    return 'application destination has neither name nor server: set spec.destination.server or spec.destination.name';
  }
  return undefined;
}

/** The registered clusters, plus the built-in `in-cluster` unless a Secret overrides it or it is disabled. */
export function allClusters(
  registered: readonly ClusterInfo[],
  inClusterEnabled: boolean,
): readonly ClusterInfo[] {
  if (!inClusterEnabled) return registered.filter((cluster) => cluster.server !== IN_CLUSTER.server);
  return registered.some((cluster) => cluster.server === IN_CLUSTER.server)
    ? registered
    : [...registered, BUILT_IN];
}

/** Whether a destination matches this cluster. It may match others too; `chooseCluster` detects that. */
export function namesCluster(destination: Destination, cluster: ClusterInfo): boolean {
  return destination.server
    ? trimServer(hideUrlCredentials(destination.server)) === cluster.server
    : destination.name === cluster.name;
}

/** Returns a constant-time lookup of the first cluster that matches a destination. */
export function clusterFinder(
  clusters: readonly ClusterInfo[],
): (destination: Destination) => ClusterInfo | undefined {
  const by = (field: 'server' | 'name'): Map<string | undefined, ClusterInfo> =>
    new Map(clusters.toReversed().map((cluster) => [cluster[field], cluster]));
  const [byServer, byName] = [by('server'), by('name')];
  return ({ server, name }) =>
    server ? byServer.get(trimServer(hideUrlCredentials(server))) : byName.get(name);
}

export function chooseCluster(
  destination: Destination,
  registered: readonly ClusterInfo[],
  inClusterEnabled = true,
): ClusterChoice {
  const problem = destinationProblem(destination);
  if (problem !== undefined) return { kind: 'invalid', message: problem };
  const matches = allClusters(registered, inClusterEnabled).filter((cluster) =>
    namesCluster(destination, cluster),
  );
  const [cluster] = matches;
  if (cluster === undefined) {
    const local =
      destination.name === IN_CLUSTER.name || trimServer(destination.server ?? '') === IN_CLUSTER.server;
    if (local && !inClusterEnabled) {
      return {
        kind: 'invalid',
        message: 'the in-cluster destination is disabled by cluster.inClusterEnabled in argocd-cm',
      };
    }
    const message = destination.server
      ? `cluster "${hideUrlCredentials(destination.server)}" not found: register it with a cluster Secret`
      : `there are no clusters with this name: ${destination.name}: register it with a cluster Secret`;
    return { kind: 'unregistered', message };
  }
  if (!destination.server && matches.length > 1) {
    const servers = matches.map((match) => match.server).toSorted();
    return {
      kind: 'ambiguous',
      message: `there are ${matches.length} clusters with the same name "${destination.name}": ${servers.join(', ')}`,
    };
  }
  return { kind: 'found', cluster };
}
