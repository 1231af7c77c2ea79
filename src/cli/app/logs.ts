import { type Command, Option } from 'commander';
import { type NodeFilter, readAppLogs } from '../../operate/inspect/app-logs.ts';
import { getApp } from '../../operate/apps.ts';
import type { Installation } from '../../operate/installation.ts';
import type { LogLine, LogOptions } from '../../operate/inspect/logs.ts';
import { note, print } from '../../operate/terminal/text.ts';
import { appCommand, operate, type OperatingOptions, outputOption } from '../operating.ts';
import { timeoutMs, wholeNumber } from '../values.ts';
import { withNodeOptions } from './node-options.ts';

interface Options extends OperatingOptions, LogOptions, NodeFilter {
  readonly output: string;
  readonly since?: number;
  readonly filter?: string;
  readonly matchCase?: boolean;
  readonly timestamps?: boolean;
  readonly prefix: boolean;
}

async function logs(installation: Installation, name: string, options: Options): Promise<void> {
  const { filter = '', matchCase, since, output, prefix, timestamps } = options;
  const folded = (text: string): string => (matchCase ? text : text.toLowerCase());
  const onLine = (line: LogLine): void => {
    if (!folded(line.text).includes(folded(filter))) return;
    const head = `${prefix ? `[${line.pod}/${line.container}] ` : ''}${timestamps ? `${line.time} ` : ''}`;
    print([output === 'json' ? JSON.stringify(line) : head + line.text]);
  };
  // Stop when a reader such as `head` closes the pipe: `--follow` would otherwise never end.
  const readerLeft = new AbortController();
  process.stdout.once('error', () => readerLeft.abort());
  await readAppLogs(
    installation,
    await getApp(installation, name),
    { ...options, sinceSeconds: since ? Math.ceil(since / 1000) : options.sinceSeconds },
    { onLine, onGap: (gap) => note(`warning: ${gap}`), signal: readerLeft.signal },
  );
}

export function register(parent: Command): void {
  withNodeOptions(appCommand(parent, 'logs', "Print the logs of an app's pods"))
    .argument('<app>')
    .option('-c, --container <name>', 'only this container')
    .option('-f, --follow', 'keep streaming, including restarted containers and new pods')
    .option('-p, --previous', 'the logs from before the last restart')
    .option('--tail <lines>', 'only the last lines of each container', wholeNumber)
    .option('--since <duration>', 'only lines newer than this, such as 10m', timeoutMs)
    .addOption(new Option('--since-seconds <seconds>').argParser(wholeNumber).hideHelp())
    .option('--filter <text>', 'only lines that contain this text')
    .option('-m, --match-case', 'with --filter: match case')
    .option('--timestamps', "print each line's time")
    .option('--no-prefix', "leave out each line's pod and container")
    .addOption(outputOption('text', 'json'))
    .action((name: string, options: Options) =>
      operate(options, (installation) => logs(installation, name, options)),
    );
}
