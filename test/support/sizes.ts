import { output } from './cli.ts';

/** `npm run test:limits` runs the sizes that the manual states; `npm test` runs smaller ones. */
export const FULL_SIZES = process.env['TIPHYS_TEST_SIZES'] === 'full';

/** A process's resident memory, and how many children it has. */
export async function footprintOf(pid: number) {
  const rows = (await output('ps', ['-A', '-o', 'pid=,ppid=,rss='])).trim().split('\n');
  const all = rows.map((row) => row.trim().split(/\s+/).map(Number));
  return {
    mebibytes: Math.round(all.find(([id]) => id === pid)![2]! / 1024),
    children: all.filter(([, parent]) => parent === pid).length,
  };
}

export const secondsSince = (start: number) => Math.round((performance.now() - start) / 100) / 10;
