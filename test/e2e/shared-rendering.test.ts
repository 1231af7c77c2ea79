import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import {
  type App,
  configMap,
  createRepo,
  findProgram,
  privateCluster,
  temporaryFolder,
  useWorld,
  widgetDefinition,
} from '../support/index.ts';
import { chartOf, passwordOf, randomChart } from '../support/random-chart.ts';

// Helm, behind a script that notes each run.
const helm = join(temporaryFolder('helm'), 'helm');
writeFileSync(helm, `#!/bin/sh\necho "$*" >> "$0.log"\nexec '${await findProgram('helm')}' "$@"\n`, {
  mode: 0o755,
});
const env = { TIPHYS_HELM: helm };
const helmRunsFor = ({ name }: App) =>
  readFileSync(`${helm}.log`, 'utf8').split(`--name-template=${name}`).length - 1;

// A CRD that another file adds would make Helm run again.
const cluster = await privateCluster({ controllers: false });
afterAll(() => cluster.stop());
const world = await useWorld({ cluster, worker: { env } });
const secretsOf = async ({ name }: App) =>
  (await world.list('Secret')).filter(({ metadata }) => metadata.ownerReferences?.[0]?.name === name);

/** Several times, so that each worker gets a turn. */
async function passwordsAfterRefreshes(app: App) {
  const seen = new Set<string>();
  for (let turn = 0; turn < 4; turn++) {
    await app.refresh();
    await app.untilHealthy();
    seen.add(await passwordOf(app));
  }
  return [...seen];
}

test('a commit that touches nothing that a chart reads needs no rendering', async () => {
  const files = Object.entries(chartOf(configMap('size', { size: '{{ .Values.size }}' })));
  const repo = await createRepo({
    ...Object.fromEntries(files.map(([name, file]) => [`chart/${name}`, file])),
    'values.yaml': { size: 'small' },
  });
  const app = await world.createApp({
    repo,
    path: 'chart',
    source: { helm: { valueFiles: ['../values.yaml'] } },
  });
  const follow = async (changes: Record<string, string | object>) => {
    const revision = await repo.commit(changes);
    await app.refresh();
    await app.untilHealthy(revision);
    return [helmRunsFor(app), (await app.live('ConfigMap', 'size'))!['data'].size];
  };
  await app.untilHealthy();
  expect(await follow({ 'other/a.yaml': configMap('a') })).toEqual([1, 'small']);
  expect(await follow({ 'README.md': 'More.' })).toEqual([1, 'small']);
  expect(await follow({ 'values.yaml': { size: 'large' } })).toEqual([2, 'large']);
});

test('a generated password changes only with a commit or a hard refresh, and then for every worker', async () => {
  const repo = await createRepo(randomChart());
  const [app, lost] = await Promise.all([world.createApp({ repo }), world.createApp({ repo })]);
  await Promise.all([app.untilHealthy(), lost.untilHealthy()]);
  const [first, deployed] = [await passwordOf(app), await passwordOf(lost)];

  // As after a take-over: the app is deployed, and no rendering is stored.
  await world.workers[0]!.stop('SIGTERM');
  for (const { metadata } of await secretsOf(lost)) await world.delete('Secret', metadata.name);
  await Promise.all([world.startWorker(), world.startWorker()]);
  await world.setSettings({ 'resource.customLabels': 'team' });
  expect(await Promise.all([app, lost].map(passwordsAfterRefreshes))).toEqual([[first], [deployed]]);

  await world.delete('Secret', 'login', app.target);
  expect(await world.until('it is healed', () => passwordOf(app))).toBe(first);

  await app.refresh('hard');
  const second = await world.until(
    'it has a new password',
    () => passwordOf(app),
    (now) => now !== first,
  );
  expect(await passwordsAfterRefreshes(app)).toEqual([second]);
  expect((await world.tiphys(['app', 'diff', app.name])).code).toBe(0);

  for (let commits = 0; commits < 3; commits++) {
    const revision = await repo.commit({ 'values.yaml': { size: commits } });
    await app.refresh();
    await app.untilHealthy(revision);
  }
  expect(await passwordOf(app)).not.toBe(second);
  await world.until(
    'its oldest rendering is removed',
    () => secretsOf(app),
    (secrets) => secrets.length === 3,
  );
});

test('a new API in the cluster gives a drifted app no new password', async () => {
  const asks = configMap('apis', { count: '{{ len .Capabilities.APIVersions }}' });
  const app = await world.createApp({ repo: await createRepo(randomChart(asks)), syncPolicy: {} });
  await app.sync();
  const [password, count] = [await passwordOf(app), (await app.live('ConfigMap', 'apis'))!['data'].count];
  await world.delete('Secret', 'login', app.target);
  await world.apply(widgetDefinition(`${app.name}.example.com`));
  await world.until('it is rendered for the new API', async () => {
    await app.sync();
    return (await app.live('ConfigMap', 'apis'))!['data'].count !== count;
  });
  expect(await passwordOf(app)).toBe(password);
});

test('what can be rendered again is not stored', async () => {
  const sources = [
    chartOf(configMap('a', { name: '{{ .Release.Name }}', values: '{{ .Values.now }}' })),
    { 'kustomization.yaml': { resources: ['a.yaml'] }, 'a.yaml': configMap('a') },
  ];
  for (const files of sources) {
    const app = await world.createApp({ repo: await createRepo(files) });
    await app.untilHealthy();
    await app.refresh('hard');
    expect(await secretsOf(app)).toEqual([]);
  }
});
