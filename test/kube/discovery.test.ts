import { afterAll, expect, test } from 'vitest';
import { clientFromKubeconfig } from '../../src/kube/connect.ts';
import { createRequestSlots } from '../../src/kube/request-slots.ts';
import { clusterHelpers, sharedCluster, uniqueName, until, widgetDefinition } from '../support/index.ts';
import { refusal, startProxy } from '../support/proxy.ts';

const cluster = await sharedCluster();
const admin = clientFromKubeconfig(cluster.kubeconfig);
const proxy = await startProxy(cluster);
const kind = { group: `${uniqueName('g')}.example.com`, kind: 'Widget' };
await clusterHelpers(admin, '').apply(widgetDefinition(kind.group));
await until('the CRD is served', () => admin.request('GET', `/apis/${kind.group}/v1`));
afterAll(() => admin.close().finally(proxy.close));

/** A client that is told what a starting API server tells: nothing of the CRD's group. */
function clientOfStartingServer(refused: Record<string, number> = {}) {
  proxy.intercept = async ({ url }, send) => {
    const code = Object.entries(refused).find(([part]) => url.includes(part))?.[1];
    if (code !== undefined) return refusal(code, 'Refused');
    if (url.startsWith(`/apis/${kind.group}`)) return refusal(404, 'NotFound');
    const answer = await send();
    if (url !== '/apis') return answer;
    const root = JSON.parse(String(answer.body));
    const items = root.items.filter(({ metadata }: any) => metadata.name !== kind.group);
    return { status: 200, headers: {}, body: JSON.stringify({ ...root, items }) };
  };
  return clientFromKubeconfig(proxy.kubeconfigFor('test'));
}

test('a kind that discovery leaves out exists as long as its CRD does', async () => {
  const client = clientOfStartingServer();
  expect(await client.resourceOf(kind)).toMatchObject({ plural: 'widgets', namespaced: true });
  expect((await client.capabilities()).apiVersions).toContain(`${kind.group}/v1/Widget`);
  await expect(client.get({ ...kind, namespace: 'default', name: 'a' })).rejects.toMatchObject({
    status: 503,
  });
  expect(await client.resourceOf({ ...kind, kind: 'Other' })).toBeUndefined();
  expect(await client.takesDryRun(kind)).toBe(true);
  await client.close();
});

test('without the right to list CRDs, only a ready API server can say that a kind is absent', async () => {
  const forbidden = { apiservices: 403, customresourcedefinitions: 403 };
  const client = clientOfStartingServer({ ...forbidden, readyz: 500 });
  await expect(client.resourceOf(kind)).rejects.toThrow('not ready');
  await expect(client.capabilities()).rejects.toThrow('not ready');
  expect(await client.takesDryRun({ group: 'networking.k8s.io', kind: 'Ingress' })).toBe(true);
  const ready = clientOfStartingServer(forbidden);
  expect(await ready.resourceOf(kind)).toBeUndefined();
  await Promise.all([client.close(), ready.close()]);
});

test('a request that hangs gives up its slot', async () => {
  const takeSlot = createRequestSlots(1, 20);
  const order: string[] = [];
  const endFirst = await takeSlot();
  const second = takeSlot().then(() => order.push('second'));
  await Promise.resolve().then(() => order.push('waiting'));
  await second;
  endFirst();
  expect(order).toEqual(['waiting', 'second']);
});
