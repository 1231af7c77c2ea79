export const ARGO_GROUP = 'argoproj.io';
export const ARGO_API_VERSION = 'argoproj.io/v1alpha1';
export const FIELD_MANAGER = 'argocd-controller';
/** The user name in `initiatedBy` for a rollout's syncs, as in Argo CD. */
export const ROLLOUT_USER = 'applicationset-controller';
export const IN_CLUSTER = { name: 'in-cluster', server: 'https://kubernetes.default.svc' } as const;
export const DEFAULT_PROJECT = 'default';

/** An empty `project` means the default one, as in Argo CD. */
export function projectNameOf(spec: { readonly project: string }): string {
  return spec.project || DEFAULT_PROJECT;
}

export const Annotation = {
  trackingId: 'argocd.argoproj.io/tracking-id',
  installationId: 'argocd.argoproj.io/installation-id',
  refresh: 'argocd.argoproj.io/refresh',
  /** Argo CD's server sets this together with most refresh requests. */
  hydrate: 'argocd.argoproj.io/hydrate',
  skipReconcile: 'argocd.argoproj.io/skip-reconcile',
  manifestGeneratePaths: 'argocd.argoproj.io/manifest-generate-paths',
  deletionApproved: 'argocd.argoproj.io/deletion-approved',
  migrationManager: 'argocd.argoproj.io/client-side-apply-migration-manager',
  syncWave: 'argocd.argoproj.io/sync-wave',
  syncOptions: 'argocd.argoproj.io/sync-options',
  compareOptions: 'argocd.argoproj.io/compare-options',
  ignoreHealthCheck: 'argocd.argoproj.io/ignore-healthcheck',
  hook: 'argocd.argoproj.io/hook',
  hookDeletePolicy: 'argocd.argoproj.io/hook-delete-policy',
  helmHook: 'helm.sh/hook',
  helmHookWeight: 'helm.sh/hook-weight',
  helmHookDeletePolicy: 'helm.sh/hook-delete-policy',
  helmResourcePolicy: 'helm.sh/resource-policy',
  lastApplied: 'kubectl.kubernetes.io/last-applied-configuration',
  /**
   * Confirms a waiting sync or deletion. The value is the ID of the confirmation, a space, and the user's
   * name.
   */
  confirmed: 'tiphys.io/confirmed',
  /**
   * Suspends the app's automated syncs, self-heals and rollouts. The value is `Signed`, with the end time as
   * its subject.
   */
  hold: 'tiphys.io/hold',
  /** Set when an operation is terminated. The value is the operation's ID, a space, and the user's name. */
  terminated: 'tiphys.io/terminated',
  dependsOn: 'tiphys.io/depends-on',
  syncTimeout: 'tiphys.io/sync-timeout',
  rollbackOnFailure: 'tiphys.io/rollback-on-failure',
  /** On a hook: the operation attempt that created it. */
  attempt: 'tiphys.io/attempt',
  /** On an Application: the app record (`AppRecord`), as JSON. */
  record: 'status.tiphys.io/record',
} as const;

/**
 * Annotations with this prefix, called notes, hold controller state for which Argo CD's CRDs have no status
 * field.
 */
export const NOTE_PREFIX = 'status.tiphys.io/';

export const Label = {
  secretType: 'argocd.argoproj.io/secret-type',
  instance: 'app.kubernetes.io/instance',
} as const;

export const Finalizer = {
  resources: 'resources-finalizer.argocd.argoproj.io',
  foreground: 'resources-finalizer.argocd.argoproj.io/foreground',
  background: 'resources-finalizer.argocd.argoproj.io/background',
  preDelete: 'pre-delete-finalizer.argocd.argoproj.io',
  preDeleteCleanup: 'pre-delete-finalizer.argocd.argoproj.io/cleanup',
  postDelete: 'post-delete-finalizer.argocd.argoproj.io',
  postDeleteCleanup: 'post-delete-finalizer.argocd.argoproj.io/cleanup',
  hook: 'argocd.argoproj.io/hook-finalizer',
} as const;

/** Names of entries in an operation's `info` list. */
export const OperationInfo = {
  /** The controller's record of the operation's progress, as JSON. */
  record: 'tiphys.io/record',
  /** On a rollout's sync: the ID of the rollout's run. */
  rollout: 'tiphys.io/rollout',
  /** On a rollout's sync: the digest of the app's inputs in the release. */
  inputs: 'tiphys.io/inputs',
  /** On a rollout's sync: continue even if a newer change exists, because that change is queued. */
  queued: 'tiphys.io/queued',
  /** On a rollout's sync: marks that it restores an earlier release. */
  undo: 'tiphys.io/undo',
  /** The reason that a user gave for a sync that bypasses a rollout's gates, soaks and pause. */
  breakGlass: 'tiphys.io/break-glass',
  /** Asks for a rollback; the value is the ID of a `status.history` entry. */
  rollback: 'tiphys.io/rollback',
  /** A unique value by which a command tells its own operation from the previous or the next one. */
  ticket: 'tiphys.io/ticket',
  /** Identifies what a preview showed. The sync refuses a plan that would do anything else. */
  preview: 'tiphys.io/preview',
  reason: 'Reason',
} as const;

/** The valid names of most Kubernetes objects, and of namespaces. */
export const OBJECT_NAME = /^[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?$/;
export const NAMESPACE_NAME = /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/;
