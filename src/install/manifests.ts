import type { ObjectRef } from '../kube/types.ts';
import { InputError } from '../messages/errors.ts';
import { ARGO_API_VERSION, DEFAULT_PROJECT, NAMESPACE_NAME } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';

export const WORKER_NAME = 'tiphys-worker';
export const WORKER_SELECTOR = { 'app.kubernetes.io/name': WORKER_NAME } as const;
export const LABELS = { 'app.kubernetes.io/part-of': 'tiphys' } as const;
const RBAC_GROUP = 'rbac.authorization.k8s.io';

export function workerRef(namespace: string): ObjectRef {
  return { group: 'apps', kind: 'Deployment', namespace, name: WORKER_NAME };
}

export function checkNamespaceName(name: string): void {
  if (NAMESPACE_NAME.test(name)) return;
  throw new InputError(
    `--namespace ${JSON.stringify(name)} must be at most 63 lower-case letters, digits and inner hyphens`,
  );
}

export function namespaceManifest(name: string): KubeObject {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
}

/** Allows everything, as Argo CD's `default` project does. */
export function defaultProject(namespace: string): KubeObject {
  return {
    apiVersion: ARGO_API_VERSION,
    kind: 'AppProject',
    metadata: { name: DEFAULT_PROJECT, namespace },
    spec: {
      sourceRepos: ['*'],
      destinations: [{ server: '*', namespace: '*' }],
      clusterResourceWhitelist: [{ group: '*', kind: '*' }],
    },
  };
}

/**
 * The worker deploys whatever Git holds, so it may do everything; AppProjects set the limits. `kept` are the cloud
 * annotations that its account already has.
 */
export function workerAccess(
  namespace: string,
  account = WORKER_NAME,
  annotations?: Readonly<Record<string, string>>,
  kept?: Readonly<Record<string, string>>,
): KubeObject[] {
  // Installations in several namespaces must not take each other's binding.
  const name = `${WORKER_NAME}-${namespace}`;
  const apiVersion = `${RBAC_GROUP}/v1`;
  // An account that we did not create is changed only to add the annotations that the user asked for.
  const isOurs = account === WORKER_NAME;
  const all = { ...kept, ...annotations };
  const metadata = {
    name: account,
    namespace,
    ...(isOurs && { labels: LABELS }),
    ...(Object.keys(all).length > 0 && { annotations: all }),
  };
  return [
    ...(isOurs || annotations ? [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata }] : []),
    {
      apiVersion,
      kind: 'ClusterRole',
      metadata: { name, labels: LABELS },
      rules: [
        { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
        { nonResourceURLs: ['*'], verbs: ['get'] },
      ],
    },
    {
      apiVersion,
      kind: 'ClusterRoleBinding',
      metadata: { name, labels: LABELS },
      roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', name: account, namespace }],
    },
  ];
}
