import type { Command } from 'commander';
import { getApp } from '../../operate/apps.ts';
import { unholdApp } from '../../operate/actions/hold.ts';
import { print } from '../../operate/terminal/text.ts';
import { holdOf } from '../../state/hold.ts';
import { appCommand, operate, type OperatingOptions } from '../operating.ts';

export function register(parent: Command): void {
  appCommand(parent, 'unhold', 'End a hold early')
    .argument('<app>')
    .action((name: string, options: OperatingOptions) =>
      operate(options, async (installation) => {
        const app = await getApp(installation, name);
        if (holdOf(app, Date.now()) === undefined) return print([`${name}: is not held`]);
        await unholdApp(installation, app);
        print([`${name}: the hold has ended; auto-sync, self-heal and rollouts may now revert manual edits`]);
      }),
    );
}
