import { get } from 'node:http';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../src/dev/sandbox/ports.ts';
import { LOG_ANNOTATION } from '../../src/dev/sandbox/fake-log.ts';
import { startConsole, useBrowser } from '../support/console.ts';
import {
  type App,
  configMap,
  createRepo,
  createSet,
  createUser,
  deployment,
  type Files,
  job,
  rollingSync,
  secret,
  stepFor,
  type User,
  useWorld,
} from '../support/index.ts';
import { applicationManifest } from '../support/app.ts';

const world = await useWorld();
const visit = useBrowser();
const ui = await startConsole(world.env);
afterAll(() => ui.stop());

const argo = (name: string, value: string) => ({ annotations: { [`argocd.argoproj.io/${name}`]: value } });
const pathOf = (app: App, tab = '') => `/apps/${world.namespace}/${app.name}${tab}`;
const compared = (app: App, revision: string) =>
  app.refresh().then(() => app.until('is compared', ({ status }) => status?.sync?.revision === revision));

async function manual(files: Files) {
  const repo = await createRepo(files);
  const app = await world.createApp({ repo, syncPolicy: {} });
  await compared(app, await repo.head());
  return { repo, app };
}

async function consoleWith(env: Record<string, string>) {
  const own = await startConsole({ ...world.env, ...env });
  onTestFinished(async () => void (await own.stop()));
  return own;
}

const consoleOf = (user: User) => consoleWith({ TIPHYS_KUBECONFIG: user.kubeconfig });

describe('the guards', () => {
  const statusWith = (headers: Record<string, string>) =>
    new Promise((resolve, reject) => {
      get(`${ui.origin}/api/fleet`, { headers }, (answer) => resolve(answer.resume().statusCode)).on(
        'error',
        reject,
      );
    });
  const { authorization } = ui;

  test.each([
    ['the token', { authorization }, 200],
    [
      'the token, through a tunnel',
      { authorization, host: 'localhost:9', origin: 'http://localhost:9' },
      200,
    ],
    ['no token', {}, 401],
    ['another token', { authorization: `${authorization}x` }, 401],
    ["another site's name", { authorization, host: 'rebound.example' }, 403],
    ["another site's origin", { authorization, origin: 'https://other.example' }, 403],
    ["another port's origin", { authorization, origin: 'http://127.0.0.1:9' }, 403],
  ])('a request with %s', async (_, headers, status) => expect(await statusWith(headers)).toBe(status));

  test('the page is locked without the token, and takes it out of the address', async () => {
    const { page, shows, capture } = await visit(ui.origin);
    await shows('This console is locked');
    await capture('locked');
    await page.goto(ui.at('/'));
    await shows('No applications yet');
    expect(page.url()).toBe(`${ui.origin}/`);
    await capture('empty');
  });

  test('bad input is named', async () => {
    const taken = await world.tiphys(['ui', '--listen', new URL(ui.origin).host]);
    expect(taken).toMatchObject({ code: 2, stderr: expect.stringMatching(/--listen .*EADDRINUSE/) });
    expect(await ui.api(`/apps/${world.namespace}/none`)).toMatchObject({ status: 404 });
    expect(
      await ui.api(`/apps/${world.namespace}/none/actions`, { action: 'sync', force: true }),
    ).toMatchObject({
      status: 400,
      body: { message: expect.stringContaining('"force"') },
    });
  });
});

test('a sync does what was shown, and nothing if that has changed; a deletion waits for its confirmation', async () => {
  const { repo, app } = await manual({
    'login.yaml': secret('login', { password: 'hunter2' }),
    'old.yaml': configMap('old', {}, argo('sync-options', 'Prune=confirm')),
    'spare.yaml': configMap('spare'),
  });
  await app.sync();
  await compared(
    app,
    await repo.commit({ 'old.yaml': null, 'login.yaml': secret('login', { password: 'swordfish' }) }),
  );
  const { page, shows, click, capture, dialog, why } = await visit(ui.at(pathOf(app, '/diff')));
  await shows(/Secret login differs from \w+, and automated sync is off\./, why);
  await shows(/^\+ +password: \++/);
  await capture('diff');
  const manifest = await ui.api(
    `${pathOf(app)}/manifest?group=&kind=Secret&namespace=${app.target}&name=login`,
  );
  expect(manifest.body).toMatch(/password: .?\+{8}/);
  for (const [field, value, status, message] of [
    ...['../..', '..', 'a/b', 'a%2Fb', ''].map((name) => [
      'name',
      name,
      400,
      'name: must be a Kubernetes name',
    ]),
    ['namespace', '../x', 400, 'namespace: must be'],
    ['group', 'a/b', 400, 'group: must be'],
    ['namespace', '', 422, 'has no namespace'],
    ['kind', 'Nothing', 404, 'does not serve the kind Nothing'],
    ['name', 'a?b#c', 404, 'is not in the cluster'],
  ]) {
    const query = new URLSearchParams({
      group: '',
      kind: 'Secret',
      namespace: app.target,
      name: 'login',
      [field]: value,
    }).toString();
    expect(await ui.api(`${pathOf(app)}/manifest?${query}`), query).toMatchObject({
      status,
      body: { message: expect.stringContaining(message) },
    });
  }
  for (const days of ['-1e300', 'soon']) expect((await ui.api(`/audit?days=${days}`)).status).toBe(400);
  for (const value of ['hunter2', 'swordfish'].flatMap((word) => [word, btoa(word)]))
    expect((await page.content()) + manifest.body).not.toContain(value);

  await click('Sync…');
  await click('Cancel', dialog);
  expect(await page.locator(':focus').innerText()).toBe('Sync…');
  await page.keyboard.press('s');
  const effects = () => dialog.getByRole('listitem').allTextContents();
  await expect
    .poll(effects, { timeout: 60_000 })
    .toEqual([expect.stringMatching(/^change Secret/), expect.stringMatching(/^keep ConfigMap \S+\/old/)]);
  await dialog.getByLabel(/^Prune/).check();
  await shows('after a confirmation', dialog);
  await capture('sync');
  const shown = await repo.commit({ 'spare.yaml': null });
  await compared(app, shown);
  await click('Sync', dialog);
  await shows('has changed since this was shown, so nothing was done', dialog);
  await shows(/ConfigMap \S+\/spare/, dialog);
  expect(await app.live('ConfigMap', 'spare')).toBeDefined();

  await click('Sync', dialog);
  await shows('Someone must confirm the deletion of ConfigMap old.', why);
  await capture('unconfirmed');
  expect(await app.live('ConfigMap', 'old')).toBeDefined();
  await click('Confirm the deletion…');
  await shows(/ConfigMap \S+\/old/, dialog);
  await click('Delete', dialog);
  await shows(`Synced and Healthy at ${shown.slice(0, 7)}.`, why);
  expect(await app.live('ConfigMap', 'old')).toBeUndefined();
});

test("a refresh finds a new commit, and an app's deletion waits for its confirmation", async () => {
  const guarded = configMap('guarded', {}, argo('sync-options', 'Delete=confirm'));
  const repo = await createRepo({ 'guarded.yaml': guarded });
  const metadata = { finalizers: ['resources-finalizer.argocd.argoproj.io'] };
  const app = await world.createApp({ repo, metadata });
  await app.untilHealthy();
  const { shows, click, dialog, why } = await visit(ui.at(pathOf(app)));
  const revision = await repo.commit({ 'new.yaml': configMap('new') });
  await click('Refresh');
  await shows('it deploys a new revision at once, and deletes what has left the source', dialog);
  await dialog.getByLabel(/^Render afresh/).check();
  await click('Refresh', dialog);
  await shows('Refresh requested');
  await shows(`Synced and Healthy at ${revision.slice(0, 7)}.`, why);

  await app.delete();
  await shows('Someone must confirm the deletion of ConfigMap guarded.', why);
  await click('Confirm the deletion…');
  await shows("Lets the app's deletion delete what it holds back", dialog);
  await shows(/ConfigMap \S+\/guarded/, dialog);
  expect(await app.live('ConfigMap', 'guarded')).toBeDefined();
  await click('Delete', dialog);
  await app.untilGone();
  await shows(`${app.name} has been deleted`);
  expect(await app.live('ConfigMap', 'guarded')).toBeUndefined();
});

test('a commit that was pushed after the preview is not deployed', async () => {
  const { repo, app } = await manual({ 'a.yaml': configMap('a') });
  const [shown, request] = [await repo.head(), { action: 'sync', prune: true }];
  const { basis } = (await ui.api(`${pathOf(app)}/actions`, request)).body;
  expect((await app.get())!.operation).toBeUndefined();
  await repo.commit({ 'b.yaml': configMap('b') });
  expect((await ui.api(`${pathOf(app)}/actions`, { ...request, basis })).status).toBe(200);
  const synced = await app.until('has synced', ({ status }) => status?.operationState?.phase === 'Succeeded');
  expect(synced.status!.operationState!.syncResult!.revision).toBe(shown);
});

test('with Temporal down, a stuck sync shows its cause and its timeline, and can be terminated and undone', async () => {
  const markup = '<img src=x onerror="document.title=1"><script>alert(1)</script>';
  const repo = await createRepo({ 'db.yaml': deployment('db') });
  const app = await world.createApp({ repo });
  const good = (await app.untilHealthy()).status!.sync!.revision!;
  await repo.commit({
    'migrate.yaml': job('migrate', {}, argo('hook', 'PreSync')),
    'db.yaml': [deployment('db', { outcome: 'crash', log: markup }), configMap('settings')],
    'late.yaml': configMap('late', {}, argo('sync-wave', '1')),
  });
  await app.refresh();
  const alone = await consoleWith({ TIPHYS_TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` });
  const { page, shows, click, capture, dialog, why } = await visit(alone.at('/'));
  await shows(/The sync to \w+ is held up: Deployment db is Progressing because a pod crashes in a loop\./);
  await click(new RegExp(app.name));
  await shows(markup, why);
  expect(await page.locator('main img, main script').count()).toBe(0);
  await click('Timeline');
  const waves = page.getByRole('region', { name: 'The last operation' }).locator('summary');
  await shows('Temporal does not answer');
  expect(await waves.allTextContents()).toEqual([
    expect.stringMatching(/PreSync wave 0.*1 ran.*\d(m|s|ms)$/),
    expect.stringMatching(/Sync wave 0.*1 created, 1 configured.*\d(m|s|ms)$/),
    expect.stringMatching(/Sync wave 1.*1 resource.*not run$/),
  ]);
  await shows(/waiting for healthy state of apps\/Deployment\/db/, page.locator('.waited'));
  await capture('stuck');
  await click('Events');
  await shows('Warning: BackOff');
  await capture('events');
  await click('Terminate…');
  await click('Terminate', dialog);
  await shows(/The last sync, to \w+, was terminated by admin/, why);
  expect(await app.live('ConfigMap', 'late')).toBeUndefined();

  await click('Roll back…');
  await shows(`back to ${good.slice(0, 7)}`, dialog);
  await dialog.getByLabel(/^Prune/).check();
  await shows(/^delete ConfigMap \S+\/settings/, dialog);
  await click('Roll back', dialog);
  await shows('The app was rolled back', why);
  expect(await app.live('ConfigMap', 'settings')).toBeUndefined();
  await click('History');
  for (const mark of ['Terminated by admin', /^Rollback$/])
    await shows(mark, page.getByRole('table', { name: 'Deployments' }));
  await capture('history');
  expect((await app.get())!.status!.conditions!.map(({ type }) => type)).toEqual(['RolledBackWarning']);
});

test('rolling back to a release that was rolled back says so', async () => {
  const { repo, app } = await manual({ 'c.yaml': configMap('c', { v: 'good' }) });
  await app.sync();
  await compared(app, await repo.commit({ 'c.yaml': configMap('c', { v: 'bad' }) }));
  await app.sync();
  await world.tiphys(['app', 'rollback', app.name]);
  const { body } = await ui.api(`${pathOf(app)}/actions`, { action: 'rollback', id: 1 });
  expect(body.warning).toBe('This release failed before: it was rolled back.');
});

test('a log is followed, and a workload is restarted from the tree', async () => {
  const repo = await createRepo({ 'web.yaml': deployment('web', { log: 'listening' }) });
  const app = await world.createApp({ repo });
  await app.untilHealthy();
  const { page, shows, click, capture, dialog } = await visit(ui.at(pathOf(app, '/logs')));
  await shows('listening');
  const { name } = (await world.list('Pod', app.target))[0]!.metadata;
  await world.patch(
    'Pod',
    name,
    { metadata: { annotations: { [LOG_ANNOTATION]: 'listening\nan order' } } },
    app.target,
  );
  await shows('an order');
  await page.keyboard.press('1');
  await click(/Deployment.* web$/);
  await shows('kind: Deployment', dialog);
  await capture('resource');
  await click('Restart…');
  await click('Restart', dialog);
  await world.until(
    'the pod is replaced',
    () => world.list('Pod', app.target),
    (pods) => pods.length === 1 && pods[0]!.metadata.name !== name,
  );
});

test('a viewer looks, a syncer acts, and someone without rights is told so', async () => {
  const { repo, app } = await manual({ 'web.yaml': deployment('web') });
  const [set, viewer, syncer, nobody] = await Promise.all([
    createSet(world, {
      repo,
      ids: ['prod'],
      spec: { strategy: rollingSync(stepFor('prod')) },
      metadata: { annotations: { 'tiphys.io/approve-steps': '1' } },
    }),
    createUser(world, 'viewer'),
    createUser(world, 'syncer', { views: [app.target] }),
    createUser(world, 'nobody'),
  ]);
  const [ofViewer, ofSyncer, ofNobody] = await Promise.all([viewer, syncer, nobody].map(consoleOf));
  const outsider = await visit(ofNobody!.at('/'));
  await outsider.shows('You may not see this');
  await outsider.shows(/cannot list resource "applications"/);
  await outsider.capture('forbidden');
  await outsider.page.close();

  const looking = await visit(ofViewer!.at('/'));
  await looking.click(new RegExp(app.name));
  await looking.shows('View only');
  await looking.shows(/The tree stops at Deployment\./);
  expect(await looking.page.getByRole('button', { name: 'Sync', exact: true }).isDisabled()).toBe(true);
  await looking.capture('viewer');
  await looking.page.keyboard.press('s');
  await looking.shows(/cannot patch resource "applications"/, looking.dialog);
  const { basis } = (await ofViewer!.api(`${pathOf(app)}/actions`, { action: 'sync' })).body;
  expect((await ofViewer!.api(`${pathOf(app)}/actions`, { action: 'sync', basis })).status).toBe(403);
  await looking.page.close();

  const { page, shows, click, dialog, why } = await visit(ofSyncer!.at(pathOf(app)));
  await click('Sync…');
  await shows(/Deployment \S+\/web/, dialog);
  await click('Sync', dialog);
  await shows('Synced and Healthy', why);
  await page.keyboard.press('6');
  await shows(syncer.username, page.getByRole('table', { name: 'Deployments' }));
  await page.keyboard.press('1');
  await click(/Deployment.* web$/);
  await click('Restart…');
  await shows(/cannot patch resource "deployments"/, dialog);

  await page.goto(ofSyncer!.at(`/rollouts/${world.namespace}/${set.name}`));
  await shows('Step 1 waits for approval', why);
  for (const [opener, button, outcome] of [
    ['Pause', 'Pause', 'Paused at step 1'],
    ['Resume', 'Resume', 'Step 1 waits for approval'],
    ['Abort', 'Abort', 'Aborted at step 1'],
    ['Resume', 'Resume', 'Step 1 waits for approval'],
    ['Pause', 'Pause', 'Paused at step 1'],
  ] as const) {
    await click(opener);
    await click(button, dialog);
    await shows(outcome, why);
  }
  await click('Resume');
  await shows(/^Goes on with release 1/, dialog);
  await world.tiphys(['rollout', 'abort', set.name]);
  await click('Resume', dialog);
  await shows(/has changed since this was shown/, dialog);
  await click('Resume', dialog);
  await click('Approve…');
  await dialog.getByLabel('Reason').fill('looks good');
  await click('Approve', dialog);
  await shows('Every step is Healthy', why);
  await shows(new RegExp(`By ${syncer.username} at .*: looks good`));

  const prod = set.app('prod');
  const second = await repo.commit({ 'c.yaml': configMap('c') });
  await prod.refresh();
  await set.untilPhase('AwaitingApproval', second);
  await page.goto(ofSyncer!.at(pathOf(prod)));
  for (const [opener, button, outcome] of [
    ['Break glass', 'Sync now', `Synced and Healthy at ${second.slice(0, 7)}`],
    ['Hold', 'Hold', /Held by .*: an outage/],
  ] as const) {
    await click(opener);
    await dialog.getByLabel('Reason').fill('an outage');
    await click(button, dialog);
    await shows(outcome, why);
  }
  await click('End hold');
  await click('End hold', dialog);
  await page.goto(ofSyncer!.at(`/rollouts/${world.namespace}/${set.name}`));
  await click('Undo');
  await click('Undo', dialog);
  await shows(/took it back to release 1 .* where it stays/, why);
  expect(await prod.live('ConfigMap', 'c')).toBeUndefined();
});

test('a diff follows the cluster, Back closes a dialog, and a dialog outlives a dropped request', async () => {
  const { repo, app } = await manual({ 'c.yaml': configMap('c', { v: 'first' }) });
  await app.sync();
  await compared(app, await repo.commit({ 'c.yaml': configMap('c', { v: 'wanted' }) }));
  const { page, shows, click, dialog } = await visit(ui.at(pathOf(app, '/diff')));
  await shows(/^- +v: first/);
  await world.patch('ConfigMap', 'c', { data: { v: 'by-hand' } }, app.target);
  await shows(/^- +v: by-hand/);

  await page.route('**/actions', (route) => route.abort(), { times: 1 });
  await click('Sync…');
  await shows('Nothing answers', dialog);
  await shows(/^Deploys/, dialog);
  await page.goBack();
  await dialog.waitFor({ state: 'hidden' });
  expect(new URL(page.url()).pathname).toBe(pathOf(app, '/diff'));
});

test('several apps are synced after one preview', async () => {
  const apps = await Promise.all(
    ['one', 'two'].map(async (name) => (await manual({ 'c.yaml': configMap(name) })).app),
  );
  const { page, shows, click, capture, dialog } = await visit(ui.at('/'));
  for (const { name } of apps) await page.getByLabel(`Select ${name}`).check();
  await click('Sync…');
  for (const name of ['one', 'two']) await shows(new RegExp(`ConfigMap \\S+/${name}`), dialog);
  await capture('bulk');
  await click('Sync 2', dialog);
  await shows('Sync requested for 2 applications');
  await Promise.all(apps.map((app) => app.untilHealthy()));
});

test("someone whose rights are in their team's namespace sees its apps, and is told what is left out", async () => {
  const [team, user] = await Promise.all([world.createNamespace('team'), createUser(world, 'viewer')]);
  await user.grant('tiphys-viewer', team, ['argoproj.io', 'applications']);
  await world.patch('argoproj.io/AppProject', 'default', { spec: { sourceNamespaces: [team] } });
  const app = applicationManifest({
    name: 'theirs',
    repo: { url: 'file:///none' },
    metadata: { namespace: team },
  });
  await world.apply({ ...app, status: { controllerNamespace: world.namespace } });
  const { shows } = await visit((await consoleOf(user)).at('/?q=theirs'));
  await shows(`${team}/theirs`);
  await shows(`Only applications in ${world.namespace}, ${team} are shown.`);
});

test('with no worker at work, the page is not live', async () => {
  const { page, shows, capture } = await visit(ui.at('/'));
  await shows(/^Live$/);
  await Promise.all(world.workers.map((worker) => worker.kill()));
  await shows(/no worker has been at work for \ds/, page.getByRole('alert'));
  await shows('Not live');
  await capture('no-worker');
});
