import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import type { NamespacedName } from '../../model/object.ts';
import type { Settings } from '../../model/settings.ts';
import type { Wake } from '../../model/wake.ts';

/** The data from a worker's watches that is needed to publish to Redis. */
export interface ServedApps {
  readonly known: {
    /** By `namespace/name`. */
    readonly apps: ReadonlyMap<string, Application>;
    readonly clusters: ReadonlyMap<string, ClusterInfo>;
    readonly settings: Settings;
  };
  /** By server URL: whether the cluster is answering its watches. */
  readonly reachable: ReadonlyMap<string, boolean>;
  apps(): Application[];
  readonly isApp: (name: NamespacedName) => boolean;
  readonly ownsCluster: (cluster: ClusterInfo) => boolean;
  clusterNamedBy(app: Application): ClusterInfo | undefined;
  refresh(app: Application, wake: Wake): void;
}
