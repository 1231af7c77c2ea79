import { LABELS } from './manifests.ts';

/** With `RESTRICTED_CONTAINER`, it meets the `restricted` Pod Security Standard. */
export const RESTRICTED_POD = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } } as const;
export const RESTRICTED_CONTAINER = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ['ALL'] },
} as const;

/** An optional ConfigMap for a company's certificate authorities, and where pods see its keys as files. */
export const CA_MAP = 'tiphys-ca';
export const CA_FOLDER = '/etc/tiphys/ca';

export interface Mount {
  readonly volume: Readonly<Record<string, unknown>> & { readonly name: string };
  readonly mount: Readonly<Record<string, unknown>> & { readonly mountPath: string };
}

export const OWN_MOUNTS: readonly Mount[] = [
  { volume: { name: 'tmp', emptyDir: {} }, mount: { mountPath: '/tmp' } },
  {
    volume: { name: 'temporal-tls', secret: { secretName: 'tiphys-temporal-tls', optional: true } },
    mount: { mountPath: '/etc/tiphys/temporal-tls', readOnly: true },
  },
  {
    volume: { name: CA_MAP, configMap: { name: CA_MAP, optional: true } },
    mount: { mountPath: CA_FOLDER, readOnly: true },
  },
];

export function labelsOf(name: string): Record<string, string> {
  return { ...LABELS, 'app.kubernetes.io/name': name };
}

export function pullSecretsField(names: readonly string[]): object {
  return names.length > 0 ? { imagePullSecrets: names.map((name) => ({ name })) } : {};
}

interface TiphysPod {
  /** Of the optional ConfigMap and Secret that hold further variables. */
  readonly name: string;
  readonly serviceAccount: string;
  readonly pullSecrets: readonly string[];
  readonly container: object;
  readonly mounts?: readonly Mount[];
}

/** The spec of a pod that runs our image: a worker or a console. */
export function podSpec({ name, serviceAccount, pullSecrets, container, mounts = [] }: TiphysPod): object {
  const all = [...OWN_MOUNTS, ...mounts];
  const optional = { name, optional: true };
  return {
    serviceAccountName: serviceAccount,
    ...pullSecretsField(pullSecrets),
    // Kubernetes would add variables such as TIPHYS_WORKER_PORT, which look like our settings.
    enableServiceLinks: false,
    securityContext: RESTRICTED_POD,
    containers: [
      {
        ...container,
        envFrom: [{ configMapRef: optional }, { secretRef: optional }],
        securityContext: RESTRICTED_CONTAINER,
        terminationMessagePolicy: 'FallbackToLogsOnError',
        volumeMounts: all.map(({ volume, mount }) => ({ ...mount, name: volume.name })),
      },
    ],
    volumes: [...new Map(all.map(({ volume }) => [volume.name, volume])).values()],
  };
}
