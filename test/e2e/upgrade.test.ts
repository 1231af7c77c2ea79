import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { WORKFLOW_TYPE } from '../../src/model/workflows.ts';
import { endHook, heldHook, untilWaiting } from '../support/held-hook.ts';
import { configMap, createRepo, TIPHYS, useWorld } from '../support/index.ts';
import { buildVariant } from '../support/variant.ts';
import { replayHistories } from '../upgrade/replay.ts';

const file = 'src/workflows/sync.ts';
const [world, next] = await Promise.all([
  useWorld(),
  buildVariant([
    { file, from: " } from '@temporalio/workflow';", to: ", patched, sleep } from '@temporalio/workflow';" },
    {
      file,
      from: 'let id = operationId;',
      to: "if (patched('pause')) await sleep(1);\nlet id = operationId;",
    },
  ]),
]);
const bundleBeside = (program: string) => readFileSync(join(dirname(program), 'workflows.js'), 'utf8');

test('the stored histories of every workflow type replay on this build', async () => {
  const results = await replayHistories(bundleBeside(TIPHYS));
  expect(results.filter(({ error }) => error)).toEqual([]);
  for (const type of Object.values(WORKFLOW_TYPE))
    expect(results.map((result) => result.file)).toContainEqual(expect.stringContaining(type));
});

test('a change to a workflow fails the replay unless it is patched', async () => {
  const failures = async (code: string) =>
    (await replayHistories(code)).flatMap(({ error }) => error?.name ?? []);
  const patched = bundleBeside(next[1]);
  expect(await failures(patched)).toEqual([]);
  const unguarded = patched.replace(/\(0,\w+\.patched\)\(.pause.\)/, 'true');
  expect(await failures(unguarded)).toContain('DeterminismViolationError');
});

test('a sync that one build began is finished by the next, and later syncs take the new path', async () => {
  const repo = await createRepo({ 'hook.yaml': heldHook('migrate'), 'a.yaml': configMap('a') });
  const app = await world.createApp({ repo });
  const sync = await untilWaiting(world, app);
  const began = (await app.get())!.status!.operationState!.startedAt;
  const hook = await world.until('the hook runs', () => app.live('Pod', 'migrate'));
  const markers = async () => {
    await sync.result();
    const { events } = await sync.fetchHistory();
    return events!.map((event) => event.markerRecordedEventAttributes?.markerName);
  };

  expect(await world.workers[0]!.stop('SIGTERM', 60_000)).toBe(0);
  const worker = await world.startWorker({ command: next });
  await endHook(world, app, 'migrate');
  const { status } = await app.untilHealthy();
  expect(status?.history).toMatchObject([{ deployStartedAt: began }]);
  expect((await app.live('Pod', 'migrate'))?.metadata.uid).toBe(hook.metadata.uid);
  expect(await markers()).not.toContain('core_patch');
  expect(worker.log()).not.toMatch(/nondeterminism/i);

  await repo.commit({ 'hook.yaml': null });
  expect((await app.sync()).phase).toBe('Succeeded');
  expect(await markers()).toContain('core_patch');
});
