import { Kind } from '../kube/kinds.ts';
import type { KubeClient } from '../kube/types.ts';
import { Label } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { fieldAt } from '../formats/fields.ts';
import type { AuditCache } from './audit-cache.ts';

/** Someone who has signed in to the console, as Kubernetes knows them. */
export interface Person {
  readonly username: string;
  readonly groups: readonly string[];
}

/** The cluster and namespace where a controller lives, as a person's kubeconfig reaches them. */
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
    /** Leads to the app's destination, in place of its cluster Secret. */
    readonly destinationContext?: string | undefined;
    /** Whom each request impersonates, here and on every destination. */
    readonly onBehalfOf?: Person | undefined;
  };
  /** Keeps clients of destinations open, for a process that lives long. */
  readonly destinations?: Map<string, KubeClient>;
  /** Keeps parts of the audit trail parsed, for the same reason. */
  readonly auditCache?: AuditCache | undefined;
  /** Aborts at `--timeout`. */
  readonly signal: AbortSignal;
}

export function actingFor(client: KubeClient, person: Person | undefined): KubeClient {
  return person ? client.scoped({ impersonate: person.username, impersonateGroups: person.groups }) : client;
}

/** For the controller's configuration, which a shared console reads with its own rights and does not show. */
export function withConsoleRights(installation: Installation): Installation {
  return { ...installation, client: installation.consoleClient ?? installation.client };
}

/** Changes made here are a person's, so they must not be booked to the controller. */
export const BY_CLI = { fieldManager: 'tiphys-cli' } as const;

export type SecretType = 'cluster' | 'repository' | 'repo-creds';

export function listSecrets({ client, namespace }: Installation, type: SecretType): Promise<KubeObject[]> {
  return client.list(Kind.secret, { namespace, labelSelector: `${Label.secretType}=${type}` });
}

/** Who the API server takes us for. Servers before 1.28 cannot say. */
export async function identityOf({
  client,
}: Installation): Promise<{ by: string; groups: string[] } | undefined> {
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

/** Who signs an approval, an undo or a hold. */
export async function signerOf(installation: Installation): Promise<{ by: string; groups: string[] }> {
  return (await identityOf(installation)) ?? { by: '(unknown)', groups: [] };
}
