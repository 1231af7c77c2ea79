import { afterAll, expect, test } from 'vitest';
import { startRig } from '../chaos/rig.ts';
import { runSeed } from '../chaos/run.ts';

const rig = await startRig();
afterAll(() => rig.stop());

test('a short chaos run with every kind of fault breaks no guarantee, and every app converges', async () => {
  const { violations, seen, story } = await runSeed(rig, 1, { short: true });
  expect(violations, story.join('\n')).toEqual([]);
  // A short run's few manual syncs may all be overtaken by a deletion.
  const { 'manual syncs': _, ...certain } = seen;
  for (const [what, count] of Object.entries(certain)) expect(count, what).toBeGreaterThan(0);
}, 900_000);
