import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LOG_ANNOTATION } from '../../src/dev/sandbox/fake-log.ts';
import { defaultProject } from '../../src/install/manifests.ts';
import { writeYaml } from '../../src/yaml/write.ts';
import {
  configMap,
  createRepo,
  createSet,
  createUser,
  deployment,
  rollingSync,
  setManifest,
  stepFor,
  temporaryFolder,
  TIPHYS,
  uniqueName,
  useWorld,
} from '../support/index.ts';

const world = await useWorld();
const cli = (words: string, input?: string) => world.tiphys(words.split(' '), { input });
const failure = (text: string) => ({ code: 20, stderr: expect.stringContaining(text) });
const RBAC = 'rbac.authorization.k8s.io';

describe.concurrent('on call with the command line', () => {
  test('a crash loop: list finds it, and logs and events say why', async () => {
    const log = 'starting\n\n\tat main \u001b[31mFATAL\u001b[0m no\u0007database';
    const crashing = deployment('web', { outcome: 'crash', log });
    const repo = await createRepo({
      'web.yaml': { ...crashing, spec: { ...crashing.spec, progressDeadlineSeconds: 1 } },
      'cache.yaml': deployment('cache', { log: 'ready' }),
    });
    const metadata = { labels: { team: uniqueName('team') } };
    const late = configMap('b', {}, { annotations: { 'argocd.argoproj.io/sync-wave': '1' } });
    const app = await world.createApp({ repo, metadata });
    const fine = await world.createApp({ repo: await createRepo({ 'a.yaml': configMap('a') }), metadata });
    const stuck = await createRepo({ 'a.yaml': [deployment('a', { outcome: 'hold' }), late] });
    const held = await world.createApp({ repo: stuck, metadata });
    await app.until(
      'is Degraded',
      ({ status, operation }) => status?.health?.status === 'Degraded' && !operation,
    );
    await fine.untilHealthy();
    await held.until('syncs', ({ status }) => status?.operationState?.phase === 'Running');
    await world.until(
      'both pods have run',
      () => world.list('Pod', app.target),
      (pods) => pods.length === 2 && pods.every((pod) => pod['status']?.containerStatuses),
    );
    await world.until(
      'the back-off is told',
      () => world.list('Event', app.target),
      (events) => events.some((event) => event['reason'] === 'BackOff'),
    );

    const [all, attention, logs, previous, unknown, events] = await Promise.all([
      cli(`app list -l team=${metadata.labels.team}`),
      cli(`app list -l team=${metadata.labels.team} --attention`),
      cli(`app logs ${app.name} --kind deployment --name web --no-prefix`),
      cli(`app logs ${app.name} --previous --tail 1 -o json`),
      cli(`app logs ${app.name} -c sidecar`),
      cli(`app events ${app.name} --warnings`),
    ]);
    expect(all.stdout).toMatch(new RegExp(`^${held.name} .* Running:sync$`, 'm'));
    expect(attention.stdout).toMatch(
      new RegExp(
        `^NAME .* WHY\n${app.name} +Synced +Degraded +<none> +Deployment web is Degraded because a pod crashes in a loop\\.\n$`,
      ),
    );
    expect(logs.stdout).toBe('starting\n\n\tat main FATAL no database\n');
    expect(JSON.parse(previous.stdout)).toMatchObject({
      container: 'main',
      text: '\tat main FATAL no database',
    });
    expect(previous.stderr).toBe('');
    expect(unknown).toMatchObject(failure('no pod has a container "sidecar": there is main'));
    expect(events.stdout).toMatch(/Warning +BackOff +Pod \S+\/web-/);
    expect(events.stdout).not.toContain('Normal');
  });

  test('logs --follow goes on through a restart, which leaves the app Synced', async ({ onTestFinished }) => {
    const repo = await createRepo({
      'web.yaml': deployment('web', { log: 'up' }),
      'other.yaml': deployment('other'),
    });
    const app = await world.createApp({ repo });
    await app.untilHealthy();
    const child = spawn(process.execPath, [TIPHYS, 'app', 'logs', app.name, '-f'], {
      env: { ...process.env, ...world.env },
    });
    onTestFinished(() => void child.kill());
    let screen = '';
    child.stdout.on('data', (chunk) => (screen += chunk));
    const pod = await world.until('a line shows', () => /^\[(\S+)\/main\] up$/m.exec(screen)?.[1]);
    await world.patch(
      'Pod',
      pod,
      { metadata: { annotations: { [LOG_ANNOTATION]: 'up\nan order' } } },
      app.target,
    );
    await world.until('a new line shows', () => screen.includes('an order'));

    expect(await cli(`app restart ${app.name}`)).toMatchObject(
      failure('has 2 workloads: give --all, or --resource apps:'),
    );
    expect((await cli(`app restart ${app.name} --resource apps:Deployment:web`)).code).toBe(0);
    await world.until('the new pod shows', () => screen.match(/ up$/gm)?.length === 2);
    expect(screen.match(/an order/g)).toHaveLength(1);
    expect((await app.live('apps/Deployment', 'other'))!.metadata.generation).toBe(1);
    expect((await app.refresh()).status?.sync?.status).toBe('Synced');
  });

  test('a forbidden kind hides only itself, and a viewer reaches a remote cluster through a context of theirs', async () => {
    const files = { 'web.yaml': deployment('web', { log: 'up' }), 'a.yaml': configMap('a') };
    const target = await world.createNamespace();
    await world.registerCluster('remote', world.cluster);
    const destination = { server: world.cluster.server, namespace: target };
    const app = await world.createApp({ repo: await createRepo(files), spec: { destination } });
    const [viewer] = await Promise.all([createUser(world, 'viewer'), app.untilHealthy()]);
    const role = uniqueName('pods');
    const rules = [
      { apiGroups: ['', 'apps'], resources: ['pods', 'deployments', 'replicasets'], verbs: ['get', 'list'] },
    ];
    await world.apply({ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name: role }, rules });
    await viewer.grant(role, target);

    const elsewhere = join(temporaryFolder(), 'kubeconfig');
    writeFileSync(
      elsewhere,
      readFileSync(viewer.kubeconfig, 'utf8')
        .replace('127.0.0.1', 'localhost')
        .replace('"server"', '"tls-server-name": "127.0.0.1", "server"'),
    );
    const [tree, logs, restart, without] = await Promise.all([
      viewer.tiphys(['app', 'get', app.name]),
      viewer.tiphys(['app', 'logs', app.name]),
      viewer.tiphys(['app', 'restart', app.name]),
      viewer.tiphys(['app', 'get', app.name, '--kubeconfig', elsewhere]),
    ]);
    expect(tree.stdout).toMatch(/^ConfigMap .*Synced[^]*└─ Pod web-\S+ +Healthy/m);
    expect(logs).toMatchObject(failure('cannot get resource "pods/log"'));
    expect(restart).toMatchObject(failure('cannot patch resource "deployments"'));
    expect(without.stderr).toMatch(/Pods are not shown: secrets is forbidden/);
  });

  test('appset list, get and generate', async () => {
    const repo = await createRepo({ 'a.yaml': configMap('a') });
    const set = await createSet(world, {
      repo,
      ids: ['dev', 'prod'],
      spec: { strategy: rollingSync(stepFor('dev'), stepFor('prod')) },
      metadata: { annotations: { 'tiphys.io/approve-steps': '2' } },
    });
    await set.untilPhase('AwaitingApproval', await repo.head());
    await set.app('prod').until('is compared', ({ status }) => status?.sync?.status === 'OutOfSync');
    const draft = setManifest('draft', { repo, ids: ['qa'] });
    const broken = {
      ...draft,
      spec: {
        ...draft.spec,
        generators: [
          { git: { repoURL: `${repo.url}-gone`, revision: 'HEAD', directories: [{ path: '*' }] } },
        ],
      },
    };
    const [list, get, stored, piped, failed, mistyped, missing, why] = await Promise.all([
      cli('appset list'),
      cli(`appset get ${set.name}`),
      cli(`appset generate ${set.name}`),
      cli('appset generate - -o json', writeYaml(draft)),
      cli('appset generate -', writeYaml(broken)),
      cli(`appset get ${set.name}x`),
      cli('appset generate none.yaml'),
      cli(`app why ${set.name}-prod`),
    ]);
    expect(list.stdout).toMatch(new RegExp(`^${set.name} +default +list +2 +AwaitingApproval +<none>$`, 'm'));
    expect(get.stdout).toMatch(/-prod +OutOfSync +Missing +Someone must approve step 2/);
    expect(why.stdout).toContain('Someone must approve step 2');
    expect(why.stdout).not.toContain('tiphys app sync');
    expect(stored.stdout.match(/^set-\S+/gm)).toEqual([`${set.name}-dev`, `${set.name}-prod`]);
    expect(JSON.parse(piped.stdout)).toMatchObject([{ kind: 'Application', metadata: { name: 'draft-qa' } }]);
    expect(await world.app('draft-qa').get()).toBeUndefined();
    expect(failed).toMatchObject({ ...failure('ApplicationSet draft: '), stdout: '' });
    expect(mistyped).toMatchObject(failure(`did you mean "${set.name}"?`));
    expect(missing).toMatchObject(failure('none.yaml: no such file'));
  });

  test('project list and get', async () => {
    const spec = {
      description: 'Payments',
      sourceRepos: ['https://user:hunter2@git.example.com/pay'],
      destinations: [{ name: 'prod', namespace: 'pay-*' }],
      syncWindows: [{ kind: 'deny', schedule: '0 0 * * *', duration: '25h', applications: ['*'] }],
    };
    await world.apply({ ...defaultProject(world.namespace), metadata: { name: 'pay' }, spec });
    const [list, get, mistyped] = await Promise.all([
      cli('project list'),
      cli('proj get pay'),
      cli('project get pey'),
    ]);
    expect(list.stdout).toMatch(/^pay +0 +prod,pay-\* +https:\/\/git\.example\.com\/pay +1 +Payments$/m);
    expect(get.stdout).toMatch(/^deny +0 0 \* \* \* for 25h +applications \* +held +open/m);
    expect(get.stdout).not.toContain('hunter2');
    expect(mistyped).toMatchObject(failure('did you mean "pay"?'));
  });
});
