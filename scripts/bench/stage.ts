// What `bench:clusters` and `bench:shards` run on: one real API server, registered as many clusters.
import { EventEmitter, once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { type ControlPlane, startControlPlane } from '../../src/dev/sandbox/control-plane.ts';
import { startTemporal } from '../../src/dev/sandbox/temporal.ts';
import { eachOf } from '../../src/engine/destination/live.ts';
import { namespaceManifest } from '../../src/install/manifests.ts';
import { Kind } from '../../src/kube/kinds.ts';
import { mirror } from '../../src/kube/mirror.ts';
import { Annotation, Label } from '../../src/model/names.ts';
import { asApplication } from '../../src/state/applications.ts';
import { applicationManifest } from '../../test/support/app.ts';
import { installCrds } from '../../test/support/crds.ts';
import { secret } from '../../test/support/objects.ts';
import { findProgram } from '../../test/support/programs.ts';
import { temporaryFolder } from '../../test/support/servers.ts';
import { prepareNamespace } from '../argocd/prepare.ts';
import { NAMESPACE } from './contenders.ts';
import { type MeasuredWorker, startMeasuredWorker } from './measured-worker.ts';
import { healthyRevisionOf } from './track.ts';

const LONGEST_WAIT_MS = 3_600_000;

export interface Stage {
  /** Gives the API server another URL, and registers that as a cluster with one namespace of the same name. */
  addCluster(name: string, shard?: number): Promise<void>;
  /** Its source is the repository's folder of the same name. */
  addApp(name: string, repoURL: string, cluster: string): Promise<void>;
  refresh(names: readonly string[]): Promise<void>;
  /** How many apps are Synced and Healthy at this revision. */
  healthyAt(revision: string): number;
  untilHealthy(count: number, revision: string): Promise<void>;
  startWorker(...args: string[]): Promise<MeasuredWorker>;
}

/** It passes bytes on, so the worker speaks TLS with the API server itself. */
async function relay({ server }: ControlPlane): Promise<string> {
  const { hostname, port } = new URL(server);
  const listener = createServer({ noDelay: true }, (socket) => {
    const onward = connect({ host: hostname, port: Number(port), noDelay: true });
    pipeline(socket, onward, socket, () => undefined);
  });
  await once(listener.listen(0, hostname).unref(), 'listening');
  return `https://${hostname}:${(listener.address() as AddressInfo).port}`;
}

async function countHealthy(
  { client }: ControlPlane,
  signal: AbortSignal,
): Promise<Pick<Stage, 'healthyAt' | 'untilHealthy'>> {
  const counts = new Map<string | undefined, number>();
  const healthyAt = (revision: string | undefined): number => counts.get(revision) ?? 0;
  const changes = new EventEmitter();
  await mirror(client.scoped({ signal }), Kind.application, {
    namespace: NAMESPACE,
    keep: (object) => healthyRevisionOf(asApplication(object)),
    onChange(before, after) {
      counts.set(before, healthyAt(before) - 1);
      counts.set(after, healthyAt(after) + 1);
      changes.emit('change');
    },
  }).listed;
  return {
    healthyAt,
    async untilHealthy(count, revision) {
      const limit = AbortSignal.timeout(LONGEST_WAIT_MS);
      while (healthyAt(revision) < count) await once(changes, 'change', { signal: limit });
    },
  };
}

/** Without `controllers`, no Deployment gets healthy, and the cores are left to the rest. */
export async function withStage(
  { controllers }: { readonly controllers: boolean },
  work: (stage: Stage) => Promise<void>,
): Promise<void> {
  const dir = temporaryFolder('stage');
  const [plane, temporal] = await Promise.all([
    startControlPlane({ dir: join(dir, 'cluster'), findProgram, prepare: installCrds, controllers }),
    startTemporal({ findProgram, databaseFile: join(dir, 'temporal.db') }),
  ]);
  const { client, token, caData } = plane;
  const workers: MeasuredWorker[] = [];
  const done = new AbortController();
  try {
    await prepareNamespace(client, NAMESPACE);
    await work({
      ...(await countHealthy(plane, done.signal)),
      async addCluster(name, shard) {
        const config = JSON.stringify({ bearerToken: token, tlsClientConfig: { caData } });
        // Limited to its namespace, a cluster's watches show only its own objects, as a real cluster's would.
        const data = { name, server: await relay(plane), config, namespaces: name, shard: `${shard ?? ''}` };
        await client.create(namespaceManifest(name));
        await client.create(
          secret(name, data, { namespace: NAMESPACE, labels: { [Label.secretType]: 'cluster' } }),
        );
      },
      async addApp(name, url, cluster) {
        const spec = { destination: { name: cluster, namespace: cluster } };
        const metadata = { namespace: NAMESPACE };
        await client.create(applicationManifest({ name, repo: { url }, path: name, metadata, spec }));
      },
      async refresh(names) {
        const patch = { metadata: { annotations: { [Annotation.refresh]: 'normal' } } };
        await eachOf(names, (name) =>
          client.patch({ ...Kind.application, namespace: NAMESPACE, name }, 'merge', patch),
        );
      },
      async startWorker(...args) {
        const worker = await startMeasuredWorker([
          `--kubeconfig=${plane.kubeconfig}`,
          `--namespace=${NAMESPACE}`,
          `--temporal-address=${temporal.address}`,
          `--cache-dir=${join(dir, 'cache')}`,
          '--listen=127.0.0.1:0',
          ...args,
        ]);
        workers.push(worker);
        return worker;
      },
    });
  } finally {
    done.abort();
    await Promise.all(workers.map((worker) => worker.stop()));
    await Promise.all([temporal.stop(), plane.stop()]);
  }
}
