import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { configMap, createRepo, createSet, listOf, useWorld } from '../support/index.ts';

const world = await useWorld();
const repo = await createRepo({ 'a.yaml': configMap('a') });

const untilDeleted = (name: string, count = 1) =>
  world.until(
    `the deletion of ${name} is in the trail`,
    async (): Promise<any[]> =>
      JSON.parse((await world.tiphys(['audit', name, '-o', 'json'])).stdout).filter(({ action }: any) =>
        ['create', 'generate', 'delete'].includes(action),
      ),
    (all) => all.length >= count && all.some(({ action }) => action === 'delete'),
  );

test.concurrent('the trail names the set that created, updated and deleted an app', async () => {
  const set = await createSet(world, { repo, ids: ['a', 'b'] });
  const app = set.app('b');
  await app.untilHealthy();
  await set.patch({ spec: { template: { metadata: { labels: { team: 'shop' } } } } });
  await world.until('it is updated', app.get, ({ metadata }) => metadata.labels?.['team']);
  // The version that has the change has its event too.
  const updated =
    set.versions.find((it) => it.id === 'b' && it.app.metadata.labels?.['team'])?.app ?? (await app.get())!;
  expect(updated.metadata.annotations!['status.tiphys.io/record']).toContain('"action":"generate"');
  await set.patch({ spec: { generators: listOf(['a']) } });
  const actor = `ApplicationSet ${set.name}`;
  expect(await untilDeleted(app.name)).toMatchObject([
    { action: 'create', actor },
    { action: 'generate', outcome: 'Updated', actor },
    { action: 'delete', actor },
  ]);
});

test.concurrent.each(['--cascade', '--no-cascade'])(
  'the trail names who ran "app delete %s"',
  async (flag) => {
    const app = await world.createApp({ repo });
    await app.untilHealthy();
    await world.tiphys(['app', 'delete', app.name, flag]);
    expect((await untilDeleted(app.name))[1]).toMatchObject({
      outcome: 'Succeeded',
      actor: 'admin',
      claimed: true,
    });
  },
);

test('apps that are deleted while no worker runs are in the trail, also one that is made again', async () => {
  const options = { repo, metadata: { labels: { env: 'prod' } } };
  const [gone, again, stays] = await Promise.all([1, 2, 3].map(() => world.createApp(options)));
  await Promise.all([gone, again, stays].map((app) => app!.untilHealthy()));
  await world.until(
    'the roster has them',
    async () => {
      const map = await world.get('ConfigMap', 'tiphys-audit-apps-0');
      return gunzipSync(Buffer.from(map!['binaryData']['entries.gz'], 'base64')).toString();
    },
    (text) => [gone, again, stays].every((app) => text.includes(app!.name)),
  );
  await world.workers[0]!.kill();
  await Promise.all([gone!.delete(), again!.delete()]);
  await world.createApp({ ...options, name: again!.name });
  await world.startWorker();
  expect(await untilDeleted(gone!.name, 2)).toMatchObject([
    { action: 'create' },
    {
      action: 'delete',
      actor: 'unknown',
      reason: expect.stringContaining('no worker saw'),
      labels: { env: 'prod' },
    },
  ]);
  expect(
    (await untilDeleted(again!.name, 3)).map(({ action }) => action).toSorted((a, b) => a.localeCompare(b)),
  ).toEqual(['create', 'create', 'delete']);
  expect((await world.tiphys(['audit', stays!.name])).stdout).not.toContain('delete');
});
