import { expect, test } from 'vitest';
import { createRepo, deployment, job, output, run, temporaryFolder, useWorld } from '../support/index.ts';

const world = await useWorld({ worker: false });

test('the stand-in kubelet makes pods ready, and ends the pods of Jobs as their annotation says', async () => {
  await world.apply(deployment('web', { replicas: 2 }), job('good'), job('bad', { outcome: 'fail' }));
  await world.until(
    'web is ready',
    () => world.get('apps/Deployment', 'web'),
    (web) => web['status'].readyReplicas === 2,
  );
  for (const [name, type] of Object.entries({ good: 'Complete', bad: 'Failed' })) {
    const ended = await world.until(
      `${name} ends`,
      () => world.get('batch/Job', name),
      (found) =>
        found['status'].conditions?.some((condition: { type: string }) =>
          /^(Complete|Failed)$/.test(condition.type),
        ),
    );
    expect(ended['status'].conditions.at(-1).type).toBe(type);
  }
});

test('a held pod waits until its annotation is removed, and a crashing one backs off', async () => {
  const namespace = await world.createNamespace();
  await world.apply(
    job('held', { outcome: 'hold' }, { namespace }),
    deployment('loop', { outcome: 'crash' }, { namespace }),
  );
  const pods = await world.until(
    'both pods wait',
    () => world.list('Pod', namespace),
    (found) => found.length === 2 && found.every((pod) => pod['status'].containerStatuses),
  );
  expect(pods.map((pod) => pod['status'].containerStatuses[0].state.waiting.reason)).toEqual([
    'ContainerCreating',
    'CrashLoopBackOff',
  ]);
  await world.patch('Pod', pods[0]!.metadata.name, { metadata: { annotations: null } }, namespace);
  await world.until(
    'the Job is done',
    () => world.get('batch/Job', 'held', namespace),
    (found) => found['status'].succeeded,
  );
});

test('Temporal answers, and a test repository can be cloned over HTTP with its password only', async () => {
  expect(await world.temporal.workflow.count(`TaskQueue="${world.namespace}"`)).toMatchObject({ count: 0 });
  const repo = await createRepo({ 'a.txt': 'a' });
  const { url } = await repo.serve({ username: 'user', password: 'word' });
  const cwd = temporaryFolder();
  expect((await run('git', ['clone', url], { cwd, env: { GIT_TERMINAL_PROMPT: '0' } })).code).toBe(128);
  await output('git', ['clone', url.replace('//', '//user:word@')], { cwd });
  expect(await output('git', ['-C', 'repo', 'rev-parse', 'HEAD'], { cwd })).toBe(`${await repo.head()}\n`);
});
