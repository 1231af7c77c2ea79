import { expect, test } from 'vitest';
import { blocksOf, DEFINE_TIPHYS } from '../support/guides.ts';
import { createRepo, deployment, output, useWorld } from '../support/index.ts';

const world = await useWorld();

test('the guide to an incident finds a crash, rolls back, holds the app and ships the fix', async () => {
  // The fourth block is for the demo, and test/e2e/dev.test.ts runs it.
  const [find, rollBack, edit, , ship] = blocksOf('guides/handle-an-incident');
  const release = (image: string, more = {}) => ({ 'web.yaml': deployment('checkout', { image, ...more }) });
  const repo = await createRepo(release('shop:1'));
  const app = await world.createApp({ name: 'checkout', repo });
  const { kubeconfig } = world.cluster;
  const env = { ...world.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: `${kubeconfig}.cache` };
  const follow = (block: string) =>
    output('sh', ['-ec', `${DEFINE_TIPHYS}\n${block.replace('-n demo-checkout', `-n ${app.target}`)}`], {
      cwd: repo.dir,
      env,
    });
  const running = async () => {
    const { replicas, template } = (await app.live('apps/Deployment', 'checkout'))!['spec'];
    return [template.spec.containers[0].image, replicas];
  };
  await app.untilHealthy();
  await repo.commit(release('shop:2', { outcome: 'crash', log: 'FATAL no database' }));
  await app.refresh();
  await app.until('has deployed it', ({ status }) => status?.history?.length === 2);
  await world.until(
    'the guide shows the crash',
    () => follow(find!).catch(String),
    (text) => text.includes('FATAL no database'),
  );

  await follow(rollBack!);
  expect(await follow('tiphys app why checkout')).toContain('trigger: a rollback was asked for by');
  await follow(edit!);
  await repo.commit({ 'docs/note.md': 'Unrelated.' });
  await app.refresh();
  expect(await running()).toEqual(['shop:1', 3]);

  await repo.commit(release('shop:3'));
  expect(await follow(ship!)).toMatch(/rollback[^]*hold|hold[^]*rollback/);
  expect(await running()).toEqual(['shop:3', 1]);
});
