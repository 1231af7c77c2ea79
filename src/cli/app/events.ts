import type { Command } from 'commander';
import { describeKey } from '../../model/object.ts';
import type { NodeFilter } from '../../operate/inspect/app-logs.ts';
import { getApp } from '../../operate/apps.ts';
import { readEvents } from '../../operate/inspect/events.ts';
import type { Installation } from '../../operate/installation.ts';
import { ago, isDataFormat, note, print, printData, table } from '../../operate/terminal/text.ts';
import { appCommand, operate, type OperatingOptions, outputOption } from '../operating.ts';
import { withNodeOptions } from './node-options.ts';

interface Options extends OperatingOptions, NodeFilter {
  readonly output: string;
  readonly warnings?: boolean;
}

async function events(installation: Installation, name: string, options: Options): Promise<void> {
  const found = await readEvents(installation, await getApp(installation, name), options);
  // Being forbidden to read events must not look like having no events.
  if (found.events.length === 0 && found.gaps.length > 0) throw new Error(found.gaps.join('; '));
  for (const gap of found.gaps) note(`warning: some events are not shown: ${gap}`);
  const shown = found.events.filter(({ type }) => !options.warnings || type === 'Warning');
  if (isDataFormat(options.output)) return printData(shown, options.output);
  if (shown.length === 0) return note(`No events for ${name}. Kubernetes keeps them for an hour by default.`);
  const rows = shown.map(({ time, count, type, reason, object, message }) => [
    `${ago(time)}${count > 1 ? ` (x${count})` : ''}`,
    type,
    reason,
    describeKey(object),
    message,
  ]);
  print(table([['LAST SEEN', 'TYPE', 'REASON', 'OBJECT', 'MESSAGE'], ...rows]));
}

export function register(parent: Command): void {
  withNodeOptions(appCommand(parent, 'events', 'List the events of an app and its resources, down to pods'))
    .argument('<app>')
    .option('--warnings', 'only warnings')
    .addOption(outputOption('wide', 'json', 'yaml'))
    .action((name: string, options: Options) =>
      operate(options, (installation) => events(installation, name, options)),
    );
}
