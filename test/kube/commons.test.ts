import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../src/kube/client.ts';
import { createCommons } from '../../src/kube/commons.ts';
import { createDiscovery } from '../../src/kube/discovery.ts';
import { relayTo, sharedCluster, until } from '../support/index.ts';

const cluster = await sharedCluster();
const WIDGET = { group: 'example.com', kind: 'Widget' };
const CONFIG_MAP = { group: '', kind: 'ConfigMap' };

/** The discovery of a cluster with ConfigMaps, and with Widgets of this scope. */
function discoveryOf(commons, scope?: string) {
  const group = (name, kind, ofScope) => {
    const resources = [{ resource: `${kind.toLowerCase()}s`, responseKind: { kind }, scope: ofScope }];
    return { metadata: { name }, versions: [{ version: 'v1', resources }] };
  };
  const root = (...items) => ({ kind: 'APIGroupDiscoveryList', items });
  const answers = {
    '/api': root(group('', 'ConfigMap', 'Namespaced')),
    '/apis': scope ? root(group(WIDGET.group, 'Widget', scope)) : root(),
  };
  return createDiscovery(async (path) => answers[path] ?? { items: [], rows: [] }, commons);
}

test('clusters hold one copy of what their discovery has in common, and see nothing else of each other', async () => {
  const commons = createCommons();
  const all = ['Namespaced', 'Namespaced', 'Cluster', undefined].map((scope) => discoveryOf(commons, scope));
  const apis = await Promise.all(all.map(async (each) => (await each.capabilities()).apiVersions));
  expect(apis[1]).toBe(apis[0]);
  expect(apis.map((each) => each.includes('example.com/v1/Widget'))).toEqual([true, true, true, false]);

  const widgets = await Promise.all(all.map((each) => each.fresh(WIDGET)));
  expect(widgets[1]).toBe(widgets[0]);
  expect(widgets.map((widget) => widget?.namespaced)).toEqual([true, true, false, undefined]);
  expect([...new Set(all.map((each) => each.known(CONFIG_MAP)))]).toMatchObject([{ plural: 'configmaps' }]);
});

test('after a burst, one of many clusters keeps two connections, and a lone one keeps them all', async () => {
  async function burst(clusters: number) {
    const relay = await relayTo(cluster);
    const client = createClient({
      cluster: { name: 'relay', server: relay.server, skipTLSVerify: false },
      user: { name: 'admin', token: cluster.token },
      commons: createCommons(() => clusters),
    });
    onTestFinished(() => client.close().finally(relay.close));
    const sockets = new Set<{ closed: boolean }>();
    relay.intercept = ({ socket }) => void sockets.add(socket);
    await Promise.all(Array.from({ length: 8 }, () => client.request('GET', '/version')));
    expect(sockets.size).toBe(8);
    return () => [...sockets].filter(({ closed }) => !closed).length;
  }
  const [alone, amongMany] = [await burst(1), await burst(100)];
  await until('the surplus is closed', amongMany, (open) => open <= 2, { timeoutMs: 40_000 });
  expect([alone(), amongMany()]).toEqual([8, 2]);
});
