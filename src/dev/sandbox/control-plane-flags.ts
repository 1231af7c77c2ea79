import { generateKeyPairSync } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LOOPBACK } from './ports.ts';

export interface Layout {
  readonly dir: string;
  readonly etcdPort: number;
  readonly etcdPeerPort: number;
  readonly apiPort: number;
}

/** The user of the sandbox's own components, whose requests are left out of the audit log. */
export const SYSTEM_USER = 'sandbox';
export const ADMIN_USER = 'admin';

const CONTROLLERS = [
  'clusterrole-aggregation',
  'cronjob',
  'daemonset',
  'deployment',
  'disruption',
  'garbagecollector',
  'job',
  'namespace',
  'pv-protection',
  'pvc-protection',
  'replicaset',
  'replicationcontroller',
  'serviceaccount',
  'serviceaccount-token',
  'statefulset',
  'ttl-after-finished',
];

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [{ level: 'None', users: [SYSTEM_USER, 'system:apiserver'] }, { level: 'Request' }],
};

export function certificateFile(dir: string): string {
  return join(dir, 'certs', 'apiserver.crt');
}

export function keyFile(dir: string): string {
  return join(dir, 'certs', 'apiserver.key');
}

export async function writeServerFiles(dir: string, tokens: Readonly<Record<string, string>>): Promise<void> {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const users = Object.entries(tokens).map(([user, token]) => `${token},${user},${user},system:masters\n`);
  await writeFile(join(dir, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }), {
    mode: 0o600,
  });
  await writeFile(join(dir, 'tokens.csv'), users.join(''), { mode: 0o600 });
  await writeFile(join(dir, 'audit-policy.json'), JSON.stringify(AUDIT_POLICY));
}

export function etcdFlags({ dir, etcdPort, etcdPeerPort }: Layout): string[] {
  const clients = `http://${LOOPBACK}:${etcdPort}`;
  const peers = `http://${LOOPBACK}:${etcdPeerPort}`;
  return [
    `--data-dir=${join(dir, 'etcd')}`,
    `--listen-client-urls=${clients}`,
    `--advertise-client-urls=${clients}`,
    `--listen-peer-urls=${peers}`,
    `--initial-advertise-peer-urls=${peers}`,
    `--initial-cluster=default=${peers}`,
    '--heartbeat-interval=20',
    '--election-timeout=200',
    '--unsafe-no-fsync',
  ];
}

export function apiServerFlags({ dir, etcdPort, apiPort }: Layout, auditLog: string | undefined): string[] {
  return [
    `--etcd-servers=http://${LOOPBACK}:${etcdPort}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    `--secure-port=${apiPort}`,
    `--cert-dir=${join(dir, 'certs')}`,
    `--token-auth-file=${join(dir, 'tokens.csv')}`,
    '--authorization-mode=RBAC',
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${join(dir, 'accounts.key')}`,
    `--service-account-signing-key-file=${join(dir, 'accounts.key')}`,
    '--service-cluster-ip-range=10.96.0.0/16',
    '--endpoint-reconciler-type=none',
    '--disable-admission-plugins=ServiceAccount',
    '--allow-privileged',
    ...(auditLog === undefined
      ? []
      : [`--audit-log-path=${auditLog}`, `--audit-policy-file=${join(dir, 'audit-policy.json')}`]),
  ];
}

export function controllerManagerFlags(dir: string, kubeconfig: string): string[] {
  return [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${CONTROLLERS.join(',')}`,
    `--service-account-private-key-file=${join(dir, 'accounts.key')}`,
    `--root-ca-file=${certificateFile(dir)}`,
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=500',
    '--kube-api-burst=1000',
  ];
}
