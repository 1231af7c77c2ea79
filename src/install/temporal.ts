import type { KubeObject } from '../model/object.ts';
import { LABELS } from './manifests.ts';
import { labelsOf, pullSecretsField, RESTRICTED_CONTAINER, RESTRICTED_POD } from './pod.ts';

export const TEMPORAL_NAME = 'tiphys-temporal';
const PORT = 7233;
const USER = 1000;

/**
 * Temporal's dynamic settings. The first two cut a workflow of four activities from about 450 ms to 70 ms. The others give
 * a task queue one partition, because Temporal honours priorities only within a partition.
 */
export const TEMPORAL_TUNING = {
  'history.transferProcessorMaxPollRPS': 1000,
  'system.enableActivityEagerExecution': true,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
} as const;

/** The flags of `temporal server start-dev` that we always give. Without a file, histories end with the process. */
export function temporalFlags(databaseFile: string | undefined): string[] {
  const pragmas = ['journal_mode=wal', 'synchronous=normal'].map((pragma) => `--sqlite-pragma=${pragma}`);
  return [
    ...(databaseFile === undefined ? [] : [`--db-filename=${databaseFile}`, ...pragmas]),
    ...Object.entries(TEMPORAL_TUNING).map(([key, value]) => `--dynamic-config-value=${key}=${value}`),
  ];
}

export function bundledTemporalAddress(namespace: string): string {
  return `${TEMPORAL_NAME}.${namespace}.svc:${PORT}`;
}

export interface BundledTemporal {
  readonly namespace: string;
  readonly image: string;
  readonly storageClass?: string | undefined;
  readonly pullSecrets: readonly string[];
}

function container(image: string): object {
  // This server does not migrate its database, so each minor version has a file of its own.
  const file = `/data/temporal-${/:v?(\d+\.\d+)[^:/]*(?:@.*)?$/.exec(image)?.[1] ?? 'any'}.db`;
  return {
    name: 'temporal',
    image,
    // The web UI has no login, so only `kubectl port-forward` reaches it.
    args: [
      'server',
      'start-dev',
      '--ip=0.0.0.0',
      `--port=${PORT}`,
      '--ui-ip=127.0.0.1',
      ...temporalFlags(file),
    ],
    env: [{ name: 'HOME', value: '/tmp' }],
    ports: [{ name: 'grpc', containerPort: PORT }],
    readinessProbe: { tcpSocket: { port: 'grpc' }, periodSeconds: 2 },
    resources: { requests: { cpu: '250m', memory: '1Gi' } },
    securityContext: RESTRICTED_CONTAINER,
    volumeMounts: [
      { name: 'data', mountPath: '/data' },
      { name: 'tmp', mountPath: '/tmp' },
    ],
  };
}

/** One Temporal server on a volume. It has no login, so its NetworkPolicy is created first. */
export function bundledTemporal({
  namespace,
  image,
  storageClass,
  pullSecrets,
}: BundledTemporal): KubeObject[] {
  const selector = { 'app.kubernetes.io/name': TEMPORAL_NAME };
  const labels = labelsOf(TEMPORAL_NAME);
  const metadata = { name: TEMPORAL_NAME, namespace, labels };
  const pod = {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    ...pullSecretsField(pullSecrets),
    securityContext: { ...RESTRICTED_POD, runAsUser: USER, fsGroup: USER },
    containers: [container(image)],
    volumes: [
      { name: 'data', persistentVolumeClaim: { claimName: TEMPORAL_NAME } },
      { name: 'tmp', emptyDir: {} },
    ],
  };
  const ingress = [
    { from: [{ podSelector: { matchLabels: LABELS } }], ports: [{ port: PORT, protocol: 'TCP' }] },
  ];
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Gi' } } };
  const parts = [
    [
      'networking.k8s.io/v1',
      'NetworkPolicy',
      { podSelector: { matchLabels: selector }, policyTypes: ['Ingress'], ingress },
    ],
    ['v1', 'PersistentVolumeClaim', { ...claim, ...(storageClass && { storageClassName: storageClass }) }],
    ['v1', 'Service', { selector, ports: [{ name: 'grpc', port: PORT, targetPort: 'grpc' }] }],
    [
      'apps/v1',
      'Deployment',
      {
        replicas: 1,
        strategy: { type: 'Recreate' },
        selector: { matchLabels: selector },
        template: { metadata: { labels }, spec: pod },
      },
    ],
  ] as const;
  return parts.map(([apiVersion, kind, spec]) => ({ apiVersion, kind, metadata, spec }));
}
