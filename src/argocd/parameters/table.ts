/** The parts of Argo CD whose work a worker does. */
export const COMPONENTS = ['application-controller', 'applicationset-controller', 'repo-server'] as const;
export type Component = (typeof COMPONENTS)[number];

export const PARAMETERS_MAP = 'argocd-cmd-params-cm';

/** A start-up setting that changes what is deployed. Argo CD takes the flag, or else the variable. */
export interface Parameter {
  readonly component: Component;
  readonly type: 'switch' | 'number' | 'duration' | 'list' | 'text';
  /** The key of `argocd-cmd-params-cm` from which Argo CD's manifests fill the variable. */
  readonly key?: string;
  readonly flag?: string;
  readonly variable?: string;
  readonly note?: string;
  /** Set to anything but its default, it asks for what a worker cannot do. */
  readonly refusal?: { readonly unless: string; readonly reason: string };
}

type Names = readonly [key: string | undefined, flag: string | undefined, variable: string | undefined];
type Row = (type: Parameter['type'], names: Names, more?: Pick<Parameter, 'note' | 'refusal'>) => Parameter;

/** A key that starts with `.` and a variable that starts with `_` take the component's prefix. */
function rowsOf(component: Component, keyPrefix: string, variablePrefix: string): Row {
  return (type, [key, flag, variable], more) => ({
    component,
    type,
    key: key?.replace(/^\./, `${keyPrefix}.`),
    flag,
    variable: variable?.replace(/^_/, `${variablePrefix}_`),
    ...more,
  });
}

const apps = rowsOf('application-controller', 'controller', 'ARGOCD_APPLICATION_CONTROLLER');
const sets = rowsOf(
  'applicationset-controller',
  'applicationsetcontroller',
  'ARGOCD_APPLICATIONSET_CONTROLLER',
);
const repos = rowsOf('repo-server', 'reposerver', 'ARGOCD_REPO_SERVER');
const none = undefined;

const impersonation = {
  refusal: { unless: '', reason: "a worker acts with its own rights: put the user in its kubeconfig's `as`" },
};
const DEFAULT_LAYERS =
  'application/vnd.oci.image.layer.v1.tar,application/vnd.oci.image.layer.v1.tar+gzip,application/vnd.cncf.helm.chart.content.v1.tar+gzip';

// prettier-ignore
export const PARAMETERS = {
  applicationNamespaces: apps('list', ['application.namespaces', 'application-namespaces', 'ARGOCD_APPLICATION_NAMESPACES']),
  resync: apps('duration', [none, 'app-resync', 'ARGOCD_RECONCILIATION_TIMEOUT'], { note: 'the poll interval' }),
  syncTimeout: apps('number', ['.sync.timeout.seconds', 'sync-timeout', '_SYNC_TIMEOUT'], { note: "an app's `tiphys.io/sync-timeout` wins" }),
  waveDelay: apps('number', ['.sync.wave.delay.seconds', none, 'ARGOCD_SYNC_WAVE_DELAY'], { note: 'no delay unless it is set; 2 s in Argo CD' }),
  healTimeout: apps('number', ['.self.heal.timeout.seconds', 'self-heal-timeout-seconds', '_SELF_HEAL_TIMEOUT_SECONDS'], { note: 'counts where the backoff is 0' }),
  healBackoff: apps('number', ['.self.heal.backoff.timeout.seconds', 'self-heal-backoff-timeout-seconds', '_SELF_HEAL_BACKOFF_TIMEOUT_SECONDS']),
  healFactor: apps('number', ['.self.heal.backoff.factor', 'self-heal-backoff-factor', '_SELF_HEAL_BACKOFF_FACTOR']),
  healCap: apps('number', ['.self.heal.backoff.cap.seconds', 'self-heal-backoff-cap-seconds', '_SELF_HEAL_BACKOFF_CAP_SECONDS']),
  hardResync: apps('duration', [none, 'app-hard-resync', 'ARGOCD_HARD_RECONCILIATION_TIMEOUT'], { refusal: { unless: '0', reason: 'renderings do not expire: ask for hard refreshes' } }),
  appsAs: apps('text', [none, 'as', none], impersonation),
  appsAsGroup: apps('text', [none, 'as-group', none], impersonation),
  appsAsUid: apps('text', [none, 'as-uid', none], impersonation),

  setNamespaces: sets('list', ['.namespaces', 'applicationset-namespaces', '_NAMESPACES']),
  policy: sets('text', ['.policy', 'policy', '_POLICY']),
  policyOverride: sets('switch', ['.enable.policy.override', 'enable-policy-override', '_ENABLE_POLICY_OVERRIDE'], { note: 'on unless the key or the variable sets a policy' }),
  progressiveSyncs: sets('switch', ['.enable.progressive.syncs', 'enable-progressive-syncs', '_ENABLE_PROGRESSIVE_SYNCS'], { note: 'on where there never was an Argo CD' }),
  preservedAnnotations: sets('list', ['.global.preserved.annotations', 'preserved-annotations', '_GLOBAL_PRESERVED_ANNOTATIONS']),
  preservedLabels: sets('list', ['.global.preserved.labels', 'preserved-labels', '_GLOBAL_PRESERVED_LABELS']),
  scmProviders: sets('switch', ['.enable.scm.providers', 'enable-scm-providers', '_ENABLE_SCM_PROVIDERS']),
  allowedScmProviders: sets('list', ['.allowed.scm.providers', 'allowed-scm-providers', '_ALLOWED_SCM_PROVIDERS']),
  tokenRefStrictMode: sets('switch', ['.enable.tokenref.strict.mode', 'token-ref-strict-mode', '_TOKENREF_STRICT_MODE']),
  newGitFileGlobbing: sets('switch', ['.enable.new.git.file.globbing', 'enable-new-git-file-globbing', '_ENABLE_NEW_GIT_FILE_GLOBBING']),
  generatorSubmodules: sets('switch', ['.enable.git.submodule', none, 'ARGOCD_GIT_MODULES_ENABLED'], { note: 'for Git generators' }),
  requeueAfter: sets('duration', ['.requeue.after', none, '_REQUEUE_AFTER']),
  dryRun: sets('switch', ['.dryrun', 'dry-run', '_DRY_RUN'], { refusal: { unless: 'false', reason: 'a worker writes Applications: use --observe' } }),
  setsAs: sets('text', [none, 'as', none], impersonation),
  setsAsGroup: sets('text', [none, 'as-group', none], impersonation),
  setsAsUid: sets('text', [none, 'as-uid', none], impersonation),

  submodules: repos('switch', ['.enable.git.submodule', none, 'ARGOCD_GIT_MODULES_ENABLED'], { note: "for apps' sources" }),
  hiddenDirectories: repos('switch', ['.include.hidden.directories', 'include-hidden-directories', '_INCLUDE_HIDDEN_DIRECTORIES'], { note: '`.git` is never listed' }),
  escapingLinks: repos('switch', ['.allow.oob.symlinks', 'allow-oob-symlinks', '_ALLOW_OUT_OF_BOUNDS_SYMLINKS'], { refusal: { unless: 'false', reason: 'a link never leaves its repository' } }),
  layerTypes: repos('list', ['.oci.layer.media.types', 'oci-layer-media-types', '_OCI_LAYER_MEDIA_TYPES'], { refusal: { unless: DEFAULT_LAYERS, reason: "an artifact's one tar layer is read, whatever its vendor" } }),
} as const satisfies Record<string, Parameter>;

export type ParameterId = keyof typeof PARAMETERS;
export const PARAMETER_IDS = Object.keys(PARAMETERS) as readonly ParameterId[];

/** One name for each parameter, fit to be a key of a ConfigMap. */
export function nameOf({ key, component, flag }: Parameter): string {
  return key ?? `${component}.${flag}`;
}
