import { expect, test } from 'vitest';
import { OUTCOME_ANNOTATION } from '../../src/dev/sandbox/fake-status.ts';
import { keyOf } from '../../src/model/object.ts';
import { startChild } from '../../src/programs/child.ts';
import {
  applicationManifest,
  argoWorkload,
  commandParameters,
  configMap,
  createRepo,
  createSet,
  rollingSync,
  stepFor,
  secret,
  TIPHYS,
  useWorld,
} from '../support/index.ts';

const world = await useWorld({ worker: false });
const named = (name: string) => ({ matchLabels: { 'app.kubernetes.io/name': name } });
const ports = [{ port: 6379, protocol: 'TCP' }];
const policy = (name: string, pods: string) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name },
  spec: {
    podSelector: named(pods),
    ingress: [
      {
        from: ['argocd-server', 'argocd-application-controller'].map((peer) => ({
          podSelector: named(peer),
        })),
        ports,
      },
      { from: [{ namespaceSelector: {} }], ports: [{ port: 9121 }] },
    ],
  },
});
const PARTS = ['application-controller', 'applicationset-controller', 'repo-server', 'server'] as const;
const argoCd = (image?: string) => PARTS.map((part) => argoWorkload(part, image ? { image } : {}, 1));
const replicas = async () => {
  const workloads = [...(await world.list('apps/StatefulSet')), ...(await world.list('apps/Deployment'))];
  return workloads
    .filter(({ metadata }) => metadata.name.startsWith('argocd'))
    .map(({ spec }) => spec.replicas);
};
const install = (...more: string[]) =>
  world.tiphys(['install', '--take-over', '--image', 'example/tiphys:1', ...more]);
const handBack = () => world.tiphys(['install', '--hand-back']);
const startInstall = (...more: string[]) =>
  startChild(
    'install',
    process.execPath,
    [TIPHYS, 'install', '--take-over', '--image', 'example/tiphys:1', ...more],
    {
      env: { ...process.env, ...world.env },
    },
  );
const doctor = async () => (await world.tiphys(['doctor'])).stdout;
const POLICY = 'networking.k8s.io/NetworkPolicy';

await world.apply(...argoCd(), policy('redis', 'argocd-redis'), policy('repos', 'argocd-repo-server'));

test('--take-over changes nothing while a parameter is refused, or Argo CD is syncing', async () => {
  await world.apply(commandParameters({ 'reposerver.allow.oob.symlinks': 'true' }));
  expect((await install()).stderr).toContain('reposerver.allow.oob.symlinks');
  await world.apply(commandParameters({}));
  const operationState = { operation: {}, phase: 'Running', startedAt: '2026-01-01T00:00:00Z' };
  await world.apply({
    ...applicationManifest({ name: 'busy', repo: { url: 'file:///none' } }),
    status: { operationState },
  });
  expect((await install()).stderr).toContain('Argo CD is syncing busy');
  await world.delete('argoproj.io/Application', 'busy');
  expect(await replicas()).toEqual([1, 1, 1, 1]);
  expect(await world.get('apps/Deployment', 'tiphys-worker')).toBeUndefined();
});

async function expectNothingChanged() {
  expect(await replicas()).toEqual([1, 1, 1, 1]);
  const left = await Promise.all(
    ['apps/Deployment', 'Service', 'ServiceAccount', 'ConfigMap', POLICY].map((kind) => world.list(kind)),
  );
  expect(left.flat().filter(({ metadata }) => metadata.name.startsWith('tiphys'))).toEqual([]);
}

test('--take-over takes all back if no worker starts, or none reaches Temporal', async () => {
  expect(await install('--timeout', '1s')).toMatchObject({
    code: 20,
    stderr: expect.stringContaining('no worker has answered'),
  });
  await expectNothingChanged();
  const interrupted = startInstall();
  await interrupted.until(() => interrupted.tail().includes('no worker has answered'));
  expect(await interrupted.stop('SIGINT', 30_000)).toBe(20);
  await expectNothingChanged();
  const worker = await world.startWorker({ wait: false, env: { TIPHYS_TEMPORAL_NAMESPACE: 'missing' } });
  await world.until('it waits', worker.log, (log) => log.includes('waiting for Temporal'));
  expect((await install('--timeout', '5s')).stderr).toMatch(/stays in charge.*waiting for Temporal/);
  await expectNothingChanged();
  await worker.kill();
});

test('--take-over gives up at once on an image that cannot be pulled', async () => {
  const metadata = { name: 'stuck', labels: named('tiphys-worker').matchLabels };
  const held = { ...metadata, annotations: { [OUTCOME_ANNOTATION]: 'hold' } };
  await world.apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: held,
    spec: { containers: [{ name: 'a', image: 'a' }] },
  });
  const pod = await world.until(
    'it is held',
    () => world.get('Pod', 'stuck'),
    (found) => found?.['status'].containerStatuses,
  );
  const waiting = { reason: 'ImagePullBackOff', message: 'Back-off pulling image' };
  const containerStatuses = [{ ...pod!['status'].containerStatuses[0], state: { waiting } }];
  await world.client.patch(
    keyOf(pod!),
    'merge',
    { status: { containerStatuses } },
    { subresource: 'status' },
  );
  expect((await install()).stderr).toContain(
    'is taken back: pod stuck: ImagePullBackOff Back-off pulling image',
  );
  await expectNothingChanged();
  await world.delete('Pod', 'stuck');
});

test('a mistyped namespace or flag changes nothing, and the message names it', async () => {
  const wrong = `${world.namespace}-typo`;
  const results = await Promise.all([
    install('-n', wrong),
    world.tiphys(['install', '--hand-back', '-n', wrong]),
    install('--replicas', '0'),
    install('--image', 'example/tiphys:'),
    world.tiphys(['install', '--ignore', 'far']),
  ]);
  expect(results.map(({ code, stdout, stderr }) => code !== 0 && stdout + stderr)).toEqual([
    expect.stringMatching(/^error: .* no Argo CD to take over from: check --namespace .* AppProjects in/),
    expect.stringMatching(/^error: .* no controller of Argo CD .* check --namespace/),
    expect.stringMatching(/^error: --take-over needs a worker/),
    expect.stringMatching(/^error: .* must name an image/),
    expect.stringMatching(/^error: --ignore needs --take-over/),
  ]);
  await expectNothingChanged();
});

test('doctor and --take-over name the sidecar, and what a worker cannot reach or render', async () => {
  const sidecar = { name: 'avp', image: 'example/avp:1', command: ['/var/run/argocd/argocd-cmp-server'] };
  await world.kubectl(
    'patch',
    '-n',
    world.namespace,
    'deployment/argocd-repo-server',
    '-p',
    JSON.stringify({ spec: { template: { spec: { containers: [sidecar] } } } }),
  );
  const repo = await createRepo({ 'a.yaml': configMap('a') });
  const locked = await repo.serve({ username: 'only', password: 'argocd' });
  const asArgoLeftIt = (name: string, url: string, sourceType: string, status = 'Synced') => ({
    ...applicationManifest({ name, repo: { url }, syncPolicy: {} }),
    status: { sourceType, sync: { status } },
  });
  const config = JSON.stringify({ bearerToken: 'wrong', tlsClientConfig: { caData: world.cluster.caData } });
  await world.apply(
    asArgoLeftIt('fine', repo.url, 'Directory'),
    asArgoLeftIt('vault', repo.url, 'Plugin'),
    asArgoLeftIt('private', locked.url, 'Directory'),
    asArgoLeftIt('private-too', locked.url, 'Directory'),
    {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'ApplicationSet',
      metadata: { name: 'previews' },
      spec: {
        generators: [{ git: { repoURL: locked.url, revision: 'HEAD', directories: [{ path: '*' }] } }],
        template: { metadata: { name: '{{path}}' }, spec: asArgoLeftIt('any', repo.url, '').spec },
      },
    },
    asArgoLeftIt('broken-before', 'file:///none', 'Directory', 'Unknown'),
    secret(
      'far',
      { name: 'far', server: world.cluster.server, config },
      { labels: { 'argocd.argoproj.io/secret-type': 'cluster' } },
    ),
  );
  const lines = await doctor();
  expect(lines).toMatch(/^warn +plugins +deployment\/argocd-repo-server has the plugin sidecar avp/m);
  expect(lines).toMatch(/^warn +Argo CD +workers wait while its controllers run/m);
  expect(lines).toMatch(/^fail +plugins +.*vault/m);
  await world.startWorker({ wait: false });
  // Another app must prove the repository of an ignored one.
  const { code, stderr } = await install('--ignore', 'private');
  expect([code, stderr.match(/^(app|cluster|set) [\w-]+/gm)?.toSorted()]).toEqual([
    20,
    ['app private-too', 'app vault', 'cluster far', 'set previews'],
  ]);
  expect(stderr).toContain('plugin sidecar avp');
  await expectNothingChanged();
  await world.delete('argoproj.io/ApplicationSet', 'previews');
  for (const name of ['vault', 'private', 'private-too', 'broken-before'])
    await world.delete('argoproj.io/Application', name);
});

test('--take-over starts Argo CD again and removes the workers if it fails after the trial', async () => {
  const lingering = (finalizers: string[]) =>
    world.patch('Pod', 'argocd-application-controller-0', { metadata: { finalizers } });
  await lingering(['example.com/slow-to-stop']);
  const command = startInstall('--ignore', 'far');
  await command.until(async () => (await replicas()).join() === '0,0,1,1');
  expect(await command.stop('SIGINT', 30_000)).toBe(20);
  await expectNothingChanged();
  await world.until(
    'the pod of the other controller is back',
    () => world.list('Pod'),
    (pods) =>
      pods.some(({ metadata }) => metadata.name.includes('applicationset') && !metadata.deletionTimestamp),
  );
  await lingering([]);
});

test('--take-over stops the two controllers, keeps the rest, and lets the workers reach Redis', async () => {
  const annotations = { 'azure.workload.identity/client-id': 'id' };
  await world.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'trusted', annotations } });
  await world.patch('apps/StatefulSet', 'argocd-application-controller', {
    spec: { template: { spec: { serviceAccountName: 'trusted' } } },
  });
  const { code, stdout } = await install('--ignore', 'far');
  await world.delete('Secret', 'far');
  expect([code, stdout]).toEqual([
    0,
    expect.stringContaining('statefulset/argocd-application-controller: scaled from 1 to 0'),
  ]);
  expect(await replicas()).toEqual([0, 0, 1, 1]);
  expect((await world.list('Pod')).filter(({ metadata }) => metadata.name.includes('controller'))).toEqual(
    [],
  );
  expect(await world.get('ConfigMap', 'tiphys-argocd-parameters')).toMatchObject({
    data: { version: '3.4.3' },
  });
  // Neither an upgrade nor a run without an image changes who the workers are.
  for (const more of [['--image', 'example/tiphys:2'], [], ['--take-over'], ['--replicas', '2']])
    expect((await world.tiphys(['install', ...more])).code).toBe(0);
  expect((await world.get('apps/Deployment', 'tiphys-worker'))?.['spec']).toMatchObject({
    replicas: 2,
    template: {
      metadata: { labels: { 'azure.workload.identity/use': 'true' } },
      spec: { serviceAccountName: 'trusted', containers: [{ image: 'example/tiphys:2' }] },
    },
  });
  expect(
    await world.kubectl('auth', 'can-i', '*', '*', `--as=system:serviceaccount:${world.namespace}:trusted`),
  ).toContain('yes');
  const pods = (await world.get('apps/Deployment', 'tiphys-worker'))?.['spec'].selector;
  const added = (await world.list(POLICY)).filter(({ metadata }) => metadata.name.startsWith('tiphys'));
  expect(added.map(({ spec }) => spec)).toEqual([
    {
      podSelector: named('argocd-redis'),
      policyTypes: ['Ingress'],
      ingress: [{ from: [{ podSelector: pods }], ports }],
    },
  ]);
  await world.patch('argoproj.io/AppProject', 'default', { spec: { roles: [{ name: 'ci' }] } });
  const lines = await doctor();
  expect(lines).toContain(`its Redis at argocd-redis.${world.namespace}.svc:6379`);
  expect(lines).not.toMatch(/^(warn|fail) +(argocd-server|Argo CD|roles|AppProject)/m);
});

test('an app that deploys Argo CD upgrades its controllers and never starts them', async () => {
  await world.workers.at(-1)!.ready();
  const repo = await createRepo({ 'argocd.yaml': argoCd() });
  const app = await world.createApp({
    repo,
    spec: { destination: { name: 'in-cluster', namespace: world.namespace } },
  });
  await app.untilHealthy();
  await world.delete('apps/Deployment', 'argocd-applicationset-controller');
  const revision = await repo.commit({ 'argocd.yaml': argoCd('quay.io/argoproj/argocd:v3.4.4') });
  await app.refresh();
  await app.untilHealthy(revision);
  expect(await replicas()).toEqual([0, 0, 1, 1]);
  const controller = await world.get('apps/StatefulSet', 'argocd-application-controller');
  expect(controller?.['spec'].template.spec.containers[0].image).toContain('v3.4.4');

  const elsewhere = await world.createApp({ repo });
  await elsewhere.untilHealthy();
  expect(await elsewhere.live('apps/StatefulSet', 'argocd-application-controller')).toMatchObject({
    spec: { replicas: 1 },
  });
});

test("the added policy goes with Argo CD's, and doctor says what is then missing", async () => {
  await world.delete(POLICY, 'redis');
  await world.until(
    'ours is gone',
    () => world.list(POLICY),
    (all) => all.length === 1,
  );
  await world.apply(policy('redis', 'argocd-redis'));
  await world.setSettings({
    'oidc.config': 'clientSecret: in-the-open',
    'dex.config': 'clientSecret: $dex.secret',
  });
  const lines = await doctor();
  expect(lines).toMatch(/^warn +argocd-server +NetworkPolicy redis keeps workers out of Redis/m);
  expect(lines).toMatch(/^ok +Argo CD +app-\w+ deploys its controllers/m);
  expect(lines.match(/^warn +roles .*/gm)).toEqual([expect.stringContaining('oidc.config holds a secret')]);
});

test('--hand-back refuses while a gate or a hold keeps something back, and then restores the replicas', async () => {
  const apps = await world.list('argoproj.io/Application');
  for (const { metadata } of apps) await world.delete('argoproj.io/Application', metadata.name);
  // This Argo CD had progressive syncs off.
  await Promise.all(world.workers.map((worker) => worker.kill()));
  await world.startWorker({ args: ['--progressive-syncs'] });
  const former = { annotations: { 'tiphys.io/former-replicas': '2' } };
  expect(await world.get('apps/StatefulSet', 'argocd-application-controller')).toMatchObject({
    metadata: { annotations: { 'tiphys.io/former-replicas': '1' } },
  });
  await world.patch('apps/StatefulSet', 'argocd-application-controller', { metadata: former });
  const repo = await createRepo({ 'a.yaml': configMap('a') });
  const metadata = { annotations: { 'tiphys.io/approve-steps': '1' } };
  const set = await createSet(world, {
    repo,
    ids: ['prod'],
    spec: { strategy: rollingSync(stepFor('prod')) },
    metadata,
  });
  await set.untilCondition('RolloutState', 'AwaitingApproval');
  expect(await handBack()).toMatchObject({
    code: 20,
    stderr: expect.stringContaining(`${set.name} (Step 1 waits for approval)`),
  });
  await world.tiphys(['rollout', 'approve', set.name, '--no-diff']);
  await set.untilCondition('RolloutState', 'Complete');
  await world.tiphys(['app', 'hold', set.app('prod').name, '--for', '1h', '--reason', 'tuning']);
  expect(await handBack()).toMatchObject({ code: 20, stderr: expect.stringContaining('tuning') });
  expect(await replicas()).toEqual([0, 0, 1, 1]);

  await world.tiphys(['app', 'unhold', set.app('prod').name]);
  expect(await handBack()).toMatchObject({ code: 0 });
  expect(await replicas()).toEqual([2, 1, 1, 1]);
  expect((await world.get('apps/Deployment', 'tiphys-worker'))?.['spec'].replicas).toBe(0);
  expect(await handBack()).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('running already'),
  });
});
