/** A destination cluster without its credentials. It is safe to store in Temporal's history. */
export interface ClusterInfo {
  readonly name: string;
  readonly server: string;
  /** The namespaces to which the credentials are limited. Empty means all. */
  readonly namespaces: readonly string[];
  /** With `namespaces`: whether cluster-scoped resources may be managed too. */
  readonly clusterResources: boolean;
  /** The project to which the cluster is scoped. Empty means none. */
  readonly project: string;
  readonly shard?: number;
  /** True if the cluster's Secret has the `skip-reconcile` annotation. */
  readonly skipReconcile: boolean;
  /** Absent for the built-in `in-cluster`. */
  readonly secret?: { readonly name: string; readonly uid: string; readonly resourceVersion: string };
}
