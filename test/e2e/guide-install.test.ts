// Runs the commands of docs/guides/install.md and docs/migrating.md, block by block. Pods only pretend to run here, so
// a worker process stands in for the Deployment's.
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { TEMPORAL_TUNING } from '../../src/install/temporal.ts';
import { readYaml } from '../../src/yaml/read.ts';
import { signerOfEksToken, startClouds } from '../support/clouds.ts';
import { blocksOf, DEFINE_TIPHYS } from '../support/guides.ts';
import {
  applicationManifest,
  argoWorkload,
  configMap,
  createRepo,
  relayTo,
  ROOT,
  run,
  secret,
  temporaryFolder,
  useWorld,
  type World,
} from '../support/index.ts';

const [fresh, team] = await Promise.all([useWorld({ worker: false }), useWorld({ worker: false })]);
const clouds = await startClouds();
afterAll(clouds.close);

function follow(page: string, world: World) {
  const blocks = blocksOf(page);
  const { kubeconfig } = world.cluster;
  const env = {
    ...world.env,
    TIPHYS_TEMPORAL_ADDRESS: undefined,
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: `${kubeconfig}.cache`,
  };
  const cwd = temporaryFolder();
  async function next(code = 0) {
    const commands = blocks
      .shift()!
      .replaceAll('-n argocd', `-n ${world.namespace}`)
      // Only doctor is told of the tests' Temporal, so that it does not look for one on this machine.
      .replaceAll('tiphys doctor', `tiphys doctor --temporal-address ${world.temporalServer.address}`);
    const result = await run('bash', ['-ec', `${DEFINE_TIPHYS}\n${commands}`], { cwd, env });
    expect(result.code, `${commands}\n${result.stdout}${result.stderr}`).toBe(code);
    return result.stdout + result.stderr;
  }
  return { next, blocks, cwd };
}
const podOf = async (world: World) =>
  (await world.get('apps/Deployment', 'tiphys-worker'))!['spec'].template.spec;

test.concurrent('a fresh installation', async () => {
  const { next, blocks, cwd } = follow('guides/install', fresh);
  expect(await next()).toMatch(/Deployment \S+tiphys-temporal: created/);
  await next();
  expect(await next()).toMatch(/Deployment \S+tiphys-temporal: unchanged/);
  await next();
  expect(readFileSync(join(cwd, 'tiphys.yaml'), 'utf8')).toContain('kind: NetworkPolicy');
  await next();
  expect(blocks).toEqual([]);
  const again = (...flags: string[]) =>
    fresh.tiphys(['install', '--image', 'registry.example.com/tiphys:2', ...flags], {
      env: { TIPHYS_TEMPORAL_ADDRESS: undefined },
    });
  await again('--replicas', '2', '--temporal-image', 'mirror.example.com/temporal:1.7.0');
  expect(await again()).toMatchObject({ code: 0 });
  const specOf = async (name: string) => (await fresh.get('apps/Deployment', name))!['spec'];
  expect((await specOf('tiphys-worker')).replicas).toBe(2);
  expect((await specOf('tiphys-temporal')).template.spec.containers[0].image).toMatch(/^mirror/);
  expect(await podOf(fresh)).toMatchObject({
    imagePullSecrets: [{ name: 'registry' }],
    containers: [{ image: 'registry.example.com/tiphys:2' }],
  });
  expect((await fresh.get('ServiceAccount', 'tiphys-worker'))?.metadata.annotations).toHaveProperty([
    'eks.amazonaws.com/role-arn',
  ]);

  const values: any = readYaml(readFileSync(`${ROOT}deploy/temporal-values.yaml`, 'utf8'), 'values');
  expect(Object.entries(values.server.dynamicConfig)).toEqual(
    Object.entries(TEMPORAL_TUNING).map(([key, value]) => [key, [{ value }]]),
  );
});

test.concurrent('a team on EKS with a plugin moves to Tiphys and back', async () => {
  const eks = await relayTo(team.cluster);
  eks.intercept = ({ headers }, response) => {
    const token = headers.authorization?.replace('Bearer ', '') ?? '';
    if (!token.startsWith('k8s-aws-v1.') || signerOfEksToken(token, 'prod') !== 'deploy in eu-west-1')
      return response.writeHead(401).end();
    headers.authorization = `Bearer ${eks.token}`;
    return false;
  };
  const account = 'argocd-application-controller';
  const [controller, repoServer] = [
    argoWorkload('application-controller', {}, 1),
    argoWorkload('repo-server'),
  ] as any[];
  controller.spec.template.spec.serviceAccountName = account;
  repoServer.spec.template.spec.containers.push({
    name: 'avp',
    image: 'avp',
    command: ['/var/run/argocd/argocd-cmp-server'],
  });
  const generate = { command: ['sh', '-c', 'sed "s/<password>/from-$AVP_TYPE/" map.yaml'] };
  const plugin = {
    kind: 'ConfigManagementPlugin',
    metadata: { name: 'avp' },
    spec: { discover: { fileName: 'map.yaml' }, generate },
  };
  const config = JSON.stringify({
    awsAuthConfig: { clusterName: 'prod', roleARN: 'arn:aws:iam::444455556666:role/deploy' },
  });
  const namespace = await team.createNamespace();
  const repo = await createRepo({ 'map.yaml': configMap('db', { password: '<password>' }) });
  const shop = applicationManifest({
    name: 'shop',
    repo,
    spec: { destination: { name: 'prod', namespace } },
  });
  await team.apply(
    {
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: account, annotations: { 'eks.amazonaws.com/role-arn': clouds.env.AWS_ROLE_ARN } },
    },
    controller,
    repoServer,
    configMap('cmp-plugin', { 'avp.yaml': JSON.stringify(plugin) }),
    secret(
      'prod',
      { name: 'prod', server: eks.server, config },
      { labels: { 'argocd.argoproj.io/secret-type': 'cluster' } },
    ),
    { ...shop, status: { sourceType: 'Plugin', sync: { status: 'Synced' } } },
  );

  const { next, blocks, cwd } = follow('migrating', team);
  expect(await next(1)).toMatch(
    /sidecar avp.*\nfail +plugins .* for shop.*\nok +cloud identity .* argocd-application-controller/,
  );
  await next();
  await next();
  const variables = Object.entries<string>((await team.get('Secret', 'tiphys-worker'))!['data']).map(
    ([name, value]) => [name, atob(value)],
  );
  // Like the image, the worker has no aws program, and none of this machine's AWS settings.
  const PATH = process.env['PATH']!.split(delimiter)
    .filter((dir) => !existsSync(join(dir, 'aws')))
    .join(delimiter);
  const unset = Object.keys(process.env)
    .filter((name) => name.startsWith('AWS_'))
    .map((name) => [name, undefined]);
  const env = {
    ...Object.fromEntries([...unset, ...variables]),
    ...clouds.env,
    PATH,
    TIPHYS_PLUGIN_DIR: join(cwd, 'plugins'),
  };
  await team.startWorker({ env, wait: false });
  expect(await next()).toContain('1 registered clusters');
  expect((await podOf(team)).serviceAccountName).toBe(account);
  const app = team.app('shop', namespace);
  await app.untilHealthy(await repo.head());
  expect(await app.live('ConfigMap', 'db')).toMatchObject({ data: { password: 'from-awssecretsmanager' } });
  expect((await team.tiphys(['doctor'])).stdout).not.toMatch(/^fail/m);
  await app.until('has ended its sync', ({ operation }) => operation === undefined);
  expect(await next()).toContain('statefulset/argocd-application-controller: scaled to 1');
  expect(blocks).toEqual([]);
});
