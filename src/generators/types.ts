import type { Need } from '../messages/needs.ts';
import type { Application } from '../model/application.ts';
import type { KubeObject } from '../model/object.ts';
import type { Project } from '../model/project.ts';
import type { Renderer } from '../render/types.ts';
import type { RepositoryAccess } from '../workspace/types.ts';

type Answer<T> = T | Promise<T>;

/**
 * What generators read: from the cluster in the controller, from files offline.
 * A read that fails must throw. Undefined or an empty list means "there is none".
 */
export interface GeneratorSources {
  /** Secrets of type `cluster` in the controller's namespace, with `data` or `stringData`. */
  clusterSecrets(): Answer<readonly KubeObject[]>;
  /** A Secret in `namespace`, or in the controller's namespace if that is absent. */
  readSecret(name: string, namespace?: string): Answer<KubeObject | undefined>;
  /** A ConfigMap in `namespace`, or in the controller's namespace if that is absent. */
  readConfigMap(name: string, namespace?: string): Answer<KubeObject | undefined>;
  /** An AppProject. Git generators verify commits as it asks. */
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
  /** Generators that call a service (plugin, pull request, SCM provider) report a problem instead. */
  readonly offline?: boolean;
  readonly signal?: AbortSignal;
  /** False forbids the pull request and SCM provider generators. */
  readonly scmProviders?: boolean;
  /** The `directories` of a Git generator may match hidden folders. */
  readonly hiddenDirectories?: boolean;
  /** For the Git and cluster decision generators that name no interval of their own. */
  readonly requeueAfterMs?: number;
  /** The custom API URLs that pull request and SCM provider generators may call. Any, if absent or empty. */
  readonly allowedScmProviders?: readonly string[];
  /** A `tokenRef` may name only a Secret labelled `argocd.argoproj.io/secret-type: scm-creds`. */
  readonly tokenRefStrictMode?: boolean;
  /** In the `files` of a Git generator, `*` stays within one folder. */
  readonly newGitFileGlobbing?: boolean;
}

export interface ExpansionProblem {
  readonly stage: 'generate' | 'template' | 'validate';
  /** Holds no Secret data and no Helm value. */
  readonly message: string;
  /** What was lacking, if the set itself may be right. */
  readonly need?: Need;
}

export interface GitRevision {
  readonly repoURL: string;
  readonly targetRevision: string;
  readonly commit: string;
}

/** The answer of `expandApplicationSet(set, sources)`, which throws only when `signal` aborts. */
export interface Expansion {
  /**
   * Templated, checked against the schema, in the set's namespace, each name once. They carry the resources
   * finalizer where Argo CD adds it, and no owner reference.
   */
  readonly applications: readonly Application[];
  /** With any problem, `applications` is partial, and nothing may be deleted on its word. */
  readonly problems: readonly ExpansionProblem[];
  /** What Git generators read. */
  readonly revisions: readonly GitRevision[];
  /** When to look again, for generators whose sources cannot be watched. */
  readonly requeueAfterMs?: number;
}
