import { setMaxListeners } from 'node:events';
import { afterAll, expect, test, vi } from 'vitest';
import { clientFromKubeconfig } from '../../src/kube/connect.ts';
import { isConflict, isTransient, UnknownKindError } from '../../src/kube/errors.ts';
import { messageOf } from '../../src/messages/errors.ts';
import { clusterHelpers, configMap, refTo, sharedCluster, uniqueName } from '../support/index.ts';
import { refuse, relayedClient } from './relay.ts';

const cluster = await sharedCluster();
const admin = clientFromKubeconfig(cluster.kubeconfig);
afterAll(() => admin.close());
const namespace = await clusterHelpers(admin, '').createNamespace('client');
const ref = (name: string) => refTo('ConfigMap', name, namespace);
const fresh = () => configMap(uniqueName('x'), {}, { namespace });

test('fields that typed clients rename, and names with capitals and colons, arrive as they are', async () => {
  const spec = { podSelector: {}, policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector: {} }] }] };
  const policy = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'a', namespace },
    spec,
  };
  expect((await admin.create(policy))['spec']).toEqual(spec);
  const name = 'Team:Read me?';
  await admin.create({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'Role',
    metadata: { name, namespace },
  });
  expect(await admin.get(refTo('rbac.authorization.k8s.io/Role', name, namespace))).toMatchObject({
    metadata: { name },
  });
});

test("only the API server's own word makes an object or a kind absent", async () => {
  const relay = await relayedClient(cluster);
  expect(await relay.client.get(ref('none'))).toBeUndefined();
  expect(await relay.client.delete(ref('none'))).toBe(false);
  await expect(relay.client.get(refTo('example.com/None', 'a', namespace))).rejects.toThrow(UnknownKindError);
  relay.intercept = (_, response) => response.writeHead(404).end('<html>Not found</html>');
  await expect(relay.client.get(ref('none'))).rejects.toThrow('404');
  await expect(relay.client.resourceOf({ group: 'example.com', kind: 'None' })).rejects.toThrow('404');
  relay.intercept = (_, response) => response.end('{}');
  await expect(relay.client.list(ref(''))).rejects.toThrow('is not a list');
});

test('a delete that names another uid, or no object, deletes nothing', async () => {
  const { name } = (await admin.create(fresh())).metadata;
  await expect(admin.delete(ref(name), { uid: 'other' })).rejects.toSatisfy(isConflict);
  for (const name of ['', '..', '../..', 'a/b', 'a%2Fb'])
    await expect(admin.delete(ref(name))).rejects.toThrow('not a valid name');
  expect(await admin.get(ref(name))).toBeDefined();
});

test('a throttled write is tried again, each time behind the write guard', async () => {
  const relay = await relayedClient(cluster);
  let refusals = 2;
  relay.intercept = (request, response) =>
    request.method === 'POST' && refusals-- > 0 && refuse(response, 429, { 'retry-after': '0' });
  const beforeWrite = vi.fn();
  await relay.client.scoped({ beforeWrite }).create(fresh());
  expect(beforeWrite).toHaveBeenCalledTimes(3);

  const stopped = admin.scoped({ beforeWrite: () => Promise.reject(new Error('too late')) });
  const object = fresh();
  await stopped.create(object, { dryRun: true });
  await expect(stopped.create(object)).rejects.toThrow('too late');
  expect(await admin.get(ref(object.metadata.name))).toBeUndefined();
});

test('a write that has queued behind slow requests asks its guard again', async () => {
  const relay = await relayedClient(cluster);
  await relay.client.get(ref('none'));
  const arrived = new Promise<void>((resolve) => {
    relay.intercept = (request) => request.url!.endsWith('/unanswered') && (resolve(), true);
  });
  const giveUp = new AbortController();
  setMaxListeners(0, giveUp.signal);
  const slow = relay.client.scoped({ signal: giveUp.signal });
  const reads = Promise.allSettled(Array.from({ length: 96 }, () => slow.get(ref('unanswered'))));
  await arrived;

  const beforeWrite = vi.fn().mockResolvedValueOnce(undefined).mockRejectedValue(new Error('too late'));
  const object = fresh();
  const outcome = await relay.client.scoped({ beforeWrite }).create(object).catch(messageOf);
  giveUp.abort();
  await reads;
  expect(outcome).toBe('too late');
  expect(await admin.get(ref(object.metadata.name))).toBeUndefined();
});

test('a create with a generated name is not repeated when its answer is lost', async () => {
  const relay = await relayedClient(cluster);
  relay.intercept = (request, response) => request.method === 'POST' && response.destroy();
  const object = configMap('', {}, { namespace, generateName: 'a-' });
  await expect(relay.client.create(object)).rejects.toSatisfy(isTransient);
  expect(relay.urls.filter((url) => url.includes('configmaps'))).toHaveLength(1);
});

test('a server that accepts and never answers costs one time-out, or less when cancelled', async () => {
  const relay = await relayedClient(cluster, { requestTimeoutMs: 300 });
  relay.intercept = () => true;
  await expect(relay.client.get(ref('a'))).rejects.toThrow(/no answer from http:\/\/127.0.0.1:\d+ in/);
  const stop = new AbortController();
  const waiting = relay.client.scoped({ signal: stop.signal }).get(ref('a'));
  stop.abort(new Error('cancelled'));
  await expect(waiting).rejects.toThrow('cancelled');
});

test('capabilities are what Helm takes', async () => {
  const { kubeVersion, apiVersions } = await admin.capabilities();
  expect(kubeVersion).toMatch(/^1\.\d+\.\d+$/);
  expect(apiVersions).toEqual(expect.arrayContaining(['v1', 'v1/Pod', 'apps/v1', 'apps/v1/Deployment']));
});
