import { randomBytes } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withHttp } from '../../http/client.ts';
import { clientFromKubeconfig } from '../../kube/connect.ts';
import type { KubeClient } from '../../kube/types.ts';
import type { FindProgram, ProgramName } from '../../programs/names.ts';
import { type Child, startChild } from '../../programs/child.ts';
import {
  ADMIN_USER,
  apiServerFlags,
  certificateFile,
  controllerManagerFlags,
  etcdFlags,
  SYSTEM_USER,
  writeServerFiles,
} from './control-plane-flags.ts';
import { runKubelet } from './kubelet.ts';
import { startNode } from './node.ts';
import { freePort, LOOPBACK } from './ports.ts';

export interface ControlPlaneOptions {
  /** An empty folder for the cluster's keys and data. */
  readonly dir: string;
  readonly findProgram: FindProgram;
  /** Runs before the controllers start. Install CRDs here: the garbage collector is slow to notice later ones. */
  readonly prepare?: (client: KubeClient) => Promise<unknown>;
  /** False leaves out the controller manager and the kubelet. */
  readonly controllers?: boolean;
  /**
   * Binds every pod to the node, so that all have logs. By default only pods with the log annotation are bound, because
   * a namespace with bound pods is slow to delete.
   */
  readonly everyPodLogs?: boolean;
  /** The path for the API server's audit log, which has one JSON line per request. */
  readonly auditLog?: string;
  readonly apiServerArgs?: readonly string[];
}

export interface ControlPlane {
  readonly server: string;
  /** An administrator's kubeconfig file, token and client. */
  readonly kubeconfig: string;
  readonly token: string;
  readonly client: KubeClient;
  /** The server's CA certificate, as base64-encoded PEM. */
  readonly caData: string;
  stopApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
  /** Stops etcd, lets `meanwhile` change its data folder, and starts it again. */
  restartEtcd(meanwhile: () => void): Promise<void>;
  stop(): Promise<void>;
}

function answersOk(address: string, ca?: string, token?: string): Promise<boolean> {
  const proxy = { url: '', noProxy: '*' };
  const headers = { authorization: token && `Bearer ${token}` };
  return withHttp({ timeoutMs: 10_000, largestAnswerMib: 1, proxy, tlsFor: () => ({ ca }) }, (send) =>
    send(new URL(address), { headers }).then(
      ({ status }) => status === 200,
      () => false,
    ),
  );
}

async function isReady(server: string, dir: string, token: string): Promise<boolean> {
  const ca = await readFile(certificateFile(dir), 'utf8').catch(() => undefined);
  return ca !== undefined && answersOk(`${server}/readyz`, ca, token);
}

function kubeconfigText(server: string, caData: string, token: string): string {
  const name = 'tiphys-sandbox';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': caData } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  return JSON.stringify(config, undefined, 2);
}

/** Starts a throwaway cluster on loopback: a real etcd, API server and controller manager, and a fake kubelet. */
export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const { dir } = options;
  const layout = {
    dir,
    etcdPort: await freePort(),
    etcdPeerPort: await freePort(),
    apiPort: await freePort(),
  };
  const server = `https://${LOOPBACK}:${layout.apiPort}`;
  const token = randomBytes(24).toString('hex');
  const systemToken = randomBytes(24).toString('hex');
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await writeServerFiles(dir, { [ADMIN_USER]: token, [SYSTEM_USER]: systemToken });

  const cleanups: (() => Promise<unknown>)[] = [];
  const stop = async (): Promise<void> => {
    for (const cleanup of cleanups.splice(0).toReversed()) await cleanup();
  };
  const run = async (name: ProgramName, args: readonly string[]): Promise<Child> => {
    // etcd 3.4 refuses to start on Arm without this variable. It gets no others, since the user's ETCD_* would clash
    // with our flags.
    const env = name === 'etcd' ? { ETCD_UNSUPPORTED_ARCH: process.arch } : undefined;
    const child = startChild(name, await options.findProgram(name), args, { env });
    cleanups.push(() => child.stop('SIGKILL'));
    return child;
  };
  const connect = (kubeconfig: string): KubeClient => {
    const client = clientFromKubeconfig(kubeconfig);
    cleanups.push(() => client.close());
    return client;
  };
  const launchApiServer = async (): Promise<Child> => {
    const flags = [...apiServerFlags(layout, options.auditLog), ...(options.apiServerArgs ?? [])];
    const child = await run('kube-apiserver', flags);
    await child.until(() => isReady(server, dir, systemToken));
    return child;
  };
  const launchEtcd = async (): Promise<Child> => {
    const child = await run('etcd', etcdFlags(layout));
    await child.until(() => answersOk(`http://${LOOPBACK}:${layout.etcdPort}/health`));
    return child;
  };

  try {
    let etcd = await launchEtcd();
    let apiServer = await launchApiServer();
    const caData = await readFile(certificateFile(dir), 'base64');
    const writeKubeconfig = async (name: string, userToken: string): Promise<string> => {
      const path = join(dir, name);
      await writeFile(path, kubeconfigText(server, caData, userToken), { mode: 0o600 });
      return path;
    };
    const kubeconfig = await writeKubeconfig('kubeconfig', token);
    const client = connect(kubeconfig);
    await options.prepare?.(client);
    if (options.controllers !== false) {
      const systemConfig = await writeKubeconfig('system-kubeconfig', systemToken);
      const manager = await run('kube-controller-manager', controllerManagerFlags(dir, systemConfig));
      const system = connect(systemConfig);
      const halt = new AbortController();
      cleanups.push(() => Promise.resolve(halt.abort()));
      await startNode(system, dir, halt.signal);
      const kubelet = runKubelet(system, { everyPodLogs: options.everyPodLogs }, halt.signal);
      cleanups.push(() => (halt.abort(), kubelet));
      const account = { group: '', kind: 'ServiceAccount', namespace: 'default', name: 'default' };
      await manager.until(async () => (await system.get(account)) !== undefined);
    }
    const stopApiServer = async (): Promise<void> => void (await apiServer.stop('SIGKILL'));
    const startApiServer = async (): Promise<void> => {
      apiServer = await launchApiServer();
    };
    return {
      server,
      kubeconfig,
      token,
      client,
      caData,
      stopApiServer,
      startApiServer,
      async restartEtcd(meanwhile) {
        await etcd.stop('SIGKILL');
        meanwhile();
        etcd = await launchEtcd();
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
