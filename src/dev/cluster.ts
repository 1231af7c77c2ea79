import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { customResourceDefinitions } from '../install/crds.ts';
import { install } from '../install/install.ts';
import { defaultProject, namespaceManifest } from '../install/manifests.ts';
import { assertNoArgoController } from '../install/argocd-controllers.ts';
import { clientFromKubeconfig } from '../kube/connect.ts';
import { endpointOfKubeconfig } from '../kube/kubeconfig.ts';
import type { KubeClient } from '../kube/types.ts';
import { digestOf } from '../formats/digest.ts';
import type { FindProgram } from '../programs/names.ts';
import { startControlPlane } from './sandbox/control-plane.ts';

export interface DevCluster {
  /** Names the cluster's own Temporal database, so that one cluster's open workflows never resume on another. */
  readonly id: string;
  readonly server: string;
  readonly kubeconfig: string;
  readonly client: KubeClient;
  stop(): Promise<void>;
}

function prepare(client: KubeClient, namespace: string): Promise<void> {
  return install(client, [
    ...customResourceDefinitions(),
    namespaceManifest(namespace),
    defaultProject(namespace),
  ]);
}

/** Starts a new, empty sandbox cluster, which is deleted when it stops. */
export async function throwawayCluster(
  dataDir: string,
  namespace: string,
  findProgram: FindProgram,
): Promise<DevCluster> {
  const dir = join(dataDir, 'cluster');
  const wipe = (): Promise<void> => rm(dir, { recursive: true, force: true });
  await wipe();
  const plane = await startControlPlane({
    dir,
    findProgram,
    everyPodLogs: true,
    prepare: (client) => prepare(client, namespace),
  });
  return { ...plane, id: 'sandbox', stop: () => plane.stop().then(wipe) };
}

/** Uses the current context of the user's kubeconfig. Fails if Argo CD's controller runs in the namespace. */
export async function usersCluster(kubeconfig: string, namespace: string): Promise<DevCluster> {
  const { server } = endpointOfKubeconfig(kubeconfig, undefined).cluster;
  const client = clientFromKubeconfig(kubeconfig);
  try {
    await assertNoArgoController(client, namespace);
    await prepare(client, namespace);
  } catch (error) {
    await client.close();
    throw error;
  }
  return {
    id: digestOf(server).slice(0, 12),
    server,
    kubeconfig: resolve(kubeconfig),
    client,
    stop: () => client.close(),
  };
}
