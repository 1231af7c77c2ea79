import { afterAll, expect, test } from 'vitest';
import { Finalizer } from '../../src/model/names.ts';
import { createRepo, createSet, rollingSync, stepFor, useWorld } from '../support/index.ts';
import { refusal, startProxy } from '../support/proxy.ts';

// With no worker, a finalizer stays for the test to see.
const world = await useWorld({ worker: false });
const repo = await createRepo();
const proxy = await startProxy(world.cluster);
afterAll(() => proxy.close());
const cli = (...args) => world.tiphys(args, { env: { TIPHYS_KUBECONFIG: proxy.kubeconfigFor('user') } });

test('--cascade=false holds although the finalizer is put back just before the delete', async () => {
  const metadata = { finalizers: [Finalizer.resources] };
  const app = await world.createApp({ repo, metadata });
  let deletes = 0;
  proxy.intercept = async ({ method }, send) => {
    if (method === 'DELETE' && ++deletes === 1) await app.patch({ metadata });
    return send();
  };
  expect(await cli('app', 'delete', '--cascade=false', app.name)).toMatchObject({ code: 0 });
  expect(await app.get()).toBeUndefined();
});

test('a rollout that may be read but not watched gives the refusal, and does not wait', async () => {
  const set = await createSet(world, { repo, ids: ['dev'], spec: { strategy: rollingSync(stepFor('dev')) } });
  proxy.intercept = async ({ url }, send) =>
    url.includes('/applicationsets?') ? refusal(403, 'Forbidden') : send();
  const watched = await cli('rollout', 'status', set.name, '--watch', '--timeout', '60');
  expect(watched).toMatchObject({ code: 20, stderr: expect.stringContaining('Forbidden') });
  expect(watched.stderr).not.toContain('trying');
});
