import type { IgnoreRule } from './application.ts';

export type TrackingMethod = 'annotation' | 'annotation+label' | 'label';

export interface Tracking {
  readonly method: TrackingMethod;
  readonly labelKey: string;
  readonly installationId: string;
  /**
   * If true, an object that Argo CD 2 applied, which has the label but no annotation yet, still belongs to
   * its app.
   */
  readonly formerlyByLabel?: boolean;
}

/** An entry of `resource.exclusions` or `resource.inclusions`. An empty list matches all. */
export interface KindFilter {
  readonly apiGroups: readonly string[];
  readonly kinds: readonly string[];
  readonly clusters: readonly string[];
}

/** A Lua health script. `group` and `kind` may be globs. */
export interface HealthScript {
  readonly group: string;
  readonly kind: string;
  readonly lua: string;
}

/**
 * The start-up parameters of the Argo CD that Tiphys took over from. A field is absent if it had its default.
 */
export interface InheritedSettings {
  /** The controller's namespace, where Argo CD's components run or would run. */
  readonly namespace?: string;
  readonly syncTimeoutMs?: number;
  readonly waveDelayMs?: number;
  readonly healFirstPauseMs?: number;
  readonly healPauseFactor?: number;
  readonly healLongestPauseMs?: number;
  readonly skipSubmodules?: boolean;
  /** True after a take-over from Argo CD 2, which tracks by label unless `argocd-cm` says otherwise. */
  readonly trackedByLabel?: boolean;
  /** True after a take-over from Argo CD 3.5 or later, which renders every chart with Helm 4. */
  readonly helm4?: boolean;
}

/** The settings of `argocd-cm`, with Argo CD's defaults filled in. */
export interface Settings {
  readonly inherited: InheritedSettings;
  /** Patterns for the labels that are copied from an app and its project to the app's Kubernetes Events. */
  readonly eventLabels: { readonly include: readonly string[]; readonly exclude: readonly string[] };
  readonly tracking: Tracking;
  readonly inClusterEnabled: boolean;
  readonly impersonationEnabled: boolean;
  /**
   * If false, a destination for which the project names no service account is synced with the controller's
   * own credentials.
   */
  readonly impersonationEnforced: boolean;
  readonly enabledTools: { readonly helm: boolean; readonly kustomize: boolean; readonly jsonnet: boolean };
  readonly helmValueFileSchemes: readonly string[];
  readonly kustomizeBuildOptions: string;
  /** From `kustomize.path.<version>` and `kustomize.buildOptions.<version>`. */
  readonly kustomizeVersions: Readonly<
    Record<string, { readonly path: string; readonly buildOptions: string }>
  >;
  readonly exclusions: readonly KindFilter[];
  readonly inclusions: readonly KindFilter[];
  /** Rules for every app. `group` and `kind` may be globs. */
  readonly ignoreDifferences: readonly IgnoreRule[];
  readonly knownTypeFields: readonly KnownTypeField[];
  readonly ignoreAggregatedRoles: boolean;
  readonly ignoreResourceStatusField: 'all' | 'crd' | 'none';
  readonly healthScripts: readonly HealthScript[];
  /** From `resource.sensitive.mask.annotations`: annotations of Secrets that are masked like their data. */
  readonly sensitiveAnnotations: readonly string[];
  /** From `resource.customLabels` and `application.allowedNodeLabels`: the labels that a resource tree shows. */
  readonly shownLabels: { readonly resources: readonly string[]; readonly hosts: readonly string[] };
  /** From `globalProjects`: projects whose rules other projects inherit, by label selector. */
  readonly globalProjects: readonly { readonly projectName: string; readonly labelSelector: unknown }[];
  /** From `timeout.reconciliation`; 0 turns polling off. */
  readonly pollIntervalMs: number | undefined;
  /** The keys that affect Argo CD's controllers but have no effect in Tiphys, each with the reason. */
  readonly unsupported: readonly { readonly key: string; readonly reason: string }[];
}

/** A field of a custom resource that holds one of Kubernetes' own types, such as `core/v1/PodSpec`. */
export interface KnownTypeField {
  readonly group: string;
  readonly kind: string;
  /** A dotted path such as `spec.template.spec`. A list on the path applies the rest to each of its items. */
  readonly field: string;
  readonly type: string;
}
