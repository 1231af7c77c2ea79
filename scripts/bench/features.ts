// npm run bench:features: what people wait for at the command line and in the console, on small and large inputs.
//   --only start,preview,audit,rollout,console   --scale 0.1   --against OTHER/dist/tiphys.js
import { parseArgs } from 'node:util';
import { timeAudit } from './features/audit.ts';
import { withBench } from './features/bench.ts';
import { timePreviews } from './features/preview.ts';
import { seedQueuedRollout, timeRollout } from './features/rollout.ts';
import { timeSharedConsole } from './features/shared-console.ts';
import { timeStart } from './features/start.ts';
import { chosenBy, scaledBy } from './flags.ts';
import { hardware } from './session.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({ options: { only: text, scale: text, against: text } });
const parts = new Set(chosenBy('only', values.only, ['start', 'preview', 'audit', 'rollout', 'console']));
const scaled = scaledBy(values.scale);

await withBench(async (bench) => {
  if (parts.has('start')) await timeStart(bench, values.against);
  if (parts.has('preview')) for (const size of [10, scaled(2000)]) await timePreviews(bench, size);
  if (parts.has('rollout') || parts.has('console')) {
    const rollout = await seedQueuedRollout(bench, scaled(1000));
    if (parts.has('console')) await timeSharedConsole(bench, rollout, scaled(50));
    if (parts.has('rollout')) await timeRollout(bench, rollout);
  }
  if (parts.has('audit')) await timeAudit(bench, scaled);
});
console.log(`\n${hardware()}`);
