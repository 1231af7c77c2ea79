import { setTimeout as sleep } from 'node:timers/promises';
import { figure } from '../report.ts';
import type { Track } from '../track.ts';
import { tiphysOf } from './strain.ts';

/** What it costs when nothing changes. Two minutes hold one poll of the repository. */
export async function idle(track: Track, minutes: number): Promise<void> {
  const workflows = async (): Promise<number> => (await tiphysOf(track).temporal.workflow.count()).count;
  const before = await workflows();
  const { seconds, cpuByProcess } = await track.measure(() => sleep(minutes * 60_000));
  const shares = Object.keys(track.contender.processes).map(
    (name) => `${name} ${figure(((cpuByProcess[name] ?? NaN) / seconds) * 100)}%`,
  );
  console.log(
    `${minutes} idle minutes: ${(await workflows()) - before} workflows; of a core, ${shares.join(', ')}`,
  );
}
