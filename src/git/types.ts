import type { SignaturePolicy } from '../model/signature-policy.ts';
import type { RepositoryRequest } from '../workspace/types.ts';

export interface SignatureClaim extends SignaturePolicy {
  readonly commit: string;
  readonly targetRevision: string;
  readonly tagPrefix?: string;
}

export interface CommitSummary {
  readonly author: string;
  readonly subject: string;
}

export interface CommitDetails extends CommitSummary {
  readonly email: string;
  /** The author date, in RFC 3339. */
  readonly date: string;
  readonly message: string;
  readonly tags: readonly string[];
}

export interface LoggedCommit extends CommitSummary {
  readonly commit: string;
  readonly email: string;
  readonly files: readonly string[];
}

/** Queries on a Git repository's history. */
export interface GitClient {
  /** Paths that differ between two commits, from the repository's root. */
  changedFiles(
    request: RepositoryRequest & { readonly from: string; readonly to: string },
  ): Promise<readonly string[]>;
  summarizeCommit(request: RepositoryRequest & { readonly commit: string }): Promise<CommitDetails>;
  /** Like `git log from..to`: newest first. */
  listCommits(
    request: RepositoryRequest & { readonly from?: string; readonly to: string; readonly most?: number },
  ): Promise<readonly LoggedCommit[]>;
  /** Whether `commit` is `ancestor` or one of its descendants. */
  descendsFrom(
    request: RepositoryRequest & { readonly commit: string; readonly ancestor: string },
  ): Promise<boolean>;
  /** Fails unless the commit, or the annotated tag that `targetRevision` names, is signed by one of the keys. */
  verifySignature(request: RepositoryRequest & SignatureClaim): Promise<void>;
}
