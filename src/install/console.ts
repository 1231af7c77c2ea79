import { ARGO_GROUP } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { WORKERS_LEASE } from '../state/heartbeats.ts';
import { LABELS } from './manifests.ts';
import { labelsOf, podSpec } from './pod.ts';

export const CONSOLE_NAME = 'tiphys-console';

const RBAC = 'rbac.authorization.k8s.io';
const PORT = 8484;
const SELECTOR = { 'app.kubernetes.io/name': CONSOLE_NAME };

export interface ConsoleDeployment {
  readonly namespace: string;
  readonly image: string;
  readonly temporalAddress: string;
  readonly pullSecrets: readonly string[];
  readonly oidcIssuer?: string | undefined;
  readonly oidcClientId?: string | undefined;
  readonly publicUrl?: string | undefined;
}

/** The console impersonates each user. With its own rights it only watches apps, reads settings, and stores sessions. */
export function consoleAccess(namespace: string): KubeObject[] {
  const apiVersion = `${RBAC}/v1`;
  const subjects = [{ kind: 'ServiceAccount', name: CONSOLE_NAME, namespace }];
  const bound = (
    kind: 'Role' | 'ClusterRole',
    metadata: KubeObject['metadata'],
    rules: object[],
  ): KubeObject[] => [
    { apiVersion, kind, metadata, rules },
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata,
      subjects,
      roleRef: { apiGroup: RBAC, kind, name: metadata.name },
    },
  ];
  const metadata = { name: CONSOLE_NAME, namespace, labels: LABELS };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    ...bound('ClusterRole', { name: `${CONSOLE_NAME}-${namespace}`, labels: LABELS }, [
      { apiGroups: [''], resources: ['users', 'groups'], verbs: ['impersonate'] },
      {
        apiGroups: [ARGO_GROUP],
        resources: ['applications', 'applicationsets', 'appprojects'],
        verbs: ['get', 'list', 'watch'],
      },
    ]),
    ...bound('Role', metadata, [
      { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list', 'create', 'delete'] },
      { apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'list'] },
      {
        apiGroups: ['coordination.k8s.io'],
        resources: ['leases'],
        resourceNames: [WORKERS_LEASE],
        verbs: ['get'],
      },
    ]),
  ];
}

/** Two replicas, and a plain HTTP Service. The user's Ingress terminates TLS. */
export function consoleDeployment(options: ConsoleDeployment): KubeObject[] {
  const { namespace, image, pullSecrets } = options;
  const variables = {
    TIPHYS_NAMESPACE: namespace,
    TIPHYS_TEMPORAL_ADDRESS: options.temporalAddress,
    TIPHYS_UI_LISTEN: `0.0.0.0:${PORT}`,
    TIPHYS_CACHE_DIR: '/tmp/cache',
    TIPHYS_OIDC_ISSUER: options.oidcIssuer,
    TIPHYS_OIDC_CLIENT_ID: options.oidcClientId,
    TIPHYS_PUBLIC_URL: options.publicUrl,
  };
  const probe = { httpGet: { path: '/healthz', port: 'http' }, timeoutSeconds: 10 };
  const container = {
    name: 'console',
    image,
    args: ['ui'],
    env: Object.entries(variables).map(([name, value]) => ({ name, value })),
    ports: [{ name: 'http', containerPort: PORT }],
    readinessProbe: probe,
    livenessProbe: { ...probe, failureThreshold: 6 },
    resources: { requests: { cpu: '100m', memory: '256Mi' } },
  };
  const pod = podSpec({ name: CONSOLE_NAME, serviceAccount: CONSOLE_NAME, pullSecrets, container });
  const labels = labelsOf(CONSOLE_NAME);
  const metadata = { name: CONSOLE_NAME, namespace, labels };
  const spec = {
    replicas: 2,
    selector: { matchLabels: SELECTOR },
    template: { metadata: { labels }, spec: pod },
  };
  const ports = [{ name: 'http', port: 80, targetPort: 'http' }];
  return [
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: SELECTOR, ports } },
  ];
}
