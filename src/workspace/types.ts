import type { KubeObject } from '../model/object.ts';
import type { FindProgram } from '../programs/names.ts';

/** The credentials and trust settings for repositories: Argo CD's objects, read from the cluster or from files. */
export interface RepositoryAccess {
  /** Secrets of type `repository` and `repo-creds`. */
  readonly secrets: readonly KubeObject[];
  /** The AppProject on whose behalf repositories are opened. A Secret scoped to another project is never used. */
  readonly project: string;
  /** The data of `argocd-ssh-known-hosts-cm`, `argocd-tls-certs-cm` and `argocd-gpg-keys-cm`. */
  readonly knownHosts?: Readonly<Record<string, string>>;
  readonly certificates?: Readonly<Record<string, string>>;
  readonly gpgKeys?: Readonly<Record<string, string>>;
  /** Leaves a source's submodule folders empty. A remote base's submodules are still fetched, as Kustomize does. */
  readonly skipSubmodules?: boolean;
}

export interface RepositoryRequest {
  readonly repoURL: string;
  readonly access: RepositoryAccess;
  readonly signal?: AbortSignal;
}

/** The part of a request that says on whose behalf a job runs. */
export interface Caller {
  readonly access: RepositoryAccess;
  /** Whether the project allows a repository that the source refers to, such as a chart dependency's. Absent allows all. */
  readonly permitsRepository?: (url: string) => boolean;
  readonly signal?: AbortSignal;
}

export interface WorkspaceOptions {
  readonly cacheDir: string;
  readonly findProgram: FindProgram;
  readonly offline?: boolean;
  /** Lets Git use the user's own configuration and SSH agent when no Secret matches. The CLI sets it. */
  readonly userGitLogin?: boolean;
}
