import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createSet, rollingSync, stepFor } from '../support/applicationset.ts';
import { output } from '../support/cli.ts';
import { startConsole, useBrowser } from '../support/console.ts';
import { blocksOf, DEFINE_TIPHYS } from '../support/guides.ts';
import {
  configMap,
  createRepo,
  deployment,
  job,
  secret,
  startWorld,
  useWorld,
  type World,
} from '../support/index.ts';
import { startMailServer, startReceiver } from '../support/receivers.ts';
import { listRuns, readHistories } from '../support/runs.ts';
import { temporaryFolder } from '../support/servers.ts';
import { createUser } from '../support/users.ts';

const down = new Set<string>();
const [world, hooks, smtp] = await Promise.all([
  useWorld(),
  startReceiver(({ path }) => ({
    status: path.includes('/refuses') ? 400 : down.has(path.split('/')[2]!) ? 503 : 200,
  })),
  startMailServer(),
]);
afterAll(() => [hooks, smtp].forEach((server) => server.close()));
const visit = useBrowser();

const DEPLOYED = "app.status.operationState.phase == 'Succeeded' and app.status.health.status == 'Healthy'";
const SERVICES = ['ci', 'flaky', 'dead', 'refuses'];
const body =
  '{{ .app.metadata.name }} body {{ (call .repo.GetCommitMetadata .app.status.sync.revision).Date.Year | kindOf }} {{ .app.status.sync.revision }}';
const SETTINGS = {
  ...Object.fromEntries(
    SERVICES.map((name) => [`service.webhook.${name}`, `url: ${hooks.url}/$token/${name}`]),
  ),
  'service.email': `{host: 127.0.0.1, port: ${smtp.port}, from: cd@example.com}`,
  'service.opsgenie': 'apiUrl: x',
  'trigger.on-deployed': `- {when: "${DEPLOYED}", oncePer: app.status.sync.revision, send: [deployed]}`,
  'trigger.on-long': `- {when: "app.status.health.status == 'Progressing' and time.Now().Sub(time.Parse(app.status.health.lastTransitionTime)).Seconds() >= 3", send: [deployed]}`,
  'trigger.on-deleted':
    '- {when: app.metadata.deletionTimestamp != nil, oncePer: app.metadata.name, send: [deleted]}',
  'template.deployed': JSON.stringify({ message: body, email: { subject: 'deployed' } }),
  'template.deleted': 'message: "{{ .app.metadata.name }} is gone"',
};
const configure = (at: World) =>
  at.apply(
    secret('argocd-notifications-secret', { token: 'hunter2' }),
    configMap('argocd-notifications-cm', SETTINGS),
  );
await configure(world);

const subscribe = (...names: string[]) =>
  Object.fromEntries(names.map((name) => [`notifications.argoproj.io/subscribe.${name}`, '']));
const about = (name: string, service = 'ci', requests = hooks.taken()) =>
  requests.filter((it) => it.path.endsWith(service) && it.body.includes(name));
const untilTold = (name: string, count: number, service = 'ci') =>
  world.until(
    `${service} has ${count} of ${name}`,
    () => about(name, service),
    ({ length }) => length >= count,
  );
const revisionsIn = (requests: { body: string }[]) => requests.map((it) => it.body.split(' ').at(-1));
const audit = async (at: World, ...args: string[]): Promise<any[]> =>
  JSON.parse((await at.tiphys(['audit', ...args, '-o', 'json'])).stdout);
const untilAudited = (name: string, action: string, outcome: string, at = world) =>
  at.until(
    `${name} has ${action} ${outcome}`,
    () => audit(at, name),
    (all) => all.some((it) => it.action === action && it.outcome === outcome),
  );

test.concurrent(
  'a receiver that was down gets every deployment in order, across a crash and lost workflows, and holds up no other',
  async () => {
    const own = await startWorld();
    try {
      await configure(own);
      down.add('flaky');
      const repo = await createRepo({ 'app/a.yaml': configMap('a') });
      const annotations = {
        ...subscribe('on-deployed.ci', 'on-deployed.flaky'),
        'notifications.argoproj.io/subscribe.on-deployed.email': 'ops@example.com',
      };
      const app = await own.createApp({ repo, path: 'app', metadata: { annotations } });
      const revisions = [(await app.untilHealthy()).status!.sync!.revision];
      for (const files of [
        { 'app/a.yaml': configMap('a', { n: '1' }) },
        { 'other.txt': 'not read' },
        { 'app/a.yaml': configMap('a', { n: '2' }) },
      ]) {
        const revision = await repo.commit(files as never);
        await app.refresh();
        await app.untilHealthy(revision);
        if (!('other.txt' in files)) revisions.push(revision);
      }
      expect(revisionsIn(await untilTold(app.name, 3))).toEqual(revisions);
      await own.until(
        'three mails',
        () => smtp.mails.filter(({ raw }) => raw.includes(app.name)).length === 3,
        Boolean,
      );
      const metrics = await (await fetch(`${await own.workers[0]!.url()}/metrics`)).text();
      expect(metrics).toContain('tiphys_notifications_waiting{service="flaky",failing="true"} 3');
      const histories = JSON.stringify(await readHistories(own));
      expect(histories).toContain('deliverNext');
      for (const text of [histories, own.workers[0]!.log()]) expect(text).not.toMatch(/hunter2| body /);

      await own.workers[0]!.kill();
      for (const { workflowId } of await listRuns(own, { open: true }))
        await own.temporal.workflow
          .getHandle(workflowId)
          .terminate()
          .catch(() => undefined);
      down.delete('flaky');
      await own.startWorker();
      expect(revisionsIn(await untilTold(app.name, 3, 'flaky'))).toEqual(revisions);
      const tries = about(revisions[0]!, 'flaky', hooks.requests);
      expect(tries.length).toBeGreaterThan(1);
      expect(new Set(tries.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
      expect(
        (await audit(own, app.name))
          .filter(({ action }) => action === 'sync')
          .map(({ revision }) => revision),
      ).toEqual(revisions);
    } finally {
      await own.close();
    }
  },
);

test.concurrent(
  "while Argo CD's notifier runs it keeps its triggers, and a take-over repeats nothing",
  async () => {
    const own = await startWorld({ worker: false });
    try {
      const labels = { 'app.kubernetes.io/name': 'argocd-notifications-controller' };
      await own.apply(deployment('argocd-notifications-controller', {}, { labels }));
      await configure(own);
      await own.startWorker();
      const repo = await createRepo({ 'a.yaml': configMap('a') });
      const app = await own.createApp({
        repo,
        metadata: { annotations: subscribe('on-deployed.ci', 'on-deployed.dead') },
      });
      const { revision } = (await app.untilHealthy()).status!.sync!;
      await untilAudited(app.name, 'sync', 'Succeeded', own);
      expect(about(app.name, '', hooks.requests)).toEqual([]);
      const hash = (await import('node:crypto')).createHash('sha1').update(DEPLOYED).digest('base64url');
      const notified = JSON.stringify({
        [`${revision}:on-deployed:[0].${hash}:ci:`]: Math.floor(Date.now() / 1000),
      });
      await app.patch({ metadata: { annotations: { 'notified.notifications.argoproj.io': notified } } });
      await own.patch('apps/Deployment', 'argocd-notifications-controller', { spec: { replicas: 0 } });
      // Argo CD had not reached this receiver.
      await own.until(
        'the other receiver is tried',
        () => about(app.name, 'dead', hooks.requests).length,
        Boolean,
      );
      const next = await repo.commit({ 'a.yaml': configMap('a', { n: '1' }) });
      await app.refresh();
      expect(revisionsIn(await untilTold(app.name, 1))).toEqual([next]);
    } finally {
      await own.close();
    }
  },
);

test.concurrent(
  'a trigger fires by the clock, and an app with no finalizer is told and audited as deleted',
  async () => {
    const repo = await createRepo({ 'a.yaml': deployment('a', { outcome: 'hold' }) });
    const app = await world.createApp({
      repo,
      metadata: { annotations: subscribe('on-long.ci', 'on-deleted.ci') },
    });
    await untilTold(app.name, 1);
    expect(
      Date.now() - Date.parse((await app.get())!.status!.health!.lastTransitionTime!),
    ).toBeGreaterThanOrEqual(3000);
    await app.delete();
    expect((await untilTold(app.name, 2))[1]!.body).toBe(`${app.name} is gone`);
    await untilAudited(app.name, 'delete', 'Succeeded');
  },
);

test.concurrent(
  'one annotation tells of a confirmation and a rollback, and the trail outlives the app',
  async () => {
    const guarded = configMap(
      'guarded',
      {},
      { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=confirm' } },
    );
    const repo = await createRepo({ 'a.yaml': configMap('a'), 'guarded.yaml': guarded });
    const metadata = { annotations: subscribe('ci'), finalizers: ['resources-finalizer.argocd.argoproj.io'] };
    const app = await world.createApp({ repo, metadata, syncPolicy: {} });
    await app.sync({}, { initiatedBy: { username: 'alice' } });
    await repo.commit({ 'guarded.yaml': null });
    const pruning = app.sync({ prune: true });
    const [asked] = await untilTold(app.name, 1);
    expect(JSON.parse(asked!.body).text).toMatch(
      /Someone must confirm the deletion of ConfigMap guarded\.\nhttp:.*\/apps\//,
    );
    expect((await world.tiphys(['app', 'confirm-deletion', app.name, '--yes'])).stderr).not.toContain(
      'error',
    );
    await pruning;
    expect((await world.tiphys(['app', 'rollback', app.name])).stderr).not.toContain('error');
    expect(JSON.parse((await untilTold(app.name, 2))[1]!.body).text).toContain('was rolled back');
    await app.delete();
    await untilTold(app.name, 3);
    await world.tiphys(['app', 'confirm-deletion', app.name, '--yes']);
    await app.untilGone();
    const [a, other] = ['a', 'guarded'].map((name) => `ConfigMap ${app.target}/${name}`);
    expect(await audit(world, app.name)).toMatchObject([
      { action: 'create', actor: 'unknown', claimed: false, app: `${world.namespace}/${app.name}` },
      { action: 'sync', actor: 'alice', claimed: true, outcome: 'Succeeded' },
      { action: 'confirm', outcome: 'Waiting', resources: [other] },
      { action: 'confirm', outcome: 'Confirmed', resources: [other] },
      { action: 'prune', resources: [other] },
      { action: 'sync' },
      { action: 'rollback', outcome: 'Succeeded' },
      { action: 'confirm', outcome: 'Waiting' },
      { action: 'confirm', outcome: 'Confirmed', actor: 'admin' },
      { action: 'delete', outcome: 'Succeeded', resources: [a, other] },
    ]);
    expect(world.workers[0]!.logs).toContainEqual(
      expect.objectContaining({ audit: (await audit(world, app.name)).at(-1) }),
    );
  },
);

test.concurrent('a rollout tells of its gate and its end, and its approval is in the trail', async () => {
  const repo = await createRepo({ 'a.yaml': configMap('a') });
  const annotations = { ...subscribe('ci'), 'tiphys.io/approve-steps': '2' };
  const set = await createSet(world, {
    repo,
    ids: ['dev', 'prod'],
    spec: { strategy: rollingSync(stepFor('dev'), stepFor('prod')) },
    metadata: { annotations },
  });
  await untilTold(set.name, 1);
  expect(
    (await world.tiphys(['rollout', 'approve', set.name, '--reason', 'looks good'])).stderr,
  ).not.toContain('error');
  const told = (await untilTold(set.name, 2)).map((request) => JSON.parse(request.body));
  expect(told).toMatchObject([
    { event: { outcome: 'AwaitingApproval' }, link: expect.stringContaining('/rollouts/') },
    { event: { outcome: 'Complete' } },
  ]);
  const entries = await untilAudited(set.name, 'rollout', 'Complete');
  expect(entries.filter(({ action }) => action === 'sync').map(({ app }) => app.split('-').at(-1))).toEqual([
    'dev',
    'prod',
  ]);
  expect(entries.filter(({ action }) => action === 'approve')).toMatchObject([
    {
      outcome: 'Approved',
      actor: 'admin',
      reason: 'step 2: looks good',
      applicationSet: `${world.namespace}/${set.name}`,
      revision: await repo.head(),
    },
  ]);
  await world.tiphys(['rollout', 'pause', set.name, '--reason', 'freeze']);
  await untilAudited(set.name, 'pause', 'Paused');
  await world.tiphys(['app', 'sync', set.app('prod').name, '--break-glass', '--reason', 'outage']);
  expect(
    (await untilAudited(set.name, 'break-glass', 'Started')).filter(({ action }) =>
      /pause|glass/.test(action),
    ),
  ).toMatchObject([
    { actor: 'admin', reason: 'freeze' },
    { actor: 'admin', reason: 'outage' },
  ]);
  // Apps with no subscription have no queue and no workflow for one.
  for (const id of ['dev', 'prod'])
    expect(
      await world.get('Secret', `tiphys-notify-${(await set.app(id).get())!.metadata.uid}`),
    ).toBeUndefined();
});

test.concurrent('a hold is in the trail, and its end is told with no one acting', async () => {
  const app = await world.createApp({
    repo: await createRepo({ 'a.yaml': configMap('a') }),
    metadata: { annotations: subscribe('on-hold-ended.ci') },
  });
  await app.untilHealthy();
  await world.tiphys(['app', 'hold', app.name, '--for', '3s', '--reason', 'load test']);
  expect(JSON.parse((await untilTold(app.name, 1))[0]!.body).text).toContain(
    'is no longer held: held by admin: load test',
  );
  expect((await untilAudited(app.name, 'unhold', 'Expired')).slice(-2)).toMatchObject([
    { action: 'hold', actor: 'admin' },
    { actor: 'tiphys' },
  ]);
});

test('what cannot be delivered shows in doctor, a metric and the console, and a syncer reads the trail but cannot change it', async () => {
  down.add('dead');
  const app = await world.createApp({
    repo: await createRepo({ 'a.yaml': configMap('a') }),
    metadata: { annotations: subscribe('on-deployed.refuses', 'on-deployed.dead') },
  });
  const [syncer, ui] = await Promise.all([createUser(world, 'syncer'), startConsole(world.env)]);
  try {
    await untilAudited(app.name, 'notify', 'Failed');
    const doctor = await world.until(
      'doctor knows',
      async () => (await world.tiphys(['doctor'])).stdout,
      (text) => text.includes('messages wait for dead'),
    );
    expect(doctor).toMatch(/1 message could not be delivered.*answered 400/);
    expect(doctor).toContain('the service opsgenie is not supported');
    expect(await (await fetch(`${await world.workers[0]!.url()}/metrics`)).text()).toContain(
      'tiphys_notifications_undelivered_total 1',
    );
    const page = await visit(ui.at('/audit'));
    await page.shows('Notifications that could not be delivered: 1');
    await page.shows('(claimed)');
    if (process.env['TIPHYS_TEST_SCREENSHOTS'])
      await page.page.screenshot({ path: join(process.env['TIPHYS_TEST_SCREENSHOTS'], 'audit.png') });
    expect((await syncer.tiphys(['audit', '--since', '7'])).stderr).toContain('such as 14d');
    expect((await syncer.tiphys(['audit', app.name])).stdout).toMatch(/sync +Succeeded/);
    await expect(
      output('kubectl', [
        `--kubeconfig=${syncer.kubeconfig}`,
        '-n',
        world.namespace,
        'delete',
        'configmap',
        'tiphys-audit',
      ]),
    ).rejects.toThrow(/forbidden/i);
  } finally {
    await ui.stop();
  }
});

test('the commands of the two guides do what they say', async () => {
  const own = await startWorld();
  const cwd = temporaryFolder('guide');
  const env = {
    ...own.env,
    KUBECONFIG: own.cluster.kubeconfig,
    HOOK_URL: `${hooks.url}/guide`,
  };
  const follow = (guide: string) => {
    const script = [DEFINE_TIPHYS, ...blocksOf(`guides/${guide}`)].join('\n');
    return output('sh', ['-ec', script.replaceAll('-n argocd', `-n ${own.namespace}`)], { cwd, env });
  };
  try {
    const hook = job(
      'migrate',
      { outcome: 'fail' },
      { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } },
    );
    const repo = await createRepo({ 'a.yaml': configMap('a'), 'hook.yaml': hook });
    const app = await own.createApp({
      name: 'checkout',
      repo,
      syncPolicy: {},
      metadata: { labels: { stage: 'prod' } },
    });
    await follow('get-notified');
    await app.sync();
    expect((await untilTold('checkout', 2, 'guide')).map((request) => JSON.parse(request.body).text)).toEqual(
      [
        expect.stringContaining('checkout sends a test message'),
        expect.stringMatching(
          /^checkout: The last sync.* failed at the PreSync hook Job migrate\. https:\/\/tiphys\.example\.com\/apps\//,
        ),
      ],
    );
    expect(await follow('answer-an-auditor')).toMatch(/sync +Failed[^]*"action": "sync"/);
    expect(readFileSync(join(cwd, 'audit.csv'), 'utf8')).toMatch(
      /^time,action,actor[^]*,sync,test-\S+ \(claimed\),/,
    );
  } finally {
    await own.close();
  }
});
