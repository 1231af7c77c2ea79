// npm run bench [-- --only tiphys,defaults,tuned] [--crds DIR]: the same work for Tiphys and the real Argo CD.
import { parseArgs } from 'node:util';
import { CONTENDERS, type ContenderName } from './contenders.ts';
import { enterPrivateNetwork, hardware, withTrack } from './session.ts';
import type { Measurement } from './track.ts';
import { type Results, runWorks } from './works.ts';

const TITLES: Readonly<Record<ContenderName, string>> = {
  tiphys: 'Tiphys',
  defaults: 'Argo CD, defaults',
  tuned: 'Argo CD, tuned',
};

function printTable(head: readonly string[], rows: readonly (readonly string[])[]): void {
  for (const row of [head, head.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}

const { values } = parseArgs({ options: { only: { type: 'string' }, crds: { type: 'string' } } });
const chosen = CONTENDERS.filter((name) => values.only?.split(',').includes(name) ?? true);
if (chosen.length === 0) throw new Error(`--only takes some of ${CONTENDERS.join(', ')}`);
await enterPrivateNetwork();

const figure = (value: number): string => value.toFixed(value < 1 ? 2 : 1);
const describe = ({ seconds, cpuSeconds, requests }: Measurement): string =>
  `${figure(seconds)} s, ${figure(cpuSeconds)} CPU s, ${requests} requests`;
const results = new Map<ContenderName, Results>();
for (const name of chosen) {
  const report = (work: string, result: Measurement): void =>
    console.error(`${TITLES[name]}: ${work}: ${describe(result)}`);
  results.set(name, await withTrack(name, values.crds, (track) => runWorks(track, report)));
}

const rivals = chosen.filter((name) => name !== 'tiphys' && results.has('tiphys'));
const works = [...(results.get(chosen[0]!)?.works.keys() ?? [])];
const rows = works.map((work) => {
  const of = (name: ContenderName): Measurement => results.get(name)!.works.get(work)!;
  return [
    work,
    ...chosen.map((name) => describe(of(name))),
    ...rivals.map((name) => `${figure(of(name).seconds / of('tiphys').seconds)}×`),
  ];
});
const memory = chosen.map((name) => {
  const parts = Object.entries(results.get(name)!.memory);
  const total = parts.reduce((sum, [, mib]) => sum + mib, 0);
  return `${Math.round(total)} MiB (${parts.map(([part, mib]) => `${part} ${Math.round(mib)}`).join(', ')})`;
});
const head = [
  'Work',
  ...chosen.map((name) => TITLES[name]),
  ...rivals.map((name) => `Speed against ${name}`),
];
printTable(head, [...rows, ['Peak memory at 100 apps', ...memory, ...rivals.map(() => '')]]);

const shares = ({ cpuByProcess }: Measurement): string =>
  Object.entries(cpuByProcess)
    .map(([part, seconds]) => `${part} ${figure(seconds)}`)
    .join(', ');
printTable(
  ['CPU seconds', ...chosen.map((name) => TITLES[name])],
  works.map((work) => [work, ...chosen.map((name) => shares(results.get(name)!.works.get(work)!))]),
);
console.log(hardware());
