import { expect, test } from 'vitest';
import { recordOf } from '../../src/state/app-record.ts';
import {
  type App,
  configMap,
  createRepo,
  listRuns,
  readHistories,
  untilNoWorkflowIsOpen,
  useWorld,
} from '../support/index.ts';
import { type Call, startProxy } from '../support/proxy.ts';

const world = await useWorld({ worker: false });
const proxy = await startProxy(world.cluster);
const calls: string[] = [];
proxy.intercept = (call, send) => (calls.push(`${call.method} ${call.url}`), send());
const startWorker = () =>
  world.startWorker({
    args: ['--poll-interval=0'],
    env: { TIPHYS_KUBECONFIG: proxy.kubeconfigFor('worker') },
  });
let worker = await startWorker();

const map = (v: string) => configMap('a', { v });
const repo = await createRepo({
  'one/a.yaml': map('1'),
  'two/a.yaml': map('1'),
  'three/a.yaml': map('1'),
  'base/a.yaml': map('1'),
  'base/kustomization.yaml': { resources: ['a.yaml'] },
  'overlay/kustomization.yaml': { resources: ['../base'] },
});
const apps = await Promise.all(
  ['one', 'two', 'three', 'overlay'].map((path) => world.createApp({ repo, path, name: path })),
);
const [one, two, three, overlay] = apps as [App, App, App, App];
const valueOf = async (app: App) => ((await app.live('ConfigMap', 'a'))?.data as any)?.v;

async function untilSettled() {
  const revision = await repo.head();
  for (const app of apps) {
    await app.untilHealthy(revision);
    await app.until('is settled', (found) => recordOf(found).settled);
  }
  await untilNoWorkflowIsOpen(world);
}

/** The apps whose resources were read, or whose Application was, while the work was done and followed. */
async function readDuring(work: () => Promise<unknown>) {
  await untilSettled();
  calls.length = 0;
  await work();
  await untilSettled();
  const isAbout = ({ name, target }: App, call: string) =>
    call.startsWith('GET') &&
    (call.includes(`/${target}/configmaps/`) || call.endsWith(`/applications/${name}`));
  return apps.filter((app) => calls.some((call) => isAbout(app, call))).map(({ name }) => name);
}

async function push(files: Record<string, any>) {
  await repo.commit(files);
  await sendWebhook();
}

async function sendWebhook({ url } = repo) {
  await fetch(`${await worker.url()}/api/webhook`, {
    method: 'POST',
    headers: { 'x-github-event': 'push' },
    body: JSON.stringify({
      ref: 'refs/heads/main',
      repository: { clone_url: url, default_branch: 'main' },
    }),
  });
}

async function restart(meanwhile: () => Promise<unknown>) {
  await worker.stop('SIGTERM');
  await meanwhile();
  worker = await startWorker();
}

test('a push refreshes the apps that it reaches, says why, and moves the others on', async () => {
  await untilSettled();
  const { history } = (await two.get())!.status!;
  expect(await readDuring(() => push({ 'one/a.yaml': map('2') }))).toEqual(['one']);
  expect(await readDuring(() => push({ 'base/a.yaml': map('2') }))).toEqual(['overlay']);
  expect(await readDuring(() => push({ 'README.md': 'Hello' }))).toEqual([]);
  expect(await readDuring(() => push({ 'three/b.yaml': configMap('b') }))).toEqual(['three']);
  expect(await Promise.all(apps.map(valueOf))).toEqual(['2', '1', '1', '2']);
  expect((await two.get())!.status!.history).toEqual(history);
  await world.until('the history says why', async () =>
    (await readHistories(world)).some(
      ({ type, text }) =>
        type === 'refreshRepository' && /overlay: at \w+, it reads base\/a\.yaml/.test(text),
    ),
  );
  expect(
    (await listRuns(world, { app: 'two' })).filter(({ type }) => type === 'syncApplication'),
  ).toHaveLength(1);
});

test('a force push takes back a commit that an app is still being compared with', async () => {
  const [before, pass] = [await repo.head(), proxy.intercept];
  let release: (() => void) | undefined;
  const isHeld = ({ writes, url }: Call) => writes && url.includes('/applications/one') && !release;
  proxy.intercept = async (call, send) => {
    if (isHeld(call)) await new Promise<void>((resolve) => (release = resolve));
    return pass(call, send);
  };
  await push({ 'one/a.yaml': map('mistake') });
  await two.untilHealthy(await repo.head());
  await world.until('the comparison is about to be written', () => release);
  await repo.git('reset', '--hard', before);
  await sendWebhook();
  await two.untilHealthy(before);
  release!();
  await untilNoWorkflowIsOpen(world);
  await untilSettled();
  expect(await valueOf(one)).toBe('2');
});

test('a push to one of an app’s repositories deploys the newest commit of each', async () => {
  const first = await createRepo({ 'a.yaml': map('1') });
  const second = await createRepo({ 'b.yaml': configMap('b') });
  const sources = [first, second].map(({ url }) => ({ repoURL: url, path: '.' }));
  const app = await world.createApp({ spec: { sources } });
  await app.untilHealthy();
  await untilNoWorkflowIsOpen(world);
  const needed = await second.commit({ 'b.yaml': configMap('b', { v: '2' }) });
  const pushed = await first.commit({ 'a.yaml': map('2') });
  await sendWebhook(first);
  expect((await app.untilHealthy(pushed)).status?.sync?.revisions).toEqual([pushed, needed]);
});

test('a push that removes the folder of an app with no resources is noticed', async () => {
  const own = await createRepo({ 'empty/below/a.yaml': map('1'), 'README.md': 'Hello' });
  const app = await world.createApp({ repo: own, path: 'empty' });
  await app.until('is settled', (found) => recordOf(found).settled);
  await untilNoWorkflowIsOpen(world);
  await own.commit({ 'empty/below/a.yaml': null });
  await sendWebhook(own);
  expect(await app.untilCondition('ComparisonError')).toContain('empty');
  await world.delete('argoproj.io/Application', app.name);
});

test('a restart reads only the apps whose resources or files changed meanwhile', async () => {
  const read = await readDuring(async () => {
    await restart(async () => {
      await world.patch('ConfigMap', 'a', { data: { v: 'drift' } }, one.target);
      await repo.commit({ 'base/a.yaml': map('3') });
    });
    await world.until('the drift is healed', async () => (await valueOf(one)) === '2');
  });
  expect(read).toEqual(['one', 'overlay']);
  expect(await valueOf(overlay)).toBe('3');
});

test('a restart notices a resource that is gone, one that claims to be an app’s, and a changed spec', async () => {
  await restart(async () => {
    await world.delete('ConfigMap', 'a', one.target);
    const id = `two:/ConfigMap:${two.target}/stray`;
    const { annotations } = (await two.live('ConfigMap', 'a'))!.metadata;
    const marks = { ...annotations, 'argocd.argoproj.io/tracking-id': id };
    await world.apply(configMap('stray', {}, { namespace: two.target, annotations: marks }));
    await three.patch({ spec: { syncPolicy: { syncOptions: ['Unheard=true'] } } });
  });
  await world.until('it is back', () => one.live('ConfigMap', 'a'));
  await world.until('it is pruned', async () => !(await two.live('ConfigMap', 'stray')));
  expect(await three.untilCondition('UnsupportedWarning')).toContain('Unheard');
});

test('deleting an app of plain resources lists no Applications, however many there are', async () => {
  const own = await createRepo({ 'a.yaml': configMap('a'), 'b.yaml': configMap('b') });
  const metadata = { finalizers: ['resources-finalizer.argocd.argoproj.io'] };
  const app = await world.createApp({ repo: own, metadata });
  await app.untilHealthy(await own.head());
  await untilNoWorkflowIsOpen(world);
  calls.length = 0;
  await world.delete('argoproj.io/Application', app.name);
  await world.until('it is gone', async () => !(await app.get()));
  expect(await app.live('ConfigMap', 'a')).toBeUndefined();
  expect(calls.filter((call) => /^GET \S+\/applications\?(?!.*watch=)/.test(call))).toEqual([]);
});

test('a restart notices that the project or the settings changed', async () => {
  const all = apps.map(({ name }) => name);
  const untilRead = () =>
    world.until('all are read', () =>
      all.every((name) => calls.some((call) => call.endsWith(`/applications/${name}`))),
    );
  const settings = () =>
    restart(() => world.setSettings({ 'resource.customLabels': 'team' })).then(untilRead);
  expect(await readDuring(settings)).toEqual(all);
  await restart(() =>
    world.patch('argoproj.io/AppProject', 'default', { spec: { sourceRepos: ['https://elsewhere'] } }),
  );
  for (const app of apps) expect(await app.untilCondition('InvalidSpecError')).toContain('not permitted');
});
