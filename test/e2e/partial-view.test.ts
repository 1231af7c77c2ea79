import { afterAll, describe, expect, test } from 'vitest';
import { clientFromClusterSecret, clientFromKubeconfig } from '../../src/kube/connect.ts';
import { startAggregatedApi, startWebhook } from '../support/extensions.ts';
import {
  type App,
  configMap,
  createRepo,
  privateCluster,
  secret,
  untilNoWorkflowIsOpen,
  useWorld,
  widgetDefinition,
} from '../support/index.ts';

// A broken APIService stalls the removal of every namespace, so these have a cluster of their own.
const cluster = await privateCluster({ controllers: false });
const [world, steady, unversioned, flaky] = await Promise.all([
  useWorld({ cluster }),
  startAggregatedApi('steady.example.com'),
  startAggregatedApi('unversioned.example.com', { versioned: false }),
  startAggregatedApi('flaky.example.com'),
]);
afterAll(() => cluster.stop());
await world.apply(
  ...[steady, unversioned, flaky].flatMap((api) => api.manifests),
  widgetDefinition('crd.example.com'),
);
const untilServed = (group: string) =>
  world.until(`${group} is served`, () => world.client.resourceOf({ group, kind: 'Gadget' }));
await Promise.all([steady, unversioned, flaky].map(({ group }) => untilServed(group)));

/** A chart whose ConfigMap `gated` depends on a capability. */
function gatedChart(capability: string) {
  return createRepo({
    'Chart.yaml': { apiVersion: 'v2', name: 'gated', version: '1.0.0' },
    'templates/always.yaml': configMap('always'),
    'templates/gated.yaml': `{{ if .Capabilities.APIVersions.Has "${capability}" }}\n${JSON.stringify(configMap('gated'))}\n{{ end }}`,
  });
}

/** With no garbage collector here, a pruned object stays, marked. */
async function gatedUid(app: App) {
  const { metadata } = (await app.live('ConfigMap', 'gated')) ?? {};
  return metadata?.deletionTimestamp ? undefined : metadata?.uid;
}

describe.concurrent('while the API server is up', () => {
  test('a refresh, a diff and a dry-run sync send no write to an aggregated API', async () => {
    const repo = await createRepo({ 'a.yaml': steady.gadget('kept', { size: 1, parts: [{ name: 'a' }] }) });
    const app = await world.createApp({ repo, syncPolicy: {} });
    const writes = () => steady.writes.filter((write) => write.includes(app.target));
    expect(await app.sync()).toMatchObject({ phase: 'Succeeded' });
    // The default that the server gave the part is no difference.
    await app.untilHealthy();
    await repo.commit({
      'a.yaml': steady.gadget('kept', { size: 2, parts: [{ name: 'a' }] }),
      'b.yaml': steady.gadget('new'),
    });
    await app.refresh();
    await app.until(
      'is OutOfSync',
      ({ status }) => status?.resources?.filter((it) => it.status === 'OutOfSync').length === 2,
    );
    expect((await world.tiphys(['app', 'diff', app.name])).stdout).toMatch(/-\s+size: 1\n\+\s+size: 2/);
    expect(await app.sync({ dryRun: true })).toMatchObject({ phase: 'Succeeded' });
    expect(writes()).toEqual([expect.stringMatching(/^POST (?!.*dryRun)/)]);
    await expect(
      world.client.create(
        { ...steady.gadget('a'), metadata: { name: 'a', namespace: app.target } },
        { dryRun: true },
      ),
    ).rejects.toThrow('no dry run is sent');

    expect(await app.sync()).toMatchObject({ phase: 'Succeeded' });
    expect(steady.objects.get(`${app.target}/kept`).spec.size).toBe(2);
    expect(writes()).toHaveLength(3);
  });

  test.for([steady, unversioned])(
    'a deleted object of $group, which has no watch, is noticed',
    async (api) => {
      const app = await world.createApp({
        repo: await createRepo({ 'a.yaml': api.gadget('a') }),
        syncPolicy: {},
      });
      await app.sync();
      await app.untilHealthy();
      // Or the first list, or the refresh that follows a sync, would find it gone.
      await world.until('the kind is listed', () => api.lists > 0);
      await untilNoWorkflowIsOpen(world, app.name);
      api.objects.delete(`${app.target}/a`);
      await app.until('is OutOfSync', ({ status }) => status?.sync?.status === 'OutOfSync');
    },
  );

  test('a sync outlasts two webhooks that time out and fail open', async () => {
    let isCalled = false;
    const webhook = await startWebhook(({ dryRun }) => {
      isCalled = true;
      // Only the real write waits, which halves the test's time.
      return dryRun || new Promise(() => undefined);
    });
    const more = {
      failurePolicy: 'Ignore',
      timeoutSeconds: 11,
      objectSelector: { matchLabels: { slow: 'true' } },
    };
    await world.apply({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: 'silent' },
      webhooks: ['first', 'second'].map((name) => webhook.entry(name, ['configmaps'], more)),
    });
    const probe = configMap('probe', {}, { namespace: world.namespace, labels: { slow: 'true' } });
    await world.until(
      'the webhooks are in force',
      () => world.client.create(probe, { dryRun: true }),
      () => isCalled,
    );
    const repo = await createRepo({ 'a.yaml': configMap('a', {}, { labels: { slow: 'true' } }) });
    const state = await (await world.createApp({ repo, syncPolicy: {} })).sync();
    expect(state).toMatchObject({
      phase: 'Succeeded',
      syncResult: { resources: [{ message: 'configmap/a created' }] },
    });
    expect(Date.parse(state.finishedAt!) - Date.parse(state.startedAt)).toBeGreaterThan(20_000);
    webhook.close();
  });
});

test('an outage of an aggregated API, with restarts of the API server and the worker, prunes nothing', async () => {
  const capabilities = [flaky.apiVersion, `${flaky.apiVersion}/Gadget`, 'crd.example.com/v1/Widget'];
  const repos = await Promise.all(capabilities.map(gatedChart));
  const apps = await Promise.all(repos.map((repo) => world.createApp({ repo })));
  await Promise.all(apps.map((app) => app.untilHealthy()));
  const uids = await Promise.all(apps.map(gatedUid));
  expect(uids).not.toContain(undefined);

  flaky.down = true;
  await world.workers[0]!.kill();
  await cluster.stopApiServer();
  await Promise.all([cluster.startApiServer(), world.startWorker()]);
  // A new commit makes the new worker render.
  const revisions = await Promise.all(
    repos.map((repo) => repo.commit({ 'templates/new.yaml': configMap('new') })),
  );
  await Promise.all(apps.map((app) => app.refresh()));
  expect(await apps[1]!.untilCondition('ComparisonError')).toContain(
    `${flaky.apiVersion} is registered but not available`,
  );
  await apps[2]!.untilHealthy(revisions[2]);
  await expect(
    world.client.get({ group: flaky.group, kind: 'Gadget', namespace: 'default', name: 'a' }),
  ).rejects.toMatchObject({ status: 503 });
  expect(await Promise.all(apps.map(gatedUid))).toEqual(uids);

  await world.delete('apiregistration.k8s.io/APIService', `v1.${flaky.group}`);
  for (const app of apps.slice(0, 2))
    await world.until(
      'the API is gone for the chart too',
      async () => (await app.refresh(), { uid: await gatedUid(app) }),
      ({ uid }) => !uid,
    );
  expect(await gatedUid(apps[2]!)).toBe(uids[2]);
});

test('a starting API server never makes a kind look absent, whatever the credentials may list', async () => {
  await world.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'limited' } });
  const issued: any = await world.client.request(
    'POST',
    `/api/v1/namespaces/${world.namespace}/serviceaccounts/limited/token`,
    {},
  );
  const config = JSON.stringify({
    bearerToken: issued.status.token,
    tlsClientConfig: { caData: cluster.caData },
  });
  const connects = [
    () => clientFromKubeconfig(cluster.kubeconfig),
    () => clientFromClusterSecret(secret('a', { server: cluster.server, config })),
  ];
  await cluster.stopApiServer();
  const starting = cluster.startApiServer();
  const firstAnswers = connects.map(async (connect) => {
    const client = connect();
    const first = <Answer>(ask: () => Promise<Answer>) =>
      world.until('there is an answer', async () => ({ answer: await ask() }));
    const [kind, capabilities] = await Promise.all([
      first(() => client.resourceOf({ group: 'crd.example.com', kind: 'Widget' })),
      first(() => client.capabilities()),
    ]);
    expect(kind.answer).toMatchObject({ plural: 'widgets' });
    expect(capabilities.answer.apiVersions).toEqual(
      expect.arrayContaining(['apps/v1/Deployment', 'crd.example.com/v1/Widget', steady.apiVersion]),
    );
    expect(await first(() => client.takesDryRun({ group: steady.group, kind: 'Gadget' }))).toEqual({
      answer: false,
    });
    await client.close();
  });
  await Promise.all([starting, ...firstAnswers]);
});
