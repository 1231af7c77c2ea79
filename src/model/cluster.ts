/** What may be known of a destination cluster without its credentials. Safe in a history. */
export interface ClusterInfo {
  readonly name: string;
  readonly server: string;
  /** The namespaces that its credentials are limited to; empty for all. */
  readonly namespaces: readonly string[];
  /** With `namespaces`: whether cluster-scoped resources may be managed too. */
  readonly clusterResources: boolean;
  /** The project that it is scoped to; empty for none. */
  readonly project: string;
  readonly shard?: number;
  /** Its Secret has the `skip-reconcile` annotation. */
  readonly skipReconcile: boolean;
  /** Absent for the built-in `in-cluster`. */
  readonly secret?: { readonly name: string; readonly uid: string; readonly resourceVersion: string };
}
