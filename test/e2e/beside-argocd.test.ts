import { expect, test } from 'vitest';
import { configMap, createRepo, useWorld } from '../support/index.ts';

const world = await useWorld({ worker: false });
const repo = await createRepo({ 'a.yaml': configMap('a', { v: '1' }) });
const app = await world.createApp({ repo });
const controller = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: {
    name: 'argocd-application-controller-0',
    labels: { 'app.kubernetes.io/name': 'argocd-application-controller' },
  },
  spec: { terminationGracePeriodSeconds: 0, containers: [{ name: 'main', image: 'example/controller' }] },
};
const observe = async () => {
  const { stdout, code } = await world.tiphys(
    ['worker', '--observe', '--poll-interval=0', '--listen=127.0.0.1:0'],
    {
      env: { TIPHYS_TEMPORAL_ADDRESS: undefined },
    },
  );
  expect(code).toBe(0);
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
};

test("a worker writes nothing while Argo CD's controller runs, says why, and takes over when it is gone", async () => {
  await world.apply(controller);
  const worker = await world.startWorker({ wait: false });
  const readiness = async () => (await fetch(`${await worker.url()}/readyz`)).text();
  const isHeld = (text: string) =>
    text.includes("Argo CD's controller is running in this namespace (pod argocd-application-controller-0)");
  await world.until('the worker says why', readiness, isHeld);
  expect((await app.get())?.status).toBeUndefined();

  await world.delete('Pod', controller.metadata.name);
  await app.untilHealthy();

  await world.apply(controller);
  await world.until('the worker stands back again', readiness, isHeld);
  await world.patch('ConfigMap', 'a', { data: { v: 'drift' } }, app.target);
  await world.until('a write is refused', worker.log, (log) => /writes nothing.*a step failed/.test(log));
  expect((await app.live('ConfigMap', 'a'))?.['data']).toEqual({ v: 'drift' });
  await worker.kill();
});

test('--observe writes nothing, and prints where the status says otherwise', async () => {
  const before = await app.get();
  expect(await observe()).toEqual([
    {
      app: `${world.namespace}/${app.name}`,
      differences: [
        'sync: the status says Synced, Tiphys finds OutOfSync',
        `ConfigMap ${app.target}/a: the status says Synced, Tiphys finds OutOfSync`,
        `Tiphys would start an operation: self-heal of ConfigMap ${app.target}/a`,
      ],
    },
  ]);
  expect(await app.get()).toEqual(before);
  expect((await app.live('ConfigMap', 'a'))?.['data']).toEqual({ v: 'drift' });

  await world.patch('ConfigMap', 'a', { data: { v: '1' } }, app.target);
  expect(await observe()).toEqual([]);
});
