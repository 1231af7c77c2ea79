import type { Command } from 'commander';
import { getApp } from '../../operate/apps.ts';
import { APP_FORMATS, printApps } from '../../operate/inspect/describe.ts';
import { refreshApp } from '../../operate/wait/follow.ts';
import { warningOfOldStatus } from '../../operate/terminal/stale-warning.ts';
import { appCommand, operate, type OperatingOptions, outputOption, timeoutOption } from '../operating.ts';

interface Options extends OperatingOptions {
  readonly output: string;
  readonly refresh?: boolean;
  readonly hardRefresh?: boolean;
  readonly showOperation?: boolean;
}

export function register(parent: Command): void {
  appCommand(parent, 'get', "Show an app's status, and its resources as a tree with their health")
    .argument('<app>')
    .option('--refresh', 'refresh the app first')
    .option('--hard-refresh', 'refresh the app first, without cached manifests')
    .option('--show-operation', 'show what the last operation did to each resource')
    .addOption(timeoutOption())
    .addOption(outputOption(...APP_FORMATS))
    .action((name: string, options: Options) =>
      operate(options, (installation) =>
        warningOfOldStatus(installation, async () => {
          const { refresh, hardRefresh, output, showOperation } = options;
          const found = await getApp(installation, name);
          const app = refresh || hardRefresh ? await refreshApp(installation, found, hardRefresh) : found;
          await printApps(installation, [app], { output, single: true, withResults: showOperation });
        }),
      ),
    );
}
