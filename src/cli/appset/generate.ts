import type { Command } from 'commander';
import { hideUrlCredentials } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { sourcesOf } from '../../model/target.ts';
import { clusterName, clusterOf } from '../../operate/inspect/describe.ts';
import { isDataFormat, note, print, printData, type Row, table } from '../../operate/terminal/text.ts';
import { operate, type OperatingOptions, outputOption } from '../operating.ts';
import { setting } from '../options.ts';
import { setCommand } from './command.ts';

interface Options extends OperatingOptions {
  readonly output: string;
  readonly newGitFileGlobbing?: boolean;
}

const HEADER = ['NAME', 'CLUSTER', 'NAMESPACE', 'PROJECT', 'REPO', 'PATH', 'TARGET'];

function rowOf(app: Application): Row {
  const { destination, project } = app.spec;
  const [source] = sourcesOf(app.spec);
  const what = [
    hideUrlCredentials(source?.repoURL ?? ''),
    source?.chart ?? source?.path,
    source?.targetRevision || 'HEAD',
  ];
  const cells = [app.metadata.name, clusterName(clusterOf(app)), destination.namespace, project, ...what];
  return cells.map((cell) => cell || '<none>');
}

export function register(parent: Command): void {
  setCommand(
    parent,
    'generate',
    'Print the apps that a set would generate in this cluster, without creating them',
  )
    .argument('<file-or-set>', 'a file of ApplicationSets, - for stdin, or the name of one in the cluster')
    .addOption(
      setting('--new-git-file-globbing', 'in the file patterns of a Git generator, * does not match /'),
    )
    .addOption(outputOption('wide', 'json', 'yaml'))
    .action((subject: string, options: Options) =>
      operate(options, async (installation) => {
        const { generateApps } = await import('../../operate/local/generate-apps.ts');
        const apps = await generateApps(installation, subject, options);
        if (isDataFormat(options.output)) return printData(apps, options.output);
        if (apps.length === 0) return note(`${subject} generates no Applications.`);
        print(table([HEADER, ...apps.map(rowOf)]));
      }),
    );
}
