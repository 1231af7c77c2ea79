// npm run bench:growth [-- --idle-minutes 10]: Tiphys alone, at 1,000 apps and beside 50,000 objects of others.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { eachOf } from '../../src/engine/destination/live.ts';
import { Kind } from '../../src/kube/kinds.ts';
import { createRepo, type Repo } from '../../test/support/git.ts';
import { configMap } from '../../test/support/objects.ts';
import { NAMESPACE } from './contenders.ts';
import { enterPrivateNetwork, hardware, withTrack } from './session.ts';
import { configMapApps, namesOf } from './sources.ts';
import type { Measurement } from './measure.ts';
import type { Track } from './track.ts';
import { cpuSeconds, peakMiB } from './usage.ts';
import { warmUp } from './works.ts';

const UNMANAGED = 50_000;
const { values } = parseArgs({ options: { 'idle-minutes': { type: 'string', default: '10' } } });
const idleMinutes = Number(values['idle-minutes']);
await enterPrivateNetwork();

const workerOf = (track: Track): number => track.contender.processes['worker']!;
const mib = (track: Track): number => Math.round(peakMiB(workerOf(track)));

async function deploy(track: Track, names: readonly string[]): Promise<Measurement & { repo: Repo }> {
  const repo = await createRepo(configMapApps(names, '1'));
  const revision = await repo.head();
  const result = await track.measure(() =>
    track.create(names, repo.url).then(() => track.untilHealthy(names, revision)),
  );
  console.log(
    `${names.length} new apps: ${result.seconds.toFixed(1)} s, ${result.cpuSeconds.toFixed(1)} CPU s, worker ${mib(track)} MiB`,
  );
  return { ...result, repo };
}

async function besideUnmanaged(track: Track): Promise<void> {
  const before = mib(track);
  const data = { value: 'x'.repeat(200) };
  await track.measure(() =>
    eachOf(namesOf('other', UNMANAGED), (name) =>
      track.client.create(configMap(name, data, { namespace: 'default' })),
    ),
  );
  console.log(`${UNMANAGED} ConfigMaps of others: worker from ${before} to ${mib(track)} MiB`);
}

async function timeManualSync(track: Track, name: string): Promise<number> {
  const askedAt = performance.now();
  await track.client.patch({ ...Kind.application, namespace: NAMESPACE, name }, 'merge', {
    operation: { sync: {}, initiatedBy: { username: 'bench' } },
  });
  const stateOf = () => track.apps.get(`${NAMESPACE}/${name}`)?.status?.operationState;
  await track.until(() => stateOf()?.operation.initiatedBy?.username === 'bench');
  return (performance.now() - askedAt) / 1000;
}

async function syncInStorm(track: Track, names: readonly string[], repo: Repo): Promise<void> {
  const revision = await repo.commit({});
  const storm = await track.measure(async () => {
    await track.annotate(names);
    // The refresh of an app near the front waits in Temporal already; that of the last may still be in the worker.
    for (const place of [1, 0.75, 0.5, 0.25, 0.1]) {
      const backlog = names.filter(
        (each) => track.apps.get(`${NAMESPACE}/${each}`)?.status?.sync?.revision !== revision,
      );
      const index = Math.floor(place * (backlog.length - 1));
      const seconds = await timeManualSync(track, backlog[index]!);
      console.log(
        `A manual sync of number ${index + 1} of ${backlog.length} waiting apps began after ${seconds.toFixed(2)} s`,
      );
    }
    await track.untilHealthy(names, revision);
  });
  console.log(
    `${names.length} refreshes: ${storm.seconds.toFixed(1)} s, ${storm.cpuSeconds.toFixed(1)} CPU s, worker ${mib(track)} MiB`,
  );
}

async function idle({ contender }: Track): Promise<void> {
  const usage = (): number[] => Object.values(contender.processes).map(cpuSeconds);
  const [workflows = 0, before] = [(await contender.tiphys?.temporal.workflow.count())?.count, usage()];
  await sleep(idleMinutes * 60_000);
  const shares = usage().map(
    (now, index) =>
      `${Object.keys(contender.processes)[index]} ${(((now - before[index]!) / (idleMinutes * 60)) * 100).toFixed(1)}%`,
  );
  console.log(
    `${idleMinutes} idle minutes: ${((await contender.tiphys?.temporal.workflow.count())?.count ?? 0) - workflows} workflows; of a core, ${shares.join(', ')}`,
  );
}

const hundred = await withTrack('tiphys', undefined, async (track) => {
  await warmUp(track);
  const result = await deploy(track, namesOf('app', 100));
  await besideUnmanaged(track);
  return result;
});
await withTrack('tiphys', undefined, async (track) => {
  await warmUp(track);
  const names = namesOf('app', 1000);
  const { seconds, repo } = await deploy(track, names);
  console.log(`1,000 apps took ${(seconds / hundred.seconds).toFixed(1)} times as long as 100`);
  await syncInStorm(track, names, repo);
  if (idleMinutes > 0) await idle(track);
});
console.log(hardware());
