import { describe, expect, test } from 'vitest';
import { progressOf } from '../../src/state/progress.ts';
import { defaultProject } from '../../src/install/manifests.ts';
import { configMap, createRepo, deployment, job, secret, useWorld } from '../support/index.ts';

const world = await useWorld();
const cli = (words: string) => world.tiphys(['app', ...words.split(' ')]);
const manual = async (files, more = {}) => {
  const repo = await createRepo(files);
  const app = await world.createApp({ repo, syncPolicy: {}, ...more });
  await app.until('is compared', ({ status }) => status?.sync);
  return { repo, app, name: app.name };
};
const hook = (phase: string) => ({ annotations: { 'argocd.argoproj.io/hook': phase } });
const failure = (code: number, text: string) => ({ code, stderr: expect.stringContaining(text) });

describe.concurrent('tiphys app', () => {
  test('diff, sync, wait, get and list follow an app from OutOfSync to Healthy', async () => {
    const files = { 'web.yaml': deployment('web'), 'login.yaml': secret('login', { password: 'hunter2' }) };
    const { repo, name } = await manual(files, {
      name: 'storefront',
      metadata: { labels: { tier: 'front' } },
    });

    const [diff, why] = await Promise.all([cli(`diff ${name}`), cli(`why ${name}`)]);
    expect(diff.code).toBe(1);
    expect(diff.stdout).toMatch(/^\+ +- image: example\/app:1$/m);
    expect(diff.stdout).not.toMatch(new RegExp(`hunter2|${btoa('hunter2')}`));
    expect(why.stdout).toContain(`Automated sync is off: run "tiphys app sync ${name}"`);

    const synced = await cli(`sync -l tier=front --info Reason=release -o json`);
    expect(synced.code).toBe(0);
    expect(synced.stderr).not.toContain('\u001b');
    expect(JSON.parse(synced.stdout)[0].status).toMatchObject({
      sync: { status: 'Synced', revision: await repo.head() },
      operationState: { phase: 'Succeeded', operation: { initiatedBy: { username: 'admin' } } },
    });

    const waited = await cli(`wait ${name}`);
    expect(waited.code).toBe(0);
    expect(waited.stdout).toMatch(
      /^Deployment \S+\/web +Synced +Healthy\n└─ ReplicaSet web-\S+ +Healthy\n {3}└─ Pod web-\S+ +Healthy/m,
    );
    const [same, listed, mistyped, completed] = await Promise.all([
      cli(`diff ${name}`),
      cli('list -l tier=front'),
      cli('get storefrnt'),
      // Completion gives up soon on a slow cluster.
      world.until(
        'a name is offered',
        () => world.tiphys(['__complete', 'app', 'get', 'store']),
        ({ stdout }) => stdout,
      ),
    ]);
    expect(same).toMatchObject({ code: 0, stdout: '' });
    expect(listed.stdout).toMatch(
      /^NAME .*\nstorefront +in-cluster +\S+ +default +Synced +Healthy +Manual .*\n$/,
    );
    expect(mistyped).toMatchObject(failure(20, '(did you mean "storefront"?)'));
    expect(completed.stdout).toBe('storefront\n');
  });

  test('sync does only what its flags ask, and fails while something is left to prune', async () => {
    const { repo, app, name } = await manual({ 'a.yaml': configMap('a'), 'b.yaml': configMap('b') });
    const present = async () => [
      Boolean(await app.live('ConfigMap', 'a')),
      Boolean(await app.live('ConfigMap', 'b')),
    ];
    expect([(await cli(`sync ${name} --dry-run`)).code, await present()]).toEqual([0, [false, false]]);
    expect([(await cli(`sync ${name} --resource :ConfigMap:a`)).code, await present()]).toEqual([
      0,
      [true, false],
    ]);
    await repo.commit({ 'a.yaml': null });
    expect(await cli(`sync ${name}`)).toMatchObject(failure(1, '1 resource requires pruning (use --prune)'));
    expect([(await cli(`sync ${name} --prune=true`)).code, await present()]).toEqual([0, [false, true]]);
  });

  test('rollback holds an automated app on an earlier entry of its history', async () => {
    const repo = await createRepo({ 'c.yaml': configMap('c', { version: '1' }) });
    const app = await world.createApp({ repo });
    await app.untilHealthy();
    const first = await repo.head();
    const second = await repo.commit({ 'c.yaml': configMap('c', { version: '2' }) });
    expect((await cli(`refresh ${app.name}`)).stdout).toContain(second.slice(0, 7));
    await app.untilHealthy(second);

    const [history, missing, diff] = await Promise.all([
      cli(`history ${app.name}`),
      cli(`rollback ${app.name} 7`),
      cli(`diff ${app.name} --revision ${first} --exit-code=false`),
    ]);
    expect(history.stdout).toMatch(
      new RegExp(`^0 .*${first.slice(0, 7)}.*\n1 .*${second.slice(0, 7)}.*automated`, 'm'),
    );
    expect(missing).toMatchObject(failure(20, 'its history holds 0, 1'));
    expect(diff).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('-  version: "2"\n+  version: "1"'),
    });

    expect((await cli(`rollback ${app.name}`)).code).toBe(0);
    expect((await cli(`why ${app.name}`)).stdout).toContain('RolledBackWarning');
    expect((await app.live('ConfigMap', 'c'))?.['data']).toEqual({ version: '1' });
  });

  test('a stuck sync is explained, refuses a second one, and can be terminated', async () => {
    const { app, name } = await manual({
      'hook.yaml': job('migrate', { outcome: 'hold' }, hook('PreSync')),
      'c.yaml': configMap('c'),
    });
    const syncing = cli(`sync ${name}`);
    await app.until('waits for its hook', ({ status }) =>
      status?.operationState?.message?.includes('migrate'),
    );
    const story = await world.until(
      'why says what the sync waits for',
      async () => JSON.parse((await cli(`why ${name} -o json --temporal-ui http://ui.example.com`)).stdout),
      ({ workflows }) => workflows.some(({ waitingFor }) => waitingFor?.includes('migrate')),
    );
    expect(story.workflows).toContainEqual(
      expect.objectContaining({
        kind: 'sync',
        status: 'Running',
        trigger: expect.stringMatching(/\w/),
        url: expect.stringContaining(
          `http://ui.example.com/namespaces/default/workflows/sync%2F${world.namespace}%2F${name}/`,
        ),
      }),
    );
    const [second, impatient] = await Promise.all([cli(`sync ${name}`), cli(`wait ${name} --timeout 1`)]);
    expect(second).toMatchObject(failure(20, 'another operation is already in progress'));
    expect(impatient).toMatchObject(failure(20, 'timed out after 1s'));

    expect((await cli(`terminate ${name} --wait`)).code).toBe(0);
    expect(await syncing).toMatchObject(failure(1, 'the operation ended as Failed: Operation terminated'));
    expect(await app.live('ConfigMap', 'c')).toBeUndefined();
  });

  test("why gives a failed sync's reason, with Temporal and without", async () => {
    const { name } = await manual({ 'web.yaml': deployment('web', { replicas: -1 }) });
    expect(await cli(`sync ${name}`)).toMatchObject(failure(1, 'spec.replicas'));
    const closed = await world.until(
      'the failure is in the story',
      () => cli(`why ${name}`),
      ({ stdout }) => / sync +Failed/.test(stdout),
    );
    expect(closed.stdout).toMatch(/result: .*spec.replicas/);
    const blind = await cli(`why ${name} --temporal-namespace no-such-namespace`);
    expect(blind).toMatchObject(failure(0, 'warning: cannot read the workflow runs from Temporal'));
    expect(blind.stdout).toMatch(/The last sync.* ended as Failed.*spec.replicas/);
  });

  test('a run that finds its operation over, as one does whose last steps Temporal dropped, still tells its failure', async () => {
    const { app, name } = await manual({ 'web.yaml': deployment('web', { replicas: -1 }) });
    await app.sync();
    const { id } = progressOf((await app.get())!);
    const ref = { namespace: world.namespace, name, uid: (await app.get())?.metadata.uid };
    const again = world.temporal.workflow.execute('syncApplication', {
      taskQueue: world.namespace,
      workflowId: `again/${id}`,
      args: [ref, { id }],
    });
    await expect(again).rejects.toMatchObject({
      cause: { message: expect.stringContaining('spec.replicas') },
    });
  });

  test('why names the pod that keeps an app from being Healthy', async () => {
    const app = await world.createApp({
      repo: await createRepo({ 'web.yaml': deployment('web', { outcome: 'crash' }) }),
    });
    await app.until('is Synced', ({ status }) => status?.sync?.status === 'Synced');
    const { stdout } = await world.until(
      'the pod crashes',
      () => cli(`why ${app.name}`),
      (answer) => answer.stdout.includes('CrashLoopBackOff'),
    );
    expect(stdout).toMatch(/Deployment \S+ is Progressing.*; Pod \S+ is Degraded: CrashLoopBackOff/);
  });

  test('delete takes the resources along unless told not to, and an empty selector deletes nothing', async () => {
    const repo = await createRepo({ 'c.yaml': configMap('c') });
    const [gone, kept] = await Promise.all([
      world.createApp({ repo }),
      world.createApp({ repo, metadata: { finalizers: ['resources-finalizer.argocd.argoproj.io'] } }),
    ]);
    await Promise.all([gone.untilHealthy(), kept.untilHealthy()]);
    expect(await world.tiphys(['app', 'delete', '-l', ''])).toMatchObject(failure(20, '--selector is empty'));
    const deleted = await Promise.all([
      cli(`delete ${gone.name} --wait`),
      cli(`delete --cascade=false ${world.namespace}/${kept.name} --wait`),
    ]);
    expect(deleted).toMatchObject([{ code: 0 }, { code: 0 }]);
    expect([await gone.get(), await kept.get(), await gone.live('ConfigMap', 'c')]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    expect(await kept.live('ConfigMap', 'c')).toBeDefined();
  });

  test('a request that cannot be met is refused at once', async () => {
    const { app, name, repo } = await manual({ 'c.yaml': configMap('c') });
    expect(await cli(`diff ${name} --local-repo-root ${repo.dir}`)).toMatchObject(
      failure(2, 'needs --local'),
    );
    await app.patch({ metadata: { annotations: { 'argocd.argoproj.io/skip-reconcile': 'True' } } });
    for (const command of ['sync', 'refresh'])
      expect(await cli(`${command} ${name}`)).toMatchObject(failure(20, 'no worker would act on it'));
    expect(await app.get()).not.toHaveProperty('operation');
  });

  test("a cluster's program for credentials is not run on the viewer's machine", async () => {
    const { app, name } = await manual({ 'c.yaml': configMap('c') });
    const config = JSON.stringify({ awsAuthConfig: { clusterName: 'prod' } });
    const labels = { 'argocd.argoproj.io/secret-type': 'cluster' };
    const eks = (server: string) => secret('eks', { name: 'eks', server, config }, { labels });
    await world.apply(eks(world.cluster.server.replace('127.0.0.1', 'localhost')));
    await app.patch({
      metadata: { annotations: { 'argocd.argoproj.io/skip-reconcile': 'true' } },
      spec: { destination: { server: null, name: 'eks' } },
    });
    expect((await cli(`get ${name} -o tree`)).stderr).toContain('is run only by the worker');
    // The viewer's own kubeconfig has a context for this address.
    await world.apply(eks(world.cluster.server));
    expect(await cli(`get ${name} -o tree`)).toMatchObject({ code: 0, stderr: '' });
  });

  test('a sync window refuses a sync at once, and why names it', async () => {
    const window = {
      kind: 'deny',
      schedule: '* * * * *',
      duration: '1h',
      applications: ['*'],
      description: 'freeze',
    };
    const project = defaultProject(world.namespace);
    await world.apply({
      ...project,
      metadata: { name: 'frozen' },
      spec: { ...(project['spec'] as object), syncWindows: [window] },
    });
    const { app, name } = await manual({ 'c.yaml': configMap('c') }, { spec: { project: 'frozen' } });
    await app.until('is OutOfSync', ({ status }) => status?.sync?.status === 'OutOfSync');
    const [refused, why] = await Promise.all([cli(`sync ${name}`), cli(`why ${name}`)]);
    expect(refused).toMatchObject(failure(20, 'a deny window is open'));
    expect(why.stdout).toMatch(/The app cannot sync now: .*freeze/);
    expect((await app.get())?.operation).toBeUndefined();
  });

  test('confirm-deletion lets a waiting prune go on', async () => {
    const guarded = configMap(
      'guarded',
      {},
      { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=confirm' } },
    );
    const { repo, app, name } = await manual({ 'a.yaml': configMap('a'), 'guarded.yaml': guarded });
    await app.sync();
    await repo.commit({ 'guarded.yaml': null });
    expect((await cli(`sync ${name} --prune --async`)).code).toBe(0);
    await app.until('asks for confirmation', ({ status }) =>
      /confirm/i.test(status?.operationState?.message ?? ''),
    );
    expect((await cli(`confirm-deletion ${name}`)).code).toBe(0);
    expect((await cli(`wait ${name}`)).code).toBe(0);
    expect(await app.live('ConfigMap', 'guarded')).toBeUndefined();
  });

  test('sync --preview-changes shows the diff, and does nothing without a yes', async () => {
    const { app, name } = await manual({ 'c.yaml': configMap('c', { key: 'new' }) });
    const answer = (input: string) => world.tiphys(['app', 'sync', name, '--preview-changes'], { input });
    const refused = await answer('n\n');
    expect(refused).toMatchObject(failure(1, '+  key: new'));
    expect((await app.get())?.status?.operationState).toBeUndefined();
    expect((await answer('y\n')).code).toBe(0);
    expect(await app.live('ConfigMap', 'c')).toBeDefined();
  });
});
