import type { Track } from '../track.ts';
import { deployTimed } from './load.ts';
import { tiphysOf } from './strain.ts';

const PERIOD_MS = 100;
const RUNNING_MS = 10;

/** Deploys apps with a worker that may run a tenth of the time, as under a container's CPU limit that is far too low. */
export async function deployStarved(track: Track, names: readonly string[]): Promise<void> {
  const { pid } = tiphysOf(track).worker();
  let stopping: NodeJS.Timeout | undefined;
  const periods = setInterval(() => {
    process.kill(pid, 'SIGCONT');
    stopping = setTimeout(() => process.kill(pid, 'SIGSTOP'), RUNNING_MS);
  }, PERIOD_MS);
  console.log(`With the worker running for ${RUNNING_MS} ms in each ${PERIOD_MS}:`);
  try {
    await deployTimed(track, names);
  } finally {
    clearInterval(periods);
    clearTimeout(stopping);
    process.kill(pid, 'SIGCONT');
  }
}
