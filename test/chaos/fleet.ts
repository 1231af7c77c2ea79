import { namespaceManifest } from '../../src/install/manifests.ts';
import { clusterHelpers, startWorld, temporaryFolder } from '../support/index.ts';
import { findProgram } from '../support/programs.ts';
import { startProxy } from '../support/proxy.ts';
import type { WorkerOptions } from '../support/worker.ts';
import { applicationOf, type Member, rolloutOf } from './members.ts';
import type { Rig } from './rig.ts';
import { createMonorepo, type Style } from './source.ts';
import { createShop } from './shop.ts';

const WORKERS = 3;
const SOURCES = { full: 10, short: 4, none: 0 };
const MANAGERS = ['person', 'parent', 'set'] as const;
const STYLES: Record<number, Style> = { 0: 'chart', 2: 'plain', 5: 'plain' };
const APPS_PER_SOURCE = 3;

/** One seed's workers, proxies, repositories and apps. All apps but the shops are in one repository. */
export async function startFleet(
  rig: Rig,
  command: WorkerOptions['command'],
  size: keyof typeof SOURCES,
  queues: boolean,
) {
  const world = await startWorld({ cluster: rig.clusters[0], temporal: rig.temporal, worker: false });
  const proxies = await Promise.all(rig.clusters.map(startProxy));
  const clusters = rig.clusters.map(({ client }) => clusterHelpers(client, world.namespace));
  await world.registerCluster('second', { ...rig.clusters[1], server: proxies[1]!.url, token: 'any worker' });

  // With its empty cache folder, each worker would install Helm in the middle of the faults.
  const helm = await findProgram('helm');
  const workers = await Promise.all(
    Array.from({ length: WORKERS }, async (_, index) => {
      const name = `worker-${index}`;
      const env = {
        TIPHYS_KUBECONFIG: proxies[0]!.kubeconfigFor(name),
        TIPHYS_CACHE_DIR: temporaryFolder('cache'),
        TIPHYS_HELM: helm,
      };
      const start = () => world.startWorker({ command, env, args: ['--poll-interval=5s'], wait: false });
      return { name, cacheDir: env.TIPHYS_CACHE_DIR, start, process: await start(), frozen: false };
    }),
  );

  // The worker may be dead or frozen. Then the webhook is lost, and a poll finds the commit.
  let pushes = 0;
  const sendWebhook = async (url: string) =>
    fetch(`${await workers[pushes++ % WORKERS]!.process.url()}/api/webhook`, {
      method: 'POST',
      headers: { 'x-github-event': 'push', 'content-type': 'application/json' },
      body: JSON.stringify({ ref: 'refs/heads/main', repository: { html_url: url, default_branch: 'main' } }),
      signal: AbortSignal.timeout(1000),
    });
  const monorepo = await createMonorepo(
    Array.from({ length: SOURCES[size] }, (_, index) => STYLES[index] ?? 'hooks'),
    (url) => void sendWebhook(url).catch(() => undefined),
  );
  const { sources } = monorepo;
  const members = sources.flatMap((source, place) =>
    Array.from({ length: APPS_PER_SOURCE }, (_, slot): Member => ({
      name: `${source.name}-${slot}`,
      source,
      namespaces: [`${world.namespace}-${slot}a`, `${world.namespace}-${slot}b`],
      cluster: (place + slot) % 2,
      step: place === sources.length - 1 ? slot : undefined,
      changedCluster: false,
      exists: true,
    })),
  );
  const namespaces = [...new Set(members.flatMap((member) => member.namespaces))];
  await Promise.all(clusters.map((cluster) => cluster.apply(...namespaces.map(namespaceManifest))));
  const shops = await Promise.all(MANAGERS.map((manager) => createShop(world, manager)));
  await Promise.all(workers.map((worker) => worker.process.ready()));

  const create = (member: Member) => world.apply(applicationOf(member));
  return {
    world,
    clusters,
    proxies,
    workers,
    monorepo,
    members,
    shops,
    queues,
    create,
    async createAll() {
      for (const shop of shops) await shop.publish();
      if (members.length > 0)
        await world.apply(
          rolloutOf(
            members.filter(({ step }) => step !== undefined),
            queues,
          ),
        );
      for (const member of members) if (member.step === undefined) await create(member);
    },
    async close() {
      await world.close();
      for (const server of [...proxies, ...[monorepo, ...shops].map(({ served }) => served)]) server.close();
      // The next seed's watches and gates would list all of it.
      for (const { namespace } of shops)
        for (const kind of ['persistentvolumeclaims', 'configmaps'])
          await rig.clusters[0]!.client.request('DELETE', `/api/v1/namespaces/${namespace}/${kind}`);
      for (const { client } of rig.clusters)
        for (const path of namespaces.flatMap((name) => [`${name}/pods`, `${name}/configmaps`]))
          await client.request('DELETE', `/api/v1/namespaces/${path}`);
    },
  };
}

export type Fleet = Awaited<ReturnType<typeof startFleet>>;
