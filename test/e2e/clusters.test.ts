import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { Finalizer, Label } from '../../src/model/names.ts';
import {
  clusterHelpers,
  configMap,
  createRepo,
  privateCluster,
  secret,
  temporaryFolder,
  useWorld,
} from '../support/index.ts';

const bin = temporaryFolder('bin');
const [far, world] = await Promise.all([
  privateCluster({ controllers: false, prepare: undefined }),
  useWorld({ worker: { env: { PATH: bin + delimiter + process.env['PATH'] } } }),
]);
afterAll(() => far.stop());
const there = clusterHelpers(far.client, '');

function register(config: object, more: Record<string, string> = {}) {
  const text = JSON.stringify({ tlsClientConfig: { caData: far.caData }, ...config });
  const labels = { [Label.secretType]: 'cluster' };
  return world.apply(
    secret('far', { name: 'far', server: far.server, config: text, namespaces: '', ...more }, { labels }),
  );
}

async function appOn(destination: object, namespace: string) {
  const repo = await createRepo({ 'a.yaml': configMap('a', { value: '1' }) });
  // No garbage collector runs there, so a foreground deletion would never end.
  const metadata = { finalizers: [Finalizer.background] };
  const syncPolicy = {
    automated: { prune: true, selfHeal: true },
    syncOptions: ['PrunePropagationPolicy=background'],
  };
  const app = await world.createApp({
    repo,
    metadata,
    syncPolicy,
    spec: { destination: { ...destination, namespace } },
  });
  const value = async () => (await there.get('ConfigMap', 'a', namespace))?.['data'].value;
  const untilHealed = async () => {
    await there.patch('ConfigMap', 'a', { data: { value: 'edited' } }, namespace);
    await world.until('the edit is healed', value, (found) => found === '1');
  };
  const remove = async () => {
    await app.delete();
    await app.untilGone();
    expect(await value()).toBeUndefined();
  };
  return { ...app, repo, value, untilHealed, remove };
}

test('an app recovers by itself when its cluster is registered, and again when the credentials are mended', async () => {
  const namespace = await there.createNamespace();
  const app = await appOn({ name: 'far' }, namespace);
  expect(await app.untilCondition('InvalidSpecError')).toContain('no clusters with this name: far');
  await register({ bearerToken: 'wrong-token' });
  expect(await app.untilCondition('ComparisonError')).toContain('Unauthorized');
  await register({ bearerToken: far.token });
  const { spec, status } = await app.untilHealthy();
  expect([spec.destination, status?.conditions ?? []]).toEqual([{ name: 'far', namespace }, []]);
  expect(await world.get('ConfigMap', 'a', namespace)).toBeUndefined();
  await app.untilHealed();
  await app.remove();
  expect(world.workers[0]!.log()).not.toMatch(new RegExp(`wrong-token|${far.token}`));
});

test('awsAuthConfig reaches a cluster through the aws program', async () => {
  const answer = JSON.stringify({ kind: 'ExecCredential', status: { token: far.token } });
  writeFileSync(join(bin, 'aws'), `#!/bin/sh\necho '${answer}'\n`, { mode: 0o755 });
  await register({ awsAuthConfig: { clusterName: 'far' } });
  const app = await appOn({ server: far.server }, await there.createNamespace());
  await app.untilHealthy();
  await app.remove();
});

test('credentials limited to one namespace sync, heal and prune there, and another namespace is refused', async () => {
  const [namespace, other] = [await there.createNamespace(), await there.createNamespace()];
  const rbac = (kind: string, rest: object) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind,
    metadata: { name: 'a' },
    ...rest,
  });
  await clusterHelpers(far.client, namespace).apply(
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'a' } },
    rbac('Role', { rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['*'] }] }),
    rbac('RoleBinding', {
      roleRef: { kind: 'Role', name: 'a' },
      subjects: [{ kind: 'ServiceAccount', name: 'a', namespace }],
    }),
  );
  const issued: any = await far.client.request(
    'POST',
    `/api/v1/namespaces/${namespace}/serviceaccounts/a/token`,
    {},
  );
  await register({ bearerToken: issued.status.token }, { namespaces: namespace });
  const [app, refused] = [await appOn({ name: 'far' }, namespace), await appOn({ name: 'far' }, other)];
  await app.untilHealthy();
  await app.untilHealed();
  const revision = await app.repo.commit({ 'a.yaml': configMap('b') });
  await app.refresh();
  await app.untilHealthy(revision);
  expect(await app.value()).toBeUndefined();
  const { status } = await refused.until('says why not', (found) => found.status?.conditions?.length);
  expect(status?.conditions?.[0]?.message).toContain(other);
  expect(await refused.value()).toBeUndefined();
});

test('an outage of one cluster holds up no other, and its apps recover by themselves', async () => {
  await register({ bearerToken: far.token });
  const app = await appOn({ name: 'far' }, await there.createNamespace());
  await app.untilHealthy();
  await far.stopApiServer();
  const revision = await app.repo.commit({ 'a.yaml': configMap('a', { value: '2' }) });
  await app.refresh();
  expect(await app.untilCondition('ComparisonError')).toContain(far.server);
  const near = await world.createApp({ repo: app.repo });
  await near.untilHealthy();
  await far.startApiServer();
  await app.untilHealthy(revision);
  expect(await app.value()).toBe('2');
});
