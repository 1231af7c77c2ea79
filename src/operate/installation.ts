import { Kind } from '../kube/kinds.ts';
import type { KubeClient } from '../kube/types.ts';
import { Label } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { fieldAt } from '../formats/fields.ts';
import type { AuditCache } from './audit/cache.ts';

/** A user who has signed in to the console, with their Kubernetes name and groups. */
export interface Person {
  readonly username: string;
  readonly groups: readonly string[];
}

/** The cluster and namespace of a controller, as reached through the user's kubeconfig. */
export interface Installation {
  readonly client: KubeClient;
  /** With `home.onBehalfOf`: the same connection without the impersonation. */
  readonly consoleClient?: KubeClient;
  readonly namespace: string;
  /** Where a bare app name is looked up, if not in `namespace`. */
  readonly appNamespace?: string | undefined;
  readonly home: {
    readonly kubeconfig?: string | undefined;
    readonly context?: string | undefined;
    /** A kubeconfig context to use for the app's destination instead of its cluster Secret. */
    readonly destinationContext?: string | undefined;
    /** The user that each request impersonates, on this cluster and on every destination. */
    readonly onBehalfOf?: Person | undefined;
  };
  /** A cache of open destination clients, for a long-running process. */
  readonly destinations?: Map<string, KubeClient>;
  /** Keeps parts of the audit trail parsed, for the same reason. */
  readonly auditCache?: AuditCache | undefined;
  /** Aborts at `--timeout`. */
  readonly signal: AbortSignal;
}

export function actingFor(client: KubeClient, person: Person | undefined): KubeClient {
  return person ? client.scoped({ impersonate: person.username, impersonateGroups: person.groups }) : client;
}

/**
 * Drops the impersonation. Use it only for the controller's configuration, which a shared console reads with its
 * own permissions and never shows.
 */
export function withConsoleRights(installation: Installation): Installation {
  return { ...installation, client: installation.consoleClient ?? installation.client };
}

/** The field manager for the CLI's writes, so that a user's change is not attributed to the controller. */
export const BY_CLI = { fieldManager: 'tiphys-cli' } as const;

export type SecretType = 'cluster' | 'repository' | 'repo-creds';

export function listSecrets({ client, namespace }: Installation, type: SecretType): Promise<KubeObject[]> {
  return client.list(Kind.secret, { namespace, labelSelector: `${Label.secretType}=${type}` });
}

/**
 * The user's name and groups according to the API server. Undefined before Kubernetes 1.28, which lacks the API.
 */
async function identityOf({ client }: Installation): Promise<{ by: string; groups: string[] } | undefined> {
  const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  const answer = await client
    .request('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', review)
    .catch(() => undefined);
  const [by, groups] = ['username', 'groups'].map((field) => fieldAt(answer, 'status', 'userInfo', field));
  return typeof by === 'string' ? { by, groups: Array.isArray(groups) ? groups.map(String) : [] } : undefined;
}

export async function whoAmI(installation: Installation): Promise<string | undefined> {
  return (await identityOf(installation))?.by;
}

/** The identity to record in an approval, an undo or a hold. */
export async function signerOf(installation: Installation): Promise<{ by: string; groups: string[] }> {
  return (await identityOf(installation)) ?? { by: '(unknown)', groups: [] };
}
