import type { ContenderName } from './contenders.ts';
import type { Result } from './works.ts';

const TITLES: Readonly<Record<ContenderName, string>> = {
  tiphys: 'Tiphys',
  defaults: 'Argo CD, defaults',
  tuned: 'Argo CD, tuned',
};

/** By work, in the order of the table. */
export type Results = ReadonlyMap<string, Partial<Record<ContenderName, Result>>>;

export const figure = (value: number): string => value.toFixed(value < 1 ? 2 : 1);

function describe(result: Result = ''): string {
  if (typeof result === 'string') return result;
  const { seconds, cpuSeconds, requests, remark } = result;
  return `${figure(seconds)} s, ${figure(cpuSeconds)} CPU s, ${requests} requests${remark ? `, ${remark}` : ''}`;
}

/** One result with its profile, to print as it comes. */
export function profileOf(name: ContenderName, work: string, result: Result, withRequests: boolean): string {
  const head = `${TITLES[name]}: ${work}: ${describe(result)}`;
  if (typeof result === 'string') return head;
  const cpu = Object.entries(result.cpuByProcess).map(([part, seconds]) => `${part} ${figure(seconds)}`);
  const requests = [...result.requestsByKind].map(([kind, count]) => `${String(count).padStart(8)} ${kind}`);
  return [head, `    CPU s: ${cpu.join(', ')}`, ...(withRequests ? requests : [])].join('\n');
}

function speedOf(ours: Result | undefined, theirs: Result | undefined): string {
  return typeof ours === 'object' && typeof theirs === 'object'
    ? `${figure(theirs.seconds / ours.seconds)}×`
    : '';
}

/** In Markdown. */
export function tableOf(results: Results, contenders: readonly ContenderName[]): string {
  const rivals = contenders.includes('tiphys') ? contenders.filter((name) => name !== 'tiphys') : [];
  const head = [
    'Work',
    ...contenders.map((name) => TITLES[name]),
    ...rivals.map((name) => `Speed against ${name}`),
  ];
  const rows = [...results].map(([work, cells]) => [
    work,
    ...contenders.map((name) => describe(cells[name])),
    ...rivals.map((name) => speedOf(cells.tiphys, cells[name])),
  ]);
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
