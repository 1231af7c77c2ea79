import { type Command, InvalidArgumentError, Option } from 'commander';
import { getApp } from '../../operate/apps.ts';
import { ExitCode } from '../../operate/failure.ts';
import type { Installation } from '../../operate/installation.ts';
import { isDataFormat, printData } from '../../operate/text.ts';
import type { LiveFlags } from '../live-application.ts';
import { appCommand, operate, outputOption } from '../operating.ts';
import { setting } from '../options.ts';
import { withRevisionOptions } from '../revision-options.ts';
import { wholeNumber } from '../values.ts';

interface Options extends LiveFlags {
  readonly output: string;
  readonly exitCode?: boolean;
  readonly diffExitCode: number;
}

function exitStatus(value: string): number {
  // 256 would reach the shell as 0.
  if (wholeNumber(value) > 255) throw new InvalidArgumentError('It must be at most 255.');
  return Number(value);
}

async function diff(installation: Installation, name: string, options: Options): Promise<void> {
  const [app, { liveChanges, printChanges }] = await Promise.all([
    getApp(installation, name),
    import('../live-diff.ts'),
  ]);
  const changes = await liveChanges(app, options);
  if (isDataFormat(options.output)) printData(changes, options.output);
  else printChanges(name, changes, process.stdout);
  if (changes.length > 0 && options.exitCode !== false) process.exitCode = options.diffExitCode;
}

export function register(parent: Command): void {
  const command = withRevisionOptions(
    appCommand(parent, 'diff', 'Show what a sync would change in the cluster'),
  )
    .argument('<app>')
    .addOption(
      new Option('--local <dir>', "a local folder in place of the first source's path").conflicts('revision'),
    )
    .option('--local-repo-root <dir>', "the root of its repository (default: the folder's Git checkout)")
    .addOption(setting('--plugin-dir <dir>', 'a folder of ConfigManagementPlugin files'))
    .option('--exit-code', 'exit with 1 if there is a difference (the default)')
    .option('--no-exit-code', 'exit with 0 even then; also written --exit-code=false')
    .option('--diff-exit-code <code>', 'the exit code for a difference', exitStatus, ExitCode.no)
    .addOption(outputOption('text', 'json', 'yaml'))
    .addHelpText('after', '\nExits with 0 for no difference, 1 for a difference and 2 for an error.')
    .action((name: string, options: Options) =>
      operate(options, (installation) => diff(installation, name, options), ExitCode.usage),
    );
  // Scripts for argocd pass these. Every diff is made afresh, and by the API server's dry run.
  for (const flag of ['--refresh', '--hard-refresh', '--server-side-diff', '--server-side-generate'])
    command.addOption(new Option(flag).hideHelp());
}
