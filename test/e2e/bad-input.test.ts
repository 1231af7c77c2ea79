import { describe, expect, test } from 'vitest';
import {
  type App,
  configMap,
  createRepo,
  type Files,
  privateTemporal,
  relayTo,
  sharedCluster,
  startWorld,
  uniqueName,
  useWorld,
} from '../support/index.ts';

const world = await useWorld({ worker: { args: ['--poll-interval=2s'] } });
const PLAIN = { 'app/a.yaml': configMap('a'), 'app/b.yaml': configMap('b') };
const CHART = {
  'app/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  'app/templates/a.yaml': configMap('a'),
  'app/templates/b.yaml': configMap('b'),
};
const EAGER = { automated: { prune: true, selfHeal: true, allowEmpty: true } };

/** Takes a deployed app through a fault and back. Nobody asks for a refresh. */
async function expectOutage(app: App, cause: RegExp, begin: () => unknown, end: () => unknown) {
  const live = async () =>
    Promise.all(['a', 'b'].map(async (name) => (await app.live('ConfigMap', name))?.metadata));
  await app.untilHealthy();
  const before = await live();
  await begin();
  expect(await app.untilCondition('ComparisonError')).toMatch(cause);
  expect((await app.get())?.status).toMatchObject({
    sync: { status: 'Unknown' },
    resources: ['a', 'b'].map((name) => ({ name, status: 'Unknown' })),
  });
  await end();
  expect((await app.untilHealthy()).status?.conditions).toBeUndefined();
  expect(await live()).toEqual(before);
  expect(before).not.toContain(undefined);
}

describe.concurrent('an app says what is wrong, loses nothing and recovers by itself', () => {
  test.each<[string, Files, Files, RegExp]>([
    ['a missing path', PLAIN, { app: null }, /app.*does not exist/],
    ['broken YAML', PLAIN, { 'app/b.yaml': 'kind: ConfigMap\nmetadata: [\n' }, /app\/b\.yaml:2/],
    ['a manifest with no name', PLAIN, { 'app/b.yaml': configMap('') }, /app\/b\.yaml:\d: metadata\.name/],
    [
      'a failing chart',
      CHART,
      { 'app/templates/b.yaml': '{{ fail "out of luck" }}' },
      /b\.yaml:1.*out of luck/,
    ],
  ])('from %s', async (_, good, bad, cause) => {
    const repo = await createRepo(good);
    const app = await world.createApp({ repo, path: 'app', syncPolicy: EAGER });
    const commitAndSync = async () => {
      await repo.commit(bad);
      expect(await app.sync({ prune: true })).toMatchObject({ phase: 'Error' });
    };
    await expectOutage(app, cause, commitAndSync, () => repo.commit(good));
  });

  test('from a missing revision', async () => {
    const repo = await createRepo(PLAIN);
    const app = await world.createApp({ repo, path: 'app', source: { targetRevision: 'main' } });
    const rename = (name: string) => () => repo.git('branch', '--move', name);
    await expectOutage(app, /unable to resolve 'main'/, rename('trunk'), rename('main'));
  });

  test('from an unreachable repository', async () => {
    const served = await (await createRepo(PLAIN)).serve();
    const app = await world.createApp({ repo: served, path: 'app', syncPolicy: EAGER });
    const setDown = (down: boolean) => () => (served.down = down);
    await expectOutage(app, /repository http:.*503/, setDown(true), setDown(false));
  });

  test('from an unreachable cluster', async () => {
    const [name, cluster] = [uniqueName('far'), await relayTo(world.cluster)];
    await world.registerCluster(name, cluster);
    const spec = { destination: { name, namespace: await world.createNamespace() } };
    const app = await world.createApp({
      repo: await createRepo(PLAIN),
      path: 'app',
      spec,
      syncPolicy: EAGER,
    });
    await expectOutage(app, /cannot reach http:/, cluster.down, cluster.up);
  });
});

describe('a worker', () => {
  test('waits for Temporal and the API server, says so, and stops cleanly', async ({ onTestFinished }) => {
    const [temporal, home] = [await privateTemporal(), await relayTo(await sharedCluster())];
    onTestFinished(() => temporal.stop());
    await temporal.stop();
    home.down();
    const own = await startWorld({ temporal, worker: false });
    onTestFinished(() => own.close());
    const app = await own.createApp({ repo: await createRepo(PLAIN), path: 'app' });
    const start = () => own.startWorker({ wait: false, env: { TIPHYS_KUBECONFIG: home.kubeconfig } });
    const [worker, impatient] = [await start(), await start()];
    const ask = async (path: string) => {
      const answer = await fetch((await worker.url()) + path);
      return `${answer.status} ${await answer.text()}`;
    };
    const untilReadyz = (...patterns: RegExp[]) =>
      own.until(
        `/readyz matches ${patterns.join()}`,
        () => ask('/readyz'),
        (text) => patterns.every((pattern) => pattern.test(text)),
      );

    await untilReadyz(/^503/, /waiting for Temporal: /, /waiting for the API server: cannot reach/);
    expect(await ask('/healthz')).toBe('200 ok\n');
    expect(worker.logs.map(({ msg }) => msg)).toEqual(
      expect.arrayContaining(['waiting for Temporal', 'waiting for the API server']),
    );
    await impatient.url();
    expect(await impatient.stop('SIGTERM', 60_000)).toBe(0);

    await temporal.start();
    await untilReadyz(/^503(?![^]*Temporal)/);
    home.up();
    await untilReadyz(/^200 ok/);
    await app.untilHealthy();

    home.down();
    await untilReadyz(/^503.*cannot reach/);
    home.up();
    await untilReadyz(/^200 ok/);

    expect(await worker.stop('SIGTERM', 60_000)).toBe(0);
    expect(worker.logs.at(-1)).toMatchObject({ msg: 'stopped' });
    expect(worker.logs.filter(({ level }) => level !== 'info' && level !== 'warn')).toEqual([]);
  });
});
