import { styleText } from 'node:util';
import { formatDuration } from '../../formats/duration.ts';
import { toJson } from '../../formats/json.ts';
import { printable } from '../../messages/printable.ts';
import { writeYaml } from '../../yaml/write.ts';

export type Row = readonly (string | undefined)[];

const DAY_MS = 86_400_000;
const TONES: readonly (readonly ['green' | 'yellow' | 'red', readonly string[]])[] = [
  ['green', ['Synced', 'Healthy', 'Succeeded', 'ok']],
  ['yellow', ['OutOfSync', 'Progressing', 'Suspended', 'Missing', 'Running', 'Terminating', 'warn']],
  ['red', ['Degraded', 'Unknown', 'Failed', 'Error', 'SyncFailed', 'fail']],
];

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && stream.hasColors();
}

function painted(cell: string): string {
  const tone = TONES.find(([, words]) => words.includes(cell))?.[0];
  return tone === undefined ? cell : styleText(tone, cell, { validateStream: false });
}

/** Rows as aligned columns. */
export function table(rows: readonly Row[], colour = hasColour(process.stdout)): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(cell ?? '')));
  const widths: number[] = [];
  for (const row of cells)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  const padded = (cell: string, column: number): string =>
    (colour ? painted(cell) : cell) + ' '.repeat((widths[column] ?? 0) - cell.length + 2);
  return cells.map((row) => row.map(padded).join('').trimEnd());
}

/** A table after a blank line, or nothing if it has no rows. */
export function section(header: Row, rows: readonly Row[]): string[] {
  return rows.length > 0 ? ['', ...table([header, ...rows])] : [];
}

/** For example, `3m ago`. Empty for a missing time. */
export function ago(time: string | undefined, nowMs = Date.now()): string {
  const ms = nowMs - Date.parse(time ?? '');
  if (Number.isNaN(ms)) return '';
  if (ms >= 2 * DAY_MS) return `${Math.floor(ms / DAY_MS)}d ago`;
  return ms < 1000 ? 'just now' : `${formatDuration(ms).replace(/([hm]).*/, '$1')} ago`;
}

export function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

/** Prints progress or a warning on stderr, so that stdout holds only data. */
export function note(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function isDataFormat(format: string): boolean {
  return format === 'json' || format === 'yaml';
}

export function printData(value: unknown, format: string): void {
  process.stdout.write(format === 'json' ? `${toJson(value, 2)}\n` : writeYaml(value));
}
