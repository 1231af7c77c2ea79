import { setTimeout as sleep } from 'node:timers/promises';
import type { Contender } from './contenders.ts';
import { type RequestCounts, requestsBetween, requestsIn } from './requests.ts';
import { cpuSeconds } from './usage.ts';

const QUIET = { forMs: 500, cpuSeconds: 0.04, mostTries: 40 };

export interface Measurement {
  readonly seconds: number;
  /** Of the contender's processes, until they are quiet again. The control plane's is not in it. */
  readonly cpuSeconds: number;
  /** The same by process, with the control plane's and the benchmark's own, which holds the kubelet. */
  readonly cpuByProcess: Readonly<Record<string, number>>;
  /** All that the API server answered in that time, less the benchmark's own writes. */
  readonly requests: number;
  /** The same by kind, with the benchmark's own. */
  readonly requestsByKind: RequestCounts;
}

const sum = (values: Iterable<number>): number => [...values].reduce((total, value) => total + value, 0);

async function untilQuiet({ processes }: Contender): Promise<void> {
  const cpu = (): number => sum(Object.values(processes).map(cpuSeconds));
  for (let tries = 0; tries < QUIET.mostTries; tries++) {
    const before = cpu();
    await sleep(QUIET.forMs);
    if (cpu() - before <= QUIET.cpuSeconds) return;
  }
}

/** Times a work, and counts what it used. `ownRequests` says how many the benchmark has sent so far. */
export async function measure(
  contender: Contender,
  ownRequests: () => number,
  work: () => Promise<unknown>,
): Promise<Measurement> {
  const requests = async (): Promise<RequestCounts> =>
    requestsIn(String(await contender.cluster.client.request('GET', '/metrics')));
  const cpu = (): Map<string, number> => {
    const pids = { ...contender.processes, ...contender.clusterProcesses };
    const { user, system } = process.cpuUsage();
    const used = new Map(Object.entries(pids).map(([name, pid]) => [name, cpuSeconds(pid)]));
    return used.set('benchmark', (user + system) / 1e6);
  };

  const before = { requests: await requests(), own: ownRequests(), cpu: cpu(), at: performance.now() };
  await work();
  const seconds = (performance.now() - before.at) / 1000;
  await untilQuiet(contender);
  // A process that the work started has used nothing before it.
  const cpuByProcess = Object.fromEntries(
    [...cpu()].map(([name, now]) => [name, now - (before.cpu.get(name) ?? 0)]),
  );
  const requestsByKind = requestsBetween(before.requests, await requests());
  return {
    seconds,
    cpuSeconds: sum(Object.keys(contender.processes).map((name) => cpuByProcess[name] ?? 0)),
    cpuByProcess,
    requests: sum(requestsByKind.values()) - (ownRequests() - before.own),
    requestsByKind,
  };
}
