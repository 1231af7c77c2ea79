/**
 * The end-to-end harness. A world is one controller namespace and one task queue, on a control plane and a
 * Temporal server that the whole run shares:
 *
 *   const world = await useWorld();                       // at the top of a file; starts a worker
 *   test('…', async () => {
 *     const repo = await createRepo({ 'web.yaml': deployment('web') });
 *     const app = await world.createApp({ repo });        // automated, into a namespace of its own
 *     await app.untilHealthy();
 *     const revision = await repo.commit({ 'web.yaml': deployment('web', { replicas: 2 }) });
 *     await app.refresh();
 *     await app.untilHealthy(revision);
 *     expect(await app.live('apps/Deployment', 'web')).toMatchObject({ spec: { replicas: 2 } });
 *   });
 *
 * Give cluster-scoped objects names from `uniqueName`. To restart a server, or for a second cluster, start a
 * `privateCluster()` or `privateTemporal()`, and pass it to `startWorld`. `TIPHYS_TEST_CRDS=DIR` runs on other
 * CRDs; `npm run test:servers` keeps the shared servers up between runs.
 */
import { Client, Connection } from '@temporalio/client';
import { afterAll } from 'vitest';
import { defaultProject, namespaceManifest } from '../../src/install/manifests.ts';
import { clientFromKubeconfig } from '../../src/kube/connect.ts';
import { appHandle, type AppOptions, applicationManifest } from './app.ts';
import { output, type RunOptions, tiphys } from './cli.ts';
import { clusterHelpers, uniqueName } from './cluster.ts';
import { configMap } from './objects.ts';
import {
  type ClusterAccess,
  sharedCluster,
  sharedTemporal,
  type TemporalAccess,
  temporaryFolder,
} from './servers.ts';
import { until } from './until.ts';
import { spawnWorker, type Worker, type WorkerOptions } from './worker.ts';

export interface WorldOptions {
  readonly cluster?: ClusterAccess;
  readonly temporal?: TemporalAccess;
  /** The first worker; false starts none. */
  readonly worker?: WorkerOptions | false;
  /** Keys of `argocd-cm`. */
  readonly settings?: Record<string, string>;
  /** How long a wait may take, where the usual is too short. */
  readonly patienceMs?: number;
}

/** A world that the caller closes. */
export async function startWorld(options: WorldOptions = {}) {
  const [cluster, temporalServer] = await Promise.all([
    options.cluster ?? sharedCluster(),
    options.temporal ?? sharedTemporal(),
  ]);
  const namespace = uniqueName('world');
  const client = clientFromKubeconfig(cluster.kubeconfig);
  const connection = Connection.lazy({ address: temporalServer.address });
  const helpers = clusterHelpers(client, namespace);
  const workers: Worker[] = [];
  const env = {
    TIPHYS_KUBECONFIG: cluster.kubeconfig,
    TIPHYS_NAMESPACE: namespace,
    TIPHYS_TEMPORAL_ADDRESS: temporalServer.address,
    TIPHYS_TEMPORAL_NAMESPACE: 'default',
    TIPHYS_TASK_QUEUE: namespace,
  };
  const context = () => workers.map((worker) => `Log of worker ${worker.pid}:\n${worker.tail()}`).join('\n');
  const untilHere: typeof until = (what, read, holds, more) =>
    until(what, read, holds, { context, timeoutMs: options.patienceMs, ...more });
  const app = (name: string, target = name) =>
    appHandle({ client, until: untilHere }, { namespace, name }, target);

  const world = {
    ...helpers,
    namespace,
    cluster,
    client,
    temporalServer,
    temporal: new Client({ connection }),
    /** The `TIPHYS_*` variables that lead to this world. */
    env,
    workers,
    until: untilHere,
    /** A handle on an Application that something else made; `target` is its destination namespace. */
    app,
    async createApp(appOptions: AppOptions) {
      const name = appOptions.name ?? uniqueName('app');
      const manifest = applicationManifest({ ...appOptions, name });
      const target = manifest.spec.destination.namespace ?? '';
      if (appOptions.spec?.['destination'] === undefined) await helpers.apply(namespaceManifest(target));
      await helpers.apply(manifest);
      return app(name, target);
    },
    /** Replaces `argocd-cm`. The installation ID keeps worlds from claiming each other's resources. */
    setSettings: (data: Record<string, string>) =>
      helpers.apply(
        configMap(
          'argocd-cm',
          { installationID: namespace, ...data },
          { labels: { 'app.kubernetes.io/part-of': 'argocd' } },
        ),
      ),
    async startWorker(workerOptions: WorkerOptions = {}) {
      const own = { TIPHYS_LISTEN: '127.0.0.1:0', TIPHYS_CACHE_DIR: temporaryFolder('cache') };
      const worker = spawnWorker({ ...workerOptions, env: { ...env, ...own, ...workerOptions.env } });
      workers.push(worker);
      if (workerOptions.wait !== false) await worker.ready();
      return worker;
    },
    /** The built command line, aimed at this world. */
    tiphys: (args: readonly string[], more: RunOptions = {}) =>
      tiphys(args, { ...more, env: { ...env, ...more.env } }),
    kubectl: (...args: string[]) =>
      output('kubectl', [
        `--kubeconfig=${cluster.kubeconfig}`,
        `--cache-dir=${cluster.kubeconfig}.cache`,
        ...args,
      ]),
    async close() {
      await Promise.all(workers.map((worker) => worker.kill()));
      await Promise.all([client.close(), connection.close()]);
    },
  };
  await helpers.apply(namespaceManifest(namespace), defaultProject(namespace));
  await world.setSettings(options.settings ?? {});
  if (options.worker !== false) await world.startWorker(options.worker);
  return world;
}

/** A world for the whole file. Call it at the top level. */
export async function useWorld(options?: WorldOptions) {
  const world = await startWorld(options);
  afterAll(() => world.close());
  return world;
}

export type World = Awaited<ReturnType<typeof startWorld>>;
