import { readdirSync } from 'node:fs';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../src/dev/sandbox/ports.ts';
import { keyOf } from '../../src/model/object.ts';
import { checkRoom } from '../../src/operate/doctor/room.ts';
import { checkTemporalCanBeInstalled } from '../../src/operate/doctor/temporal.ts';
import { startChild } from '../../src/programs/child.ts';
import {
  clusterHelpers,
  configMap,
  createRepo,
  deployment,
  findProgram,
  job,
  type Live,
  output,
  privateCluster,
  run,
  startWorld,
  temporaryFolder,
  TIPHYS,
  tiphys,
  writeFiles,
} from '../support/index.ts';

const cluster = await privateCluster({ prepare: undefined });
afterAll(() => cluster.stop());
const helpers = clusterHelpers(cluster.client, 'argocd');
const install = (...args: string[]) => tiphys(['install', '--kubeconfig', cluster.kubeconfig, ...args]);
const kubectlFlags = [`--kubeconfig=${cluster.kubeconfig}`, `--cache-dir=${temporaryFolder()}`];
const kubectl = (args: string[], input?: string) => run('kubectl', [...kubectlFlags, ...args], { input });
const WORKERS = ['--image', 'example/tiphys:1', '--temporal-address', 'temporal.temporal:7233'];
const CRD = 'apiextensions.k8s.io/CustomResourceDefinition';

const application = (spec: object) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name: 'web' },
  spec: { project: 'default', destination: {}, ...spec },
});

describe('tiphys install, on an empty cluster', () => {
  test('--print touches nothing', async () => {
    expect((await install('--print')).stdout).toContain('name: applications.argoproj.io');
    expect(await helpers.list(CRD)).toEqual([]);
  });

  test('makes the CRDs, the namespace, the default project and RBAC', async () => {
    const { code, stdout } = await install();
    expect(code).toBe(0);
    expect(stdout.trim().split('\n')).toEqual([
      'CustomResourceDefinition applications.argoproj.io: created',
      'CustomResourceDefinition appprojects.argoproj.io: created',
      'CustomResourceDefinition applicationsets.argoproj.io: created',
      'Namespace argocd: created',
      'AppProject argocd/default: created',
      'ServiceAccount argocd/tiphys-worker: created',
      'ClusterRole tiphys-worker-argocd: created',
      'ClusterRoleBinding tiphys-worker-argocd: created',
      'ClusterRole tiphys-viewer: created',
      'ValidatingAdmissionPolicy tiphys-syncer-applications: created',
      'ValidatingAdmissionPolicyBinding tiphys-syncer-applications: created',
      'ValidatingAdmissionPolicy tiphys-syncer-applicationsets: created',
      'ValidatingAdmissionPolicyBinding tiphys-syncer-applicationsets: created',
      'ClusterRole tiphys-syncer: created',
    ]);
  });

  test("the CRDs keep unknown fields and nulls in values, and have Argo CD's short names and columns", async () => {
    const source = {
      repoURL: 'https://example.com/a.git',
      future: 1,
      helm: { valuesObject: { gone: null } },
    };
    const status = { sync: { status: 'Synced' }, health: { status: 'Healthy' } };
    const object = {
      ...application({ source, later: { a: [1] } }),
      metadata: { name: 'web', namespace: 'argocd' },
      status,
    };
    expect(await cluster.client.create(object)).toMatchObject({ spec: object.spec, status });
    const { stdout } = await kubectl(['get', 'app,appproj,appset', '-n', 'argocd']);
    expect(stdout).toMatch(/SYNC STATUS +HEALTH STATUS\n\S+web +Synced +Healthy/);
  });

  test('the CRDs refuse a field of the wrong type', async () => {
    await expect(helpers.apply(application({ syncPolicy: { automated: { prune: 'yes' } } }))).rejects.toThrow(
      /automated\.prune/,
    );
  });

  test('a second run keeps the CRDs and a narrowed default project', async () => {
    const foreign = await helpers.patch(CRD, 'applications.argoproj.io', {
      metadata: { labels: { 'app.kubernetes.io/part-of': 'argocd' } },
    });
    await helpers.patch('argoproj.io/AppProject', 'default', { spec: { sourceRepos: [] } });
    expect((await install()).stdout).not.toMatch(/created|updated/);
    expect(await helpers.get(CRD, 'applications.argoproj.io')).toEqual(foreign);
    expect(await helpers.get('argoproj.io/AppProject', 'default')).toMatchObject({
      spec: { sourceRepos: [] },
    });
  });

  test('doctor fails while a Temporal would get no volume, or a worker no disk', async () => {
    const installation: any = { client: cluster.client, namespace: 'argocd' };
    expect(await checkTemporalCanBeInstalled(installation)).toMatchObject([
      { status: 'fail', message: expect.stringContaining('needs --storage-class') },
    ]);
    const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
    const metadata = { name: 'usual', annotations };
    await cluster.client.create({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata,
      provisioner: 'none',
    });
    expect(await checkTemporalCanBeInstalled(installation)).toMatchObject([{ status: 'warn' }]);

    const status = { allocatable: { 'ephemeral-storage': '5000000Ki' } };
    const node = await cluster.client.create({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: 'small' },
      status,
    });
    expect(await checkRoom(installation)).toMatchObject([
      { status: 'fail', message: expect.stringContaining('no node has that much') },
    ]);
    await cluster.client.delete(keyOf(node));
  });

  test('kubectl takes what --print gives, and the pods meet the restricted security standard', async () => {
    await helpers.apply({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: 'strict', labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
    });
    const { stdout } = await install('--print', '-n', 'strict', ...WORKERS, '--replicas', '2');
    expect(await kubectl(['apply', '-f', '-'], stdout)).toMatchObject({ code: 0 });
    const wait = ['rollout', 'status', '-n', 'strict', 'deployment/tiphys-worker', '--timeout=90s'];
    expect(await kubectl(wait)).toMatchObject({ code: 0 });
  });

  test('with no address it installs a Temporal, closed to other pods, whose command serves a worker', async () => {
    const args = ['-n', 'strict', '--image', 'example/tiphys:2'];
    const strict = clusterHelpers(cluster.client, 'strict');
    await strict.patch('apps/Deployment', 'tiphys-worker', { spec: { strategy: { type: 'RollingUpdate' } } });
    // An upgrade keeps the Temporal that the workers have.
    expect((await install(...args)).stdout).not.toContain('tiphys-temporal');
    expect((await strict.get('apps/Deployment', 'tiphys-worker'))?.['spec'].strategy).toEqual({
      type: 'Recreate',
    });
    const forwarded = { env: { TIPHYS_TEMPORAL_ADDRESS: 'localhost:7233' } };
    expect((await tiphys(['install', '--kubeconfig', cluster.kubeconfig, ...args], forwarded)).code).toBe(0);
    expect(JSON.stringify(await strict.get('apps/Deployment', 'tiphys-worker'))).toContain(
      'temporal.temporal:7233',
    );
    await strict.delete('apps/Deployment', 'tiphys-worker');
    expect(await install(...args, '--image-pull-secret', 'registry')).toMatchObject({ code: 0 });
    expect(
      await kubectl(['rollout', 'status', '-n', 'strict', 'deployment/tiphys-temporal', '--timeout=90s']),
    ).toMatchObject({ code: 0 });
    // The pods only pretend to run, so no worker has sent a heartbeat.
    const { stdout } = await tiphys(['doctor', '--kubeconfig', cluster.kubeconfig, '-n', 'strict'], {
      env: { TIPHYS_TEMPORAL_ADDRESS: undefined },
    });
    expect(stdout).toMatch(
      /^ok +Temporal +deployment\/tiphys-temporal is ready\nfail +workers .*describe pod/m,
    );
    const podOf = async (name: string) => (await strict.get('apps/Deployment', name))?.['spec'].template;
    const [worker, temporal] = [await podOf('tiphys-worker'), await podOf('tiphys-temporal')];
    const { podSelector, ingress } = (await strict.get(
      'networking.k8s.io/NetworkPolicy',
      'tiphys-temporal',
    ))!['spec'];
    expect(temporal.metadata.labels).toMatchObject(podSelector.matchLabels);
    expect(worker.metadata.labels).toMatchObject(ingress[0].from[0].podSelector.matchLabels);
    expect(worker.spec.imagePullSecrets).toEqual([{ name: 'registry' }]);
    expect(worker.spec.containers[0].env).toContainEqual({
      name: 'TIPHYS_TEMPORAL_ADDRESS',
      value: 'tiphys-temporal.strict.svc:7233',
    });

    const [port, uiPort, data] = [await freePort(), await freePort(), temporaryFolder()];
    const here = (arg: string) =>
      arg.replace('0.0.0.0', '127.0.0.1').replace('7233', `${port}`).replace('/data', data);
    const server = startChild('temporal', await findProgram('temporal'), [
      ...temporal.spec.containers[0].args.map(here),
      `--ui-port=${uiPort}`,
    ]);
    onTestFinished(async () => void (await server.stop('SIGKILL')));
    const world = await startWorld({ cluster, temporal: { address: `127.0.0.1:${port}` } as any });
    onTestFinished(() => world.close());
    await (await world.createApp({ repo: await createRepo({ 'a.yaml': configMap('a') }) })).untilHealthy();
    expect(readdirSync(data)).toContain('temporal-1.7.db');
  });

  test("starts no worker beside Argo CD's running controller", async () => {
    const labels = { 'app.kubernetes.io/name': 'argocd-application-controller' };
    await helpers.apply(deployment('controller', {}, { labels }));
    const refused = await install(...WORKERS);
    expect(refused.stderr).toContain('kubectl -n argocd scale --replicas=0 deployment/controller');
    expect(await helpers.get('apps/Deployment', 'tiphys-worker')).toBeUndefined();
    await helpers.apply(deployment('controller', { replicas: 0 }, { labels }));
    expect((await install(...WORKERS)).stdout).toContain('Deployment argocd/tiphys-worker: created');
  });

  test("the Deployment's worker syncs an app with its pod's credentials and its own RBAC", async () => {
    const world = await startWorld({ cluster, worker: false });
    try {
      const { namespace } = world;
      expect(await world.tiphys(['install', '--image', 'example/tiphys:1'])).toMatchObject({ code: 0 });
      const pod = ((await world.get('apps/Deployment', 'tiphys-worker')) as Live)['spec'].template.spec;
      const account = temporaryFolder();
      const token = await output('kubectl', [
        ...kubectlFlags,
        'create',
        'token',
        pod.serviceAccountName,
        '-n',
        namespace,
      ]);
      writeFiles(account, { token, 'ca.crt': atob(cluster.caData), namespace });
      const { hostname, port } = new URL(cluster.server);
      const [{ args, env }] = pod.containers;
      const worker = await world.startWorker({
        command: [process.execPath, TIPHYS, ...args],
        env: {
          ...Object.fromEntries(env.map(({ name, value }: Record<string, string>) => [name, value])),
          TIPHYS_LISTEN: '127.0.0.1:0',
          TIPHYS_CACHE_DIR: temporaryFolder(),
          TIPHYS_KUBECONFIG: undefined,
          KUBECONFIG: undefined,
          HOME: temporaryFolder(),
          KUBERNETES_SERVICE_HOST: hostname,
          KUBERNETES_SERVICE_PORT: port,
          TIPHYS_SERVICE_ACCOUNT_DIR: account,
        },
      });
      for (const probe of ['readinessProbe', 'livenessProbe'])
        expect((await fetch(`${await worker.url()}${pod.containers[0][probe].httpGet.path}`)).status).toBe(
          200,
        );

      const hook = job('migrate', {}, { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } });
      const app = await world.createApp({
        repo: await createRepo({ 'all.yaml': [hook, configMap('settings', { a: 'b' })] }),
      });
      await app.untilHealthy();
      expect(await app.live('ConfigMap', 'settings')).toMatchObject({ data: { a: 'b' } });
      expect(worker.log()).not.toMatch(/forbidden/i);
    } finally {
      await world.close();
    }
  });
});

test.each([
  [['-n', 'Argo CD'], '--namespace "Argo CD" must be'],
  [['--replicas', 'two'], 'must be a whole number'],
])('tiphys install %j is refused in one line', async (args, message) => {
  const { code, stdout, stderr } = await install('--print', ...args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(message)]);
});
