import { TIPHYS } from '../../test/support/cli.ts';
import { spawnWorker } from '../../test/support/worker.ts';
import { cpuSeconds, peakMiB, residentMiB } from './usage.ts';

/** Loaded into the worker: at a signal, it collects the garbage and logs what is left. */
const HEAP_PROBE = `process.on('SIGUSR2', () => {
  gc();
  console.error(JSON.stringify({ msg: 'live heap', bytes: process.memoryUsage().heapUsed }));
});`;

/** Sizes are in MiB. */
export interface MeasuredWorker {
  /** How many apps it served when it was ready. */
  readonly apps: number;
  cpuSeconds(): number;
  peak(): number;
  resident(): number;
  /** It collects the garbage, so read `resident` first. */
  liveHeap(): Promise<number>;
  stop(): Promise<unknown>;
}

export async function startMeasuredWorker(args: readonly string[]): Promise<MeasuredWorker> {
  const probe = `--import=data:text/javascript,${encodeURIComponent(HEAP_PROBE)}`;
  const worker = spawnWorker({
    command: [process.execPath, '--expose-gc', probe, process.env['TIPHYS_TEST_WORKER'] ?? TIPHYS, 'worker'],
    args,
    env: { NODE_OPTIONS: process.env['BENCH_NODE_OPTIONS'] },
  });
  return {
    apps: Number((await worker.ready())['apps']),
    cpuSeconds: () => cpuSeconds(worker.pid),
    peak: () => Math.round(peakMiB(worker.pid)),
    resident: () => Math.round(residentMiB(worker.pid)),
    async liveHeap() {
      const from = worker.logs.length;
      const answer = () => worker.logs.slice(from).find(({ msg }) => msg === 'live heap');
      process.kill(worker.pid, 'SIGUSR2');
      await worker.until(() => answer() !== undefined);
      return Math.round(Number(answer()?.['bytes']) / 2 ** 20);
    },
    stop: worker.kill,
  };
}
