import { test } from 'vitest';
import { appWaitingToHeal } from '../support/drift.ts';
import { endHook, heldHook, untilWaiting } from '../support/held-hook.ts';
import { configMap, createRepo, readHistories, untilNoWorkflowIsOpen, useWorld } from '../support/index.ts';
import { buildVariant } from '../support/variant.ts';

// To the SDK, a process that is frozen or starved inside workflow code looks just like this loop.
const loop = `if (workflowInfo().workflowId.endsWith('/loops') && workflowInfo().unsafe.now() < +workflowInfo().startTime + 5000) for (;;);`;
const file = 'src/workflows/refresh.ts';
const start = 'const wakes = collectWakes(carried);';
const [world, otherWorld, command] = await Promise.all([
  useWorld({ worker: false }),
  useWorld(),
  buildVariant([
    { file, from: 'import { continueAsNew }', to: 'import { continueAsNew, workflowInfo }' },
    { file, from: start, to: `${start}\n${loop}\nawait step('readAttention', 'one more', target);` },
    {
      file: 'src/workflows/sync.ts',
      from: 'wakes.take();',
      to: "wakes.take(); await step('readOperation', 'once more', { ...app, id, sinceMs });",
    },
  ]),
]);

test.concurrent('workflow code that loops is broken off, and the worker goes on', async ({ expect }) => {
  const worker = await world.startWorker({ command });
  const repo = await createRepo({ 'a.yaml': configMap('a') });
  const apps = [await world.createApp({ repo, name: 'loops' }), await world.createApp({ repo })];
  await Promise.all(apps.map((app) => app.untilHealthy()));
  await world.until('the worker says so', worker.log, (log) =>
    log.includes('restarting the workflow thread'),
  );
  await (await world.createApp({ repo })).untilHealthy();
  expect((await fetch(`${await worker.url()}/readyz`)).status).toBe(200);
});

test.concurrent('a run that cannot be replayed fails, and a new one ends its work', async ({ expect }) => {
  const app = await otherWorld.createApp({
    repo: await createRepo({ 'all.yaml': [heldHook('migrate'), configMap('a')] }),
  });
  await untilWaiting(otherWorld, app);
  const { uid } = (await app.live('Pod', 'migrate'))!.metadata;
  const drifted = await appWaitingToHeal(otherWorld);
  await otherWorld.workers[0]!.kill();
  await otherWorld.startWorker({ command });
  await endHook(otherWorld, app, 'migrate');
  await app.untilHealthy();
  // Its refresh fails with the wake of the new worker's start, and its status shows no work under way.
  await drifted.untilHealthy();
  await untilNoWorkflowIsOpen(otherWorld, app.name);
  const syncs = (await readHistories(otherWorld, app.name)).filter(({ type }) => type === 'syncApplication');
  expect(syncs.map(({ status }) => status).toSorted()).toEqual(['COMPLETED', 'FAILED']);
  expect((await app.live('Pod', 'migrate'))!.metadata.uid).toBe(uid);
});
