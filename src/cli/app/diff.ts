import { type Command, InvalidArgumentError, Option } from 'commander';
import { getApp } from '../../operate/apps.ts';
import { ExitCode } from '../../operate/failure.ts';
import type { Installation } from '../../operate/installation.ts';
import { isDataFormat, printData } from '../../operate/terminal/text.ts';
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
  // Exit codes wrap at 256, which the shell would see as 0.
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
      new Option('--local <dir>', "render this local folder instead of the first source's path").conflicts(
        'revision',
      ),
    )
    .option(
      '--local-repo-root <dir>',
      "with --local: the repository's root (default: the folder's Git checkout)",
    )
    .addOption(setting('--plugin-dir <dir>', 'a folder of ConfigManagementPlugin files'))
    .option('--exit-code', 'exit with 1 if there is a difference (the default)')
    .option('--no-exit-code', 'exit with 0 even if there is a difference; also written --exit-code=false')
    .option('--diff-exit-code <code>', 'the exit code for a difference', exitStatus, ExitCode.no)
    .addOption(outputOption('text', 'json', 'yaml'))
    .addHelpText('after', '\nExits with 0 for no difference, 1 for a difference and 2 for an error.')
    .action((name: string, options: Options) =>
      operate(options, (installation) => diff(installation, name, options), ExitCode.usage),
    );
  // Accepted for scripts written for argocd. They have no effect: every diff is rendered anew and uses a
  // server-side dry run.
  for (const flag of ['--refresh', '--hard-refresh', '--server-side-diff', '--server-side-generate'])
    command.addOption(new Option(flag).hideHelp());
}
