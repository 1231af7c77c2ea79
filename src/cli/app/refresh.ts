import type { Command } from 'commander';
import type { Application } from '../../model/application.ts';
import { revisionsOf } from '../../model/target.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import { type AppFilter, chooseApps, shownName } from '../../operate/apps.ts';
import { verdictOf } from '../../operate/inspect/describe.ts';
import { askForRefresh, waitForRefresh } from '../../operate/wait/follow.ts';
import { isDataFormat, note, print, printData, table } from '../../operate/terminal/text.ts';
import {
  appCommand,
  operate,
  type OperatingOptions,
  outputOption,
  selectorOption,
  timeoutOption,
} from '../operating.ts';
import { repeated } from '../values.ts';

interface Options extends OperatingOptions, AppFilter {
  readonly output: string;
  readonly hard?: boolean;
  readonly async?: boolean;
}

export function register(parent: Command): void {
  appCommand(parent, 'refresh', 'Check for a new revision now, and compare apps with the cluster')
    .argument('[apps...]')
    .addOption(selectorOption())
    .option('--project <name>', 'refresh the apps of this project (repeatable)', repeated)
    .option('--hard', 'also render again, without cached manifests')
    .option('--async', 'do not wait')
    .addOption(timeoutOption())
    .addOption(outputOption('wide', 'json', 'yaml'))
    .action((names: string[], options: Options) =>
      operate(options, async (installation) => {
        const asked: Application[] = [];
        for (const app of await chooseApps(installation, names, options))
          asked.push(await askForRefresh(installation, app, options.hard));
        if (options.async)
          return asked.forEach((app) => note(`${shownName(installation, app)}: refresh requested`));
        const apps: Application[] = [];
        for (const app of asked) apps.push(await waitForRefresh(installation, app));
        if (isDataFormat(options.output))
          return printData(names.length === 1 ? apps[0] : apps, options.output);
        const rows = apps.map((app) => [
          shownName(installation, app),
          verdictOf(app).sync,
          verdictOf(app).health,
          shortRevisions(revisionsOf(app.status?.sync)),
          app.status?.conditions?.[0]?.message,
        ]);
        print(table([['NAME', 'STATUS', 'HEALTH', 'REVISION', 'CONDITION'], ...rows]));
      }),
    );
}
