import { stripVTControlCharacters } from 'node:util';
import type { Application } from '../../model/application.ts';
import { timestamp } from '../../formats/duration.ts';
import { describeKey } from '../../model/object.ts';
import { printable } from '../../messages/printable.ts';
import { isSettled, resourceViews } from '../inspect/resources.ts';
import { hasColour, type Row, table } from './text.ts';

export interface SyncProgressView {
  readonly show: (app: Application, awaited: string) => void;
  readonly say: (message: string) => void;
  readonly end: () => void;
}

function rowOf(view: ReturnType<typeof resourceViews>[number]): Row {
  return [describeKey(view), view.status, view.health, view.hook, view.message];
}

/** Progress for logs and pipes: prints a line for each change. */
function plainProgress(name: string, stream: NodeJS.WriteStream): SyncProgressView {
  let said = new Set<string>();
  const say = (line: string): void =>
    void stream.write(`${timestamp(Date.now())}  ${name}  ${printable(line)}\n`);
  return {
    show(app, awaited) {
      const rows = resourceViews(app).map((view) => rowOf(view).filter(Boolean).join('  '));
      const lines = new Set([...rows, awaited]);
      for (const line of lines) if (!said.has(line)) say(line);
      said = lines;
    },
    say,
    end: () => undefined,
  };
}

/**
 * Progress for a terminal: redraws one block in place. The block must fit the screen, or the cursor could not
 * return to its top.
 */
function liveProgress(name: string, stream: NodeJS.WriteStream): SyncProgressView {
  let block: readonly string[] = [];
  const draw = (lines: readonly string[], above = ''): void => {
    stream.write(`${block.length > 0 ? `\u001b[${block.length}F\u001b[J` : ''}${above}`);
    stream.write(lines.map((line) => `${line}\n`).join(''));
    block = lines;
  };
  const fitted = (line: string): string => {
    const plain = stripVTControlCharacters(line);
    const width = (stream.columns || 80) - 1;
    return plain.length <= width ? line : `${plain.slice(0, width - 1)}…`;
  };
  return {
    show(app, awaited) {
      const views = resourceViews(app);
      const room = Math.max((stream.rows || 24) - 4, 1);
      const shown = views.length > room ? views.filter((view) => !isSettled(view)).slice(0, room) : views;
      const rest = views.length > shown.length ? [`and ${views.length - shown.length} more`] : [];
      const head = printable(`${name} ${awaited}`);
      draw([head, ...table(shown.map(rowOf), hasColour(stream)), ...rest].map(fitted));
    },
    say: (message) => draw(block, `${name}: ${printable(message)}\n`),
    end: () => draw([]),
  };
}

export function createProgress(
  name: string,
  stream: NodeJS.WriteStream,
  env = process.env,
): SyncProgressView {
  return (stream.isTTY && env['TERM'] !== 'dumb' ? liveProgress : plainProgress)(name, stream);
}
