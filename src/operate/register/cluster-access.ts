import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '../../kube/types.ts';
import { InputError } from '../../messages/errors.ts';
import { type KubeObject, secretText, versionedKeyOf } from '../../model/object.ts';
import { BY_CLI } from '../installation.ts';

/** The name that `argocd cluster add` uses, so that either tool can take over from the other. */
export const MANAGER = 'argocd-manager';
const RBAC = 'rbac.authorization.k8s.io';
const EVERYTHING = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };
const TOKEN_TIMEOUT_MS = 30_000;

export interface Account {
  readonly name: string;
  readonly namespace: string;
}

/** A role and binding with full access to one namespace, or to the whole cluster if none is given. */
function grant(account: Account, namespace?: string): KubeObject[] {
  const kind = namespace === undefined ? 'ClusterRole' : 'Role';
  const rules =
    namespace === undefined ? [EVERYTHING, { nonResourceURLs: ['*'], verbs: ['*'] }] : [EVERYTHING];
  const name = `${account.name}-role`;
  return [
    { apiVersion: `${RBAC}/v1`, kind, metadata: { name, namespace }, rules },
    {
      apiVersion: `${RBAC}/v1`,
      kind: `${kind}Binding`,
      metadata: { name: `${name}-binding`, namespace },
      roleRef: { apiGroup: RBAC, kind, name },
      subjects: [{ kind: 'ServiceAccount', ...account }],
    },
  ];
}

/** Creates the ServiceAccount, with full access to these namespaces, or to the whole cluster if there are none. */
export async function createAccount(
  client: KubeClient,
  account: Account,
  namespaces: readonly string[],
): Promise<void> {
  const objects = [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: account },
    ...(namespaces.length > 0
      ? namespaces.flatMap((namespace) => grant(account, namespace))
      : grant(account)),
  ];
  for (const dryRun of [true, false]) {
    for (const object of objects)
      await client.patch(versionedKeyOf(object), 'apply', object, { ...BY_CLI, force: true, dryRun });
  }
}

/** Gets a long-lived token for the ServiceAccount. */
export async function longLivedToken(client: KubeClient, account: Account): Promise<string> {
  const subject = `ServiceAccount ${account.namespace}/${account.name}`;
  if (!(await client.get({ group: '', kind: 'ServiceAccount', ...account })))
    throw new InputError(`there is no ${subject}`);
  const request = {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'kubernetes.io/service-account-token',
    metadata: {
      name: `${account.name}-long-lived-token`,
      namespace: account.namespace,
      annotations: { 'kubernetes.io/service-account.name': account.name },
    },
  };
  await client.patch(versionedKeyOf(request), 'apply', request, BY_CLI);
  for (const deadline = Date.now() + TOKEN_TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
    const secret = await client.get(versionedKeyOf(request));
    const token = secret && secretText(secret, 'token');
    if (token) return token;
  }
  throw new Error(`the cluster issued no token for ${subject}`);
}
