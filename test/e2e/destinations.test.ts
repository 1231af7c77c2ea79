import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { Annotation, FIELD_MANAGER, IN_CLUSTER, Label } from '../../src/model/names.ts';
import { ConditionType } from '../../src/state/conditions.ts';
import { createSet } from '../support/applicationset.ts';
import {
  type App,
  type AppOptions,
  clusterHelpers,
  configMap,
  createRepo,
  output,
  privateCluster,
  relayTo,
  secret,
  sharedCluster,
  startWorld,
  temporaryFolder,
  uniqueName,
  untilNoWorkflowIsOpen,
  useWorld,
  writeFiles,
} from '../support/index.ts';

const dir = temporaryFolder('destinations');
const [certFile, keyFile] = [join(dir, 'user.crt'), join(dir, 'user.key')];
// A self-signed certificate is its own authority.
const SELF_SIGNED = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1'.split(' ');
await output('openssl', [
  ...SELF_SIGNED,
  '-subj=/CN=c/O=system:masters',
  '-keyout',
  keyFile,
  '-out',
  certFile,
]);

const home = await relayTo(await sharedCluster());
const [second, world, repo] = await Promise.all([
  privateCluster({ controllers: false, prepare: undefined, apiServerArgs: [`--client-ca-file=${certFile}`] }),
  useWorld({ worker: { env: { TIPHYS_KUBECONFIG: home.kubeconfig } } }),
  createRepo({ 'a.yaml': configMap('a', { v: '1' }) }),
]);
afterAll(() => second.stop());
const far = clusterHelpers(second.client, 'default');
// The second cluster has no garbage collector, which deletion in the foreground waits for.
const CASCADE = { metadata: { finalizers: ['resources-finalizer.argocd.argoproj.io/background'] } };

function register(name: string, server: string, config: object, more = {}, into = world) {
  const data = { name, server, config: JSON.stringify(config), ...more };
  return into.apply(secret(`cluster-${name}`, data, { labels: { [Label.secretType]: 'cluster' } }));
}

/** The second cluster under a name and an address of its own. */
async function newCluster() {
  return Object.assign(await relayTo(second), { name: uniqueName('far') });
}

async function appOn(destination: object, options: AppOptions = {}, into = world) {
  const spec = { destination: { namespace: await far.createNamespace(), ...destination } };
  return into.createApp({ repo, spec, ...options });
}

const deployed = async (app: App) => (await far.get('ConfigMap', 'a', app.target))?.['data'];

async function expectHealing(app: App) {
  await far.patch('ConfigMap', 'a', { data: { v: 'drift' } }, app.target);
  await world.until(
    'it is healed',
    () => deployed(app),
    ({ v }) => v === '1',
  );
}

async function expectUnknown(app: App, type: string, message: string | RegExp) {
  expect(await app.untilCondition(type)).toMatch(message);
  expect((await app.get())?.status).toMatchObject({
    sync: { status: 'Unknown' },
    health: { status: 'Unknown' },
  });
}

describe.concurrent('a second cluster', () => {
  test.each(['name', 'server'] as const)('is reached by %s, and the spec is never written', async (field) => {
    const cluster = await newCluster();
    await world.registerCluster(cluster.name, cluster);
    const app = await appOn({ [field]: cluster[field] }, CASCADE);
    await app.untilHealthy();
    expect(await app.live('ConfigMap', 'a')).toBeUndefined();
    await expectHealing(app);

    const { spec, metadata } = (await world.get('argoproj.io/Application', app.name))!;
    expect(spec.destination).toEqual({ [field]: cluster[field], namespace: app.target });
    const written = metadata.managedFields!.filter(({ manager }) => manager !== 'test');
    expect(written.map(({ manager }) => manager)).toEqual([FIELD_MANAGER]);
    expect(JSON.stringify(written)).not.toContain('"f:spec"');

    await app.delete();
    await app.untilGone();
    expect(await deployed(app)).toBeUndefined();
  });

  test('is opened by a client certificate', async () => {
    const [certData, keyData] = [certFile, keyFile].map((file) => readFileSync(file, 'base64'));
    const tlsClientConfig = { caData: second.caData, certData, keyData };
    await register('certified', second.server, { tlsClientConfig });
    const app = await appOn({ name: 'certified' });
    await app.untilHealthy();
    expect(await deployed(app)).toEqual({ v: '1' });
  });

  test('is opened by an exec provider', async () => {
    const { name, server, token } = await newCluster();
    writeFiles(dir, { answer: JSON.stringify({ kind: 'ExecCredential', status: { token } }) });
    await register(name, server, { execProviderConfig: { command: 'cat', args: [join(dir, 'answer')] } });
    const app = await appOn({ name });
    await app.untilHealthy();
    expect(await deployed(app)).toEqual({ v: '1' });
  });

  test('is served with credentials for one namespace, and no other namespace is touched', async () => {
    const { name, server } = await newCluster();
    const [namespace, other] = [await far.createNamespace(), await far.createNamespace()];
    const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'deployer', namespace } };
    await far.apply(
      { ...rbac, apiVersion: 'v1', kind: 'ServiceAccount' },
      {
        ...rbac,
        kind: 'RoleBinding',
        roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
        subjects: [{ kind: 'ServiceAccount', name: 'deployer', namespace }],
      },
    );
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/deployer/token`;
    const { status }: any = await second.client.request('POST', path, { spec: {} });
    await register(name, server, { bearerToken: status.token }, { namespaces: namespace });
    const own = await createRepo({ 'a.yaml': configMap('a', { v: '1' }) });
    const app = await appOn({ name, namespace }, { repo: own });
    await app.untilHealthy();
    await expectHealing(app);

    await own.commit({ 'b.yaml': configMap('b', {}, { namespace: other }) });
    await app.refresh();
    expect(await app.untilCondition('ManifestWarning')).toContain(
      "outside the namespaces that the cluster's",
    );
    expect(await far.get('ConfigMap', 'b', other)).toBeUndefined();
    await app.delete();
  });

  test('takes a changed token with no restart, for its watches too', async () => {
    const { name, server, token } = await newCluster();
    await register(name, server, { bearerToken: 'revoked' });
    const app = await appOn({ name });
    await expectUnknown(app, 'ComparisonError', 'Unauthorized');
    await register(name, server, { bearerToken: token });
    await app.untilHealthy();
    await register(name, server, { bearerToken: 'revoked again' });
    await expectUnknown(app, 'ComparisonError', 'Unauthorized');
    await register(name, server, { bearerToken: token });
    expect((await app.untilHealthy()).status?.conditions).toBeUndefined();
    await expectHealing(app);
  });
});

describe.concurrent('a destination that cannot be resolved', () => {
  test.each([
    [IN_CLUSTER, "application destination can't have both name and server defined"],
    [{}, 'application destination has neither name nor server'],
  ])('%j says why', async (destination, message) => {
    await expectUnknown(await appOn(destination), 'InvalidSpecError', message);
  });

  test.each([
    ['name', 'there are no clusters with this name'],
    ['server', /cluster "http:.*" not found/],
  ] as const)('by an unknown %s recovers when the cluster is registered', async (field, message) => {
    const cluster = await newCluster();
    const app = await appOn({ [field]: cluster[field] });
    await expectUnknown(app, 'InvalidSpecError', message);
    expect(cluster.urls).toEqual([]);
    await world.registerCluster(cluster.name, cluster);
    expect((await app.untilHealthy()).status?.conditions).toBeUndefined();
  });

  test('by a name that two clusters share reaches neither, until one is left', async () => {
    const [one, twin] = [await newCluster(), await newCluster()];
    await world.registerCluster(one.name, one);
    await register(twin.name, twin.server, { bearerToken: twin.token }, { name: one.name });
    const app = await appOn({ name: one.name });
    await expectUnknown(app, 'InvalidSpecError', `2 clusters with the same name "${one.name}"`);
    expect([...one.urls, ...twin.urls]).toEqual([]);
    await world.delete('Secret', `cluster-${twin.name}`);
    await app.untilHealthy();
    expect(twin.urls).toEqual([]);
  });
});

describe.concurrent('a deletion', () => {
  async function deployedApp() {
    const cluster = await newCluster();
    await world.registerCluster(cluster.name, cluster);
    const app = await appOn({ name: cluster.name }, CASCADE);
    await app.untilHealthy();
    return { cluster, app };
  }

  test('waits for a cluster that is unreachable', async () => {
    const { cluster, app } = await deployedApp();
    cluster.down();
    await expectUnknown(app, 'ComparisonError', `cannot reach ${cluster.server}`);
    await app.delete();
    expect(await app.untilCondition('DeletionError')).toContain(`cannot reach ${cluster.server}`);
    cluster.up();
    await app.untilGone();
    expect(await deployed(app)).toBeUndefined();
  });

  test('lets go of a cluster that is deregistered, and leaves its resources', async () => {
    const { cluster, app } = await deployedApp();
    cluster.down();
    await app.delete();
    await app.untilCondition('DeletionError');
    await world.delete('Secret', `cluster-${cluster.name}`);
    await app.untilGone();
    expect(await deployed(app)).toEqual({ v: '1' });
  });
});

test('a refresh reads the cluster Secrets at most once', async () => {
  const cluster = await newCluster();
  await world.registerCluster(cluster.name, cluster);
  const app = await appOn({ name: cluster.name });
  await app.untilHealthy();
  await untilNoWorkflowIsOpen(world);
  home.urls.length = 0;
  // A new cluster Secret drops what the worker remembers of them all, so the next refresh has to read.
  await world
    .until(
      'a refresh has read them',
      async () => {
        await register(uniqueName('other'), (await newCluster()).server, {});
        await app.refresh();
        return home.urls.filter((url) => /\/secrets.*cluster/.test(url) && !url.includes('watch='));
      },
      (reads) => reads.length > 0,
    )
    .then((reads) => expect(reads).toHaveLength(1));
});

test('two shards each hold, watch and serve only their own part', async ({ onTestFinished }) => {
  const split = await startWorld({ worker: false });
  onTestFinished(() => split.close());
  const clusters = [await newCluster(), await newCluster()];
  const apps: App[] = [];
  for (const [shard, { name, server, token }] of clusters.entries()) {
    // The provider runs in the worker, and its token tells the relay which worker asks.
    const script = `echo '{"kind":"ExecCredential","status":{"token":"'$WHO'"}}'`;
    const execProviderConfig = { command: 'sh', args: ['-c', script] };
    await register(name, server, { execProviderConfig }, { shard: String(shard) }, split);
    apps.push(await appOn({ name }, {}, split));
    clusters[shard]!.intercept = ({ headers, url }) => {
      asked[shard]!.add(`${headers.authorization} ${url!.includes('watch=') ? 'watches' : 'asks'}`);
      headers.authorization = `Bearer ${token}`;
    };
  }
  const asked = [new Set<string>(), new Set<string>()];
  await Promise.all(
    [0, 1].map((index) => split.startWorker({ args: [`--shard=${index}/2`], env: { WHO: `w${index}` } })),
  );
  for (const app of apps) {
    await app.untilHealthy();
    await expectHealing(app);
  }
  expect(asked).toEqual([
    new Set(['Bearer w0 asks', 'Bearer w0 watches']),
    new Set(['Bearer w1 asks', 'Bearer w1 watches']),
  ]);

  async function untilHeld(...shares: App[][]) {
    const held = split.workers.map((worker) => async () => {
      const metrics = await (await fetch(`${await worker.url()}/metrics`)).text();
      return [...metrics.matchAll(/^argocd_app_info{.*?\bname="(.*?)"/gm)].map(([, name]) => name!);
    });
    for (const [shard, share] of shares.entries()) {
      const names = share.map(({ name }) => name).toSorted();
      const isShare = (found: string[]) => found.toSorted().join() === names.join();
      await split.until(`shard ${shard} holds ${names.join()}`, held[shard]!, isShare);
    }
  }
  await untilHeld([apps[0]!], [apps[1]!]);

  // Shard 0 serves the set and the dependent, and hears of their app on shard 1.
  const destination = { name: clusters[1]!.name, namespace: await far.createNamespace() };
  const set = await createSet(split, { repo, ids: ['base'], appSpec: { destination, syncPolicy: {} } });
  const base = set.app('base');
  const metadata = { annotations: { [Annotation.dependsOn]: base.name } };
  await base.until('is compared', ({ status }) => status?.sync?.status === 'OutOfSync');
  const dependent = await appOn({ name: clusters[0]!.name }, { metadata }, split);
  await dependent.untilCondition(ConditionType.waitingForDependency);
  await base.sync();
  await dependent.untilHealthy();
  await split.until(
    'the set shows its app as Synced',
    set.get,
    ({ status }) => status?.resources?.[0]?.status === 'Synced',
  );
  await untilHeld([apps[0]!, dependent], [apps[1]!, base]);

  await dependent.patch({ spec: { destination: { name: clusters[1]!.name } } });
  await untilHeld([apps[0]!], [apps[1]!, base, dependent]);
  await expectHealing(dependent);

  await split.patch('Secret', `cluster-${clusters[0]!.name}`, { stringData: { shard: '1' } });
  await untilHeld([], [...apps, base, dependent]);
  await split.until('the other worker has taken over', () => asked[0]!.has('Bearer w1 watches'));
  await split.workers[0]!.kill();
  await expectHealing(apps[0]!);
});
