// Runs the commands of docs/guides/rename-or-move-an-app.md, block by block.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { Annotation } from '../../src/model/names.ts';
import { CLAIM, dataHelpers } from '../support/data-gate.ts';
import { blocksOf, DEFINE_TIPHYS } from '../support/guides.ts';
import { createRepo, output, privateCluster, ROOT, uniqueName, useWorld } from '../support/index.ts';

const [world, second] = await Promise.all([useWorld(), privateCluster()]);
afterAll(() => second.stop());
const { uidOf, untilAsked, untilDeleted } = dataHelpers(world);

test('the guide renames and moves an app, and loses nothing unasked', async () => {
  const blocks = blocksOf('guides/rename-or-move-an-app');
  const [namespace, archive] = ['demo-wiki', uniqueName('archive')];
  const repo = await createRepo();
  const cwd = join(repo.dir, 'moving');
  cpSync(`${ROOT}examples/moving`, cwd, { recursive: true });
  await repo.commit({});
  await world.registerCluster('prod', second);
  const storage = world.app('storage');

  function nextBlock() {
    const commands = blocks
      .shift()!
      .replaceAll('-n argocd', `-n ${world.namespace}`)
      .replaceAll('archive', archive);
    const tools = `${DEFINE_TIPHYS}; git() { command git -c user.name=test -c user.email=test@example.com "$@"; }`;
    const env = {
      ...world.env,
      DEMO: repo.dir,
      KUBECONFIG: world.cluster.kubeconfig,
      KUBECACHEDIR: `${world.cluster.kubeconfig}.cache`,
    };
    return output('bash', ['-eo', 'pipefail', '-c', `${tools}\n${commands}`], { cwd, env });
  }
  const uids = () =>
    Promise.all([uidOf(CLAIM, 'data', namespace), uidOf('apps/Deployment', 'web', namespace)]);
  const markOn = async (kind: string, name: string, where: string) =>
    (await world.get(kind, name, where))!.metadata.annotations![Annotation.trackingId]?.split(':')[0];
  await nextBlock();
  const before = await uids();
  expect(before).not.toContain(undefined);

  await nextBlock();
  expect([await uids(), await markOn(CLAIM, 'data', namespace)]).toEqual([before, 'handbook']);
  await nextBlock();
  expect([await uids(), await markOn(CLAIM, 'data', namespace)]).toEqual([before, 'storage']);

  await nextBlock();
  await untilAsked(storage);
  expect(await uids()).toEqual(before);
  await nextBlock();
  await untilDeleted(CLAIM, 'data', namespace);

  expect(await nextBlock()).toMatch(/backups +stays: it has Delete=false/);
  expect(await storage.untilCondition('LeftBehindWarning')).toContain(`${CLAIM} ${archive}/data`);
  await nextBlock();
  await untilDeleted(CLAIM, 'data', archive);
  await storage.until('reports the rest', ({ status }) =>
    status?.conditions?.[0]?.message.includes('left 1 resource'),
  );
  await nextBlock();
  await storage.until('reports nothing', ({ status }) => !status?.conditions);
  expect(await markOn('ConfigMap', 'backups', archive)).toBeUndefined();
  expect(await second.client.get({ group: '', kind: CLAIM, namespace: archive, name: 'data' })).toBeDefined();
  expect(blocks).toEqual([]);
});
