import type { Command } from 'commander';
import { getApp } from '../../operate/apps.ts';
import { deploymentsOf } from '../../operate/inspect/history.ts';
import { isDataFormat, note, print, printData, table } from '../../operate/terminal/text.ts';
import { appCommand, operate, type OperatingOptions, outputOption } from '../operating.ts';

export function register(parent: Command): void {
  appCommand(parent, 'history', 'List the deployments that an app can be rolled back to')
    .argument('<app>')
    .addOption(outputOption('wide', 'id', 'json', 'yaml'))
    .action((name: string, options: OperatingOptions & { readonly output: string }) =>
      operate(options, async (installation) => {
        const app = await getApp(installation, name);
        const history = app.status?.history ?? [];
        if (isDataFormat(options.output)) return printData(history, options.output);
        if (options.output === 'id') return print(history.map(({ id }) => String(id)));
        if (history.length === 0) return note(`${name} has not been deployed yet.`);
        const rows = deploymentsOf(app).map(({ id, deployedAt, sources, by, isLatest, isLastHealthy }) => [
          String(id),
          deployedAt,
          sources.map(({ revision }) => revision).join(', '),
          sources.map(({ target }) => target).join(', '),
          by,
          [isLatest && 'latest', isLastHealthy && 'last healthy'].filter(Boolean).join(', '),
        ]);
        print(table([['ID', 'DATE', 'REVISION', 'TARGET', 'BY', 'NOTE'], ...rows]));
      }),
    );
}
