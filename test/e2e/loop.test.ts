import { describe, expect, test } from 'vitest';
import { configMap, createRepo, deployment, job, useWorld } from '../support/index.ts';

const world = await useWorld({ worker: { args: ['--poll-interval=1s'] } });
const CASCADE = { finalizers: ['resources-finalizer.argocd.argoproj.io'] };

describe.concurrent('the loop', () => {
  test('an app is deployed, follows a commit, is healed, is pruned and goes away', async () => {
    const repo = await createRepo({ 'web.yaml': deployment('web'), 'a.yaml': configMap('a', { v: '1' }) });
    const app = await world.createApp({ repo, metadata: CASCADE });
    const first = await app.untilHealthy();
    expect(first.status?.resources).toMatchObject([
      { kind: 'ConfigMap', name: 'a', status: 'Synced' },
      { group: 'apps', kind: 'Deployment', name: 'web', status: 'Synced', health: { status: 'Healthy' } },
    ]);

    const second = await repo.commit({ 'a.yaml': configMap('a', { v: '2' }) });
    expect((await app.untilHealthy(second)).status?.history?.map((entry) => entry.id)).toEqual([0, 1]);
    expect((await app.live('ConfigMap', 'a'))?.['data']).toEqual({ v: '2' });

    await world.patch('ConfigMap', 'a', { data: { v: 'drift' } }, app.target);
    await world.until(
      'it is healed',
      () => app.live('ConfigMap', 'a'),
      (live) => live['data'].v === '2',
    );

    await app.untilHealthy(await repo.commit({ 'a.yaml': null }));
    expect(await app.live('ConfigMap', 'a')).toBeUndefined();

    await app.delete();
    await app.untilGone();
    expect(await app.live('apps/Deployment', 'web')).toBeUndefined();
  });

  test('hooks and waves run in order, and leave no finalizer or pinned rendering behind', async () => {
    const annotations = (phase: string) => ({ annotations: { 'argocd.argoproj.io/hook': phase } });
    const repo = await createRepo({
      'pre.yaml': job('pre', {}, annotations('PreSync')),
      'web.yaml': deployment('web'),
      'late.yaml': configMap('late', {}, { annotations: { 'argocd.argoproj.io/sync-wave': '1' } }),
      'post.yaml': job('post', {}, annotations('PostSync')),
    });
    const app = await world.createApp({ repo });
    const { status, metadata } = await app.untilHealthy();
    expect(
      status?.operationState?.syncResult?.resources?.map(({ name, hookPhase }) => `${name} ${hookPhase}`),
    ).toEqual(['pre Succeeded', 'web Succeeded', 'late Succeeded', 'post Succeeded']);
    expect((await app.live('batch/Job', 'pre'))?.metadata.finalizers).toBeUndefined();
    await world.until(
      'the pinned rendering is removed',
      () => world.client.list({ group: '', kind: 'Secret' }, { namespace: world.namespace }),
      (secrets) => !secrets.some((secret) => secret.metadata.name.includes(metadata.uid!)),
    );
  });
});
