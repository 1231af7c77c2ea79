import { type Command, InvalidArgumentError } from 'commander';
import { parseDuration } from '../../formats/duration.ts';
import { printable } from '../../messages/printable.ts';
import { hasOperation } from '../../model/target.ts';
import { getApp } from '../../operate/apps.ts';
import { holdApp } from '../../operate/actions/hold.ts';
import { note, print } from '../../operate/terminal/text.ts';
import { holdOf } from '../../state/hold.ts';
import { appCommand, operate, type OperatingOptions } from '../operating.ts';
import { durationText, reasonText } from '../values.ts';

function holdMs(text: string): number {
  const ms = parseDuration(durationText(text)) ?? 0;
  if (ms < 1000) throw new InvalidArgumentError('It must be at least 1s.');
  return ms;
}

export function register(parent: Command): void {
  appCommand(
    parent,
    'hold',
    'Suspend auto-sync, self-heal and rollouts for an app while you edit its resources by hand',
  )
    .argument('<app>')
    .requiredOption('--for <duration>', 'how long, such as 30m or 2h', holdMs)
    .requiredOption('--reason <text>', "the reason, shown in the app's status", reasonText)
    .action((name: string, options: OperatingOptions & { readonly for: number; readonly reason: string }) =>
      operate(options, async (installation) => {
        const app = await holdApp(
          installation,
          await getApp(installation, name),
          options.for,
          options.reason,
        );
        if (hasOperation(app))
          note(
            `A sync is running, and may finish its current wave. "tiphys app terminate ${name}" stops it.`,
          );
        print([printable(`${name}: ${holdOf(app, 0)?.message}`)]);
      }),
    );
}
