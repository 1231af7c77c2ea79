import type { Command } from 'commander';
import { changeApp, getApp } from '../../operate/apps.ts';
import { follow } from '../../operate/wait/follow.ts';
import { operationUnderWay } from '../../operate/wait/readiness.ts';
import { runningId, termination } from '../../operate/actions/terminate.ts';
import { print } from '../../operate/terminal/text.ts';
import { appCommand, operate, type OperatingOptions, timeoutOption } from '../operating.ts';
import { whoAmI } from '../../operate/installation.ts';

export function register(parent: Command): void {
  appCommand(parent, 'terminate', 'Stop the running sync')
    .alias('terminate-op')
    .argument('<app>')
    .option('--wait', 'wait until it has stopped')
    .addOption(timeoutOption())
    .action((name: string, options: OperatingOptions & { readonly wait?: boolean }) =>
      operate(options, async (installation) => {
        const username = await whoAmI(installation);
        const app = await changeApp(installation, await getApp(installation, name), (current) =>
          termination(current, name, username),
        );
        const id = runningId(app);
        if (id === undefined) return print([`${name}: the sync had not started, and is withdrawn`]);
        if (!options.wait) return print([`${name}: the sync is terminating`]);
        await follow(installation, app, {
          awaited: (current) => (runningId(current) === id ? operationUnderWay(current) : undefined),
        });
        print([`${name}: the sync has stopped`]);
      }),
    );
}
