// npm run bench:growth: Tiphys alone, with 1,000 apps, beside 50,000 objects of others, and beside bad apps.
//   --parts load,storm,idle,starved,unmanaged,neighbours   --scale 0.1   --idle-minutes 2
import { parseArgs } from 'node:util';
import { chosenBy, scaledBy } from './flags.ts';
import { idle } from './growth/idle.ts';
import { deployTimed } from './growth/load.ts';
import { besideBadNeighbours } from './growth/neighbours.ts';
import { deployStarved } from './growth/starved.ts';
import { syncInStorm } from './growth/storm.ts';
import { besideUnmanaged } from './growth/unmanaged.ts';
import { figure } from './report.ts';
import { enterPrivateNetwork, hardware, withTrack } from './session.ts';
import { settleFleet } from './settled.ts';
import { namesOf } from './sources.ts';
import type { Track } from './track.ts';
import { warmUp } from './works.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { parts: text, scale: text, 'idle-minutes': { ...text, default: '2' } },
});
const parts = new Set(
  chosenBy('parts', values.parts, ['load', 'storm', 'idle', 'starved', 'unmanaged', 'neighbours']),
);
const scaled = scaledBy(values.scale);
await enterPrivateNetwork();

const withWorker = <Result>(work: (track: Track) => Promise<Result>): Promise<Result> =>
  withTrack('tiphys', undefined, (track) => warmUp(track).then(() => work(track)));

let usualRate = NaN;
if (parts.has('load') || parts.has('unmanaged'))
  await withWorker(async (track) => {
    usualRate = (await deployTimed(track, namesOf('app', scaled(100)))).appsPerSecond;
    if (parts.has('unmanaged')) await besideUnmanaged(track, scaled(50_000));
  });
if (parts.has('load') || parts.has('storm') || parts.has('idle'))
  await withWorker(async (track) => {
    const names = namesOf('app', scaled(1000));
    const load = parts.has('load') ? await deployTimed(track, names) : undefined;
    if (load)
      console.log(`Ten times the load has ${figure(load.appsPerSecond / usualRate)} times the throughput`);
    const repo = load?.repo ?? (await settleFleet(track, names));
    if (parts.has('storm')) await syncInStorm(track, names, repo);
    if (parts.has('idle')) await idle(track, Number(values['idle-minutes']));
  });
if (parts.has('starved')) await withWorker((track) => deployStarved(track, namesOf('app', scaled(100))));
if (parts.has('neighbours')) await withWorker(besideBadNeighbours);
console.log(hardware());
