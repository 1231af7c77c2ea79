import type { Need } from '../messages/needs.ts';
import type { Application } from '../model/application.ts';
import type { KubeObject } from '../model/object.ts';
import type { Project } from '../model/project.ts';
import type { Renderer } from '../render/types.ts';
import type { RepositoryAccess } from '../workspace/types.ts';

type Answer<T> = T | Promise<T>;

/**
 * The data that generators read: from the cluster in the controller, or from files offline. A failed read must
 * throw, because undefined or an empty list is taken to mean that nothing exists.
 */
export interface GeneratorSources {
  /** Secrets of type `cluster` in the controller's namespace, with `data` or `stringData`. */
  clusterSecrets(): Answer<readonly KubeObject[]>;
  /** A Secret in `namespace`, or in the controller's namespace if that is absent. */
  readSecret(name: string, namespace?: string): Answer<KubeObject | undefined>;
  /** A ConfigMap in `namespace`, or in the controller's namespace if that is absent. */
  readConfigMap(name: string, namespace?: string): Answer<KubeObject | undefined>;
  /** An AppProject. Git generators verify commit signatures if it requires them. */
  readProject(name: string): Answer<Project | undefined>;
  /** Objects in the controller's namespace, for the cluster decision resource generator. */
  listResources(
    apiVersion: string,
    plural: string,
    options: { readonly name?: string },
  ): Answer<readonly KubeObject[]>;
  readonly renderer: Pick<Renderer, 'resolveRevision' | 'withCheckout' | 'verifySignature'>;
  /** `project` is empty when the template's project is itself templated. */
  access(project: string): Answer<RepositoryAccess>;
  /** If true, generators that call a service (plugin, pull request, SCM provider) report a problem instead. */
  readonly offline?: boolean;
  readonly signal?: AbortSignal;
  /** False forbids the pull request and SCM provider generators. */
  readonly scmProviders?: boolean;
  /** The `directories` of a Git generator may match hidden folders. */
  readonly hiddenDirectories?: boolean;
  /** The polling interval of Git and cluster decision generators that set none. */
  readonly requeueAfterMs?: number;
  /** The custom API URLs that pull request and SCM provider generators may call. Any, if absent or empty. */
  readonly allowedScmProviders?: readonly string[];
  /** A `tokenRef` may name only a Secret labelled `argocd.argoproj.io/secret-type: scm-creds`. */
  readonly tokenRefStrictMode?: boolean;
  /** In the `files` of a Git generator, `*` does not match `/`. */
  readonly newGitFileGlobbing?: boolean;
}

export interface ExpansionProblem {
  readonly stage: 'generate' | 'template' | 'validate';
  /** Contains no Secret data or Helm values. */
  readonly message: string;
  /**
   * Set if the cause is something missing here, such as credentials or a network, and the set itself may be
   * correct.
   */
  readonly need?: Need;
}

export interface GitRevision {
  readonly repoURL: string;
  readonly targetRevision: string;
  readonly commit: string;
}

/** The result of `expandApplicationSet`, which throws only when `signal` aborts. */
export interface Expansion {
  /**
   * The generated apps: rendered, validated, in the set's namespace, and with unique names. They have the
   * resources finalizer where Argo CD would add it, and no owner reference yet.
   */
  readonly applications: readonly Application[];
  /** If there is any problem, `applications` may be incomplete, and must not be used to delete anything. */
  readonly problems: readonly ExpansionProblem[];
  /** The commits that Git generators read. */
  readonly revisions: readonly GitRevision[];
  /** When to generate again, for generators whose sources cannot be watched. */
  readonly requeueAfterMs?: number;
}
