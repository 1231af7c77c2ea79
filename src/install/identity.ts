import { containerOf, listWorkloads } from '../argocd/workloads.ts';
import { fieldAt, isRecord, listAt, textAt } from '../formats/fields.ts';
import { Kind } from '../kube/kinds.ts';
import type { KubeClient } from '../kube/types.ts';
import { InputError } from '../messages/errors.ts';
import { Label } from '../model/names.ts';
import { type KubeObject, secretText } from '../model/object.ts';
import { WORKER_NAME } from './manifests.ts';
import { type Mount, OWN_MOUNTS } from './pod.ts';

/** The parts of a pod that decide who it is to a cloud. */
export interface CloudIdentity {
  readonly serviceAccount: string;
  readonly podLabels: Readonly<Record<string, unknown>>;
  readonly podAnnotations: Readonly<Record<string, unknown>>;
  readonly env: readonly unknown[];
  /** The volumes that hold the credential files which `env` or a cluster's Secret names. */
  readonly mounts: readonly Mount[];
}

const CLOUD_KEY =
  /^(?:eks\.amazonaws\.com|iam\.amazonaws\.com|iam\.gke\.io|azure\.workload\.identity)\/|^aadpodidbinding$/;
const CLOUD_VARIABLE = /^(?:AWS|AZURE|AAD)_|^GOOGLE_APPLICATION_CREDENTIALS$/;
const NAMES_FILE = /(?:FILE|PATH|BUNDLE|CERTIFICATE|CREDENTIALS)$/;
/** Kubernetes fills these in any pod. An emptyDir is filled by Argo CD's init containers, which workers do not run. */
const PORTABLE_VOLUMES = ['secret', 'configMap', 'projected', 'csi'];
export const AZURE_CLIENT_ID = 'azure.workload.identity/client-id';
/** Without it, Azure's webhook gives a pod no token. */
const AZURE_POD_LABEL = { 'azure.workload.identity/use': 'true' } as const;

export function cloudKeysOf(map: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(isRecord(map) ? map : {}).filter(([key]) => CLOUD_KEY.test(key)));
}

function holds({ mount }: Mount, path: string): boolean {
  return `${path}/`.startsWith(mount.mountPath.replace(/\/?$/, '/'));
}

function portableMounts(pod: unknown, container: unknown): Mount[] {
  return listAt(container, 'volumeMounts').flatMap((mount) => {
    const volume = listAt(pod, 'spec', 'volumes').find(
      (each) => textAt(each, 'name') === textAt(mount, 'name'),
    );
    const isOwn = OWN_MOUNTS.some((own) => own.volume.name === textAt(volume, 'name'));
    return !isOwn && PORTABLE_VOLUMES.some((type) => fieldAt(volume, type))
      ? [{ volume, mount } as Mount]
      : [];
  });
}

/** `logins` are the `config` texts of the cluster Secrets. */
export function identityOf(workload: KubeObject, logins: readonly string[] = []): CloudIdentity {
  const pod = fieldAt(workload, 'spec', 'template');
  const [container] = listAt(pod, 'spec', 'containers');
  const variables = listAt(container, 'env').filter((each) => CLOUD_VARIABLE.test(textAt(each, 'name')));
  const paths = [
    ...variables.map((each) => textAt(each, 'value')),
    ...logins.flatMap((login) => login.match(/(?<=")\/[^"]*/g) ?? []),
  ];
  const mounts = portableMounts(pod, container).filter((mount) => paths.some((path) => holds(mount, path)));
  return {
    serviceAccount: textAt(pod, 'spec', 'serviceAccountName') || 'default',
    podLabels: cloudKeysOf(fieldAt(pod, 'metadata', 'labels')),
    podAnnotations: cloudKeysOf(fieldAt(pod, 'metadata', 'annotations')),
    // A variable that names a file which the worker lacks would make the cloud's SDK fail.
    env: variables.filter(
      (each) =>
        !NAMES_FILE.test(textAt(each, 'name')) || mounts.some((mount) => holds(mount, textAt(each, 'value'))),
    ),
    mounts,
  };
}

export function readAccount(
  client: KubeClient,
  namespace: string,
  name: string,
): Promise<KubeObject | undefined> {
  return client.get({ group: '', kind: 'ServiceAccount', namespace, name });
}

export async function findController(client: KubeClient, namespace: string): Promise<KubeObject | undefined> {
  return (await listWorkloads(client, namespace)).findLast((each) =>
    containerOf(each, 'application-controller'),
  );
}

async function clusterLogins(client: KubeClient, namespace: string): Promise<string[]> {
  const clusters = await client.list(Kind.secret, {
    namespace,
    labelSelector: `${Label.secretType}=cluster`,
  });
  return clusters.map((secret) => secretText(secret, 'config') ?? '');
}

/**
 * The identity of Argo CD's controller, if it seems to log in to a cloud. A cloud trusts a service account by its name,
 * so a copy of its annotations would not do. EKS Pod Identity and GKE need no annotation, so a cluster Secret with a
 * cloud login also counts as a sign.
 */
export async function cloudIdentityOf(
  client: KubeClient,
  controller: KubeObject,
): Promise<CloudIdentity | undefined> {
  const { namespace = '' } = controller.metadata;
  const logins = await clusterLogins(client, namespace);
  const identity = identityOf(controller, logins);
  const account = await readAccount(client, namespace, identity.serviceAccount);
  // Every pod that names no account runs as `default`, which must not get the workers' rights.
  if (account === undefined || identity.serviceAccount === 'default') return undefined;
  const marks = {
    ...cloudKeysOf(account.metadata.annotations),
    ...identity.podLabels,
    ...identity.podAnnotations,
  };
  const logsIn = logins.some((login) => /"(?:awsAuth|execProvider)Config"\s*:\s*\{/i.test(login));
  return logsIn || Object.keys(marks).length > 0 ? identity : undefined;
}

interface IdentityFlags {
  readonly namespace: string;
  readonly serviceAccount?: string;
  readonly serviceAccountAnnotation?: Readonly<Record<string, string>>;
}

/** The flags win over what was `found` in the cluster. */
export function chosenIdentity(
  flags: IdentityFlags,
  found?: CloudIdentity,
  account?: KubeObject,
): CloudIdentity {
  const annotations = { ...account?.metadata.annotations, ...flags.serviceAccountAnnotation };
  return {
    podAnnotations: {},
    env: [],
    mounts: [],
    ...found,
    serviceAccount: flags.serviceAccount ?? found?.serviceAccount ?? WORKER_NAME,
    podLabels: { ...(AZURE_CLIENT_ID in annotations && AZURE_POD_LABEL), ...found?.podLabels },
  };
}

/** The workers' identity: from the flags, else from the installed workers, else from Argo CD's controller. */
export async function findIdentity(
  client: KubeClient,
  flags: IdentityFlags,
  workers?: KubeObject,
  controller?: KubeObject,
): Promise<CloudIdentity> {
  const own = workers && identityOf(workers, await clusterLogins(client, flags.namespace));
  const found = own ?? (controller && (await cloudIdentityOf(client, controller)));
  const { serviceAccount } = chosenIdentity(flags, found);
  const account = await readAccount(client, flags.namespace, serviceAccount);
  if (account === undefined && serviceAccount !== WORKER_NAME && flags.serviceAccountAnnotation === undefined)
    throw new InputError(
      `there is no service account ${serviceAccount} in namespace ${flags.namespace}: create it, or change --service-account`,
    );
  return chosenIdentity(flags, found, account);
}
