import type { KubeObject } from '../model/object.ts';
import type { CloudIdentity } from './identity.ts';
import { WORKER_NAME, WORKER_SELECTOR } from './manifests.ts';
import { labelsOf, podSpec } from './pod.ts';

export interface WorkerDeployment {
  readonly namespace: string;
  readonly image: string;
  readonly replicas: number;
  readonly temporalAddress: string;
  readonly identity: CloudIdentity;
  readonly pullSecrets: readonly string[];
}

const PORT = 8080;
/** The process peaks at about 400 MiB, and Helm runs beside it. The cache grows to 5 GiB. */
export const WORKER_REQUESTS = { cpu: '250m', memory: '1Gi', 'ephemeral-storage': '6Gi' } as const;

function container({ namespace, image, temporalAddress, identity }: WorkerDeployment): object {
  const variables = {
    TIPHYS_NAMESPACE: namespace,
    TIPHYS_TEMPORAL_ADDRESS: temporalAddress,
    TIPHYS_LISTEN: `0.0.0.0:${PORT}`,
    TIPHYS_CACHE_DIR: '/tmp/cache',
  };
  return {
    name: 'worker',
    image,
    args: ['worker'],
    env: [...Object.entries(variables).map(([name, value]) => ({ name, value })), ...identity.env],
    ports: [{ name: 'http', containerPort: PORT }],
    readinessProbe: { httpGet: { path: '/readyz', port: 'http' }, timeoutSeconds: 5 },
    livenessProbe: { httpGet: { path: '/healthz', port: 'http' }, timeoutSeconds: 10, failureThreshold: 6 },
    resources: { requests: WORKER_REQUESTS },
  };
}

/** The workers, and a Service for their metrics and webhook. */
export function workerDeployment(options: WorkerDeployment): KubeObject[] {
  const labels = labelsOf(WORKER_NAME);
  const metadata = { name: WORKER_NAME, namespace: options.namespace, labels };
  const { identity, pullSecrets } = options;
  const annotations =
    Object.keys(identity.podAnnotations).length > 0 ? { annotations: identity.podAnnotations } : {};
  const { serviceAccount, mounts } = identity;
  const pod = podSpec({
    name: WORKER_NAME,
    serviceAccount,
    pullSecrets,
    mounts,
    container: container(options),
  });
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: {
        replicas: options.replicas,
        // Workers of two releases must not run side by side. A rolling update does not wait for a pod that is stopping.
        strategy: { type: 'Recreate' },
        selector: { matchLabels: WORKER_SELECTOR },
        template: { metadata: { labels: { ...identity.podLabels, ...labels }, ...annotations }, spec: pod },
      },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: WORKER_SELECTOR, ports: [{ name: 'http', port: PORT, targetPort: 'http' }] },
    },
  ];
}
