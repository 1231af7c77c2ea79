import type { Command } from 'commander';
import { requirePaths } from '../offline/files.ts';
import { noAppsError } from '../offline/find/no-apps-error.ts';
import { labelsFor } from '../offline/find/register.ts';
import { writeAppFolder } from '../offline/output/output-dir.ts';
import { formatManifests, type ManifestFormat } from '../offline/output/manifests.ts';
import { isError, type Problem } from '../offline/problem.ts';
import { requireNames, type Selection, selects, surveySelection } from '../offline/select.ts';
import { problemsOf, surveyApps } from '../offline/find/survey.ts';
import { type OfflineFlags, openWorkspace, workingView } from '../offline/workspace.ts';
import { addOfflineOptions, addSelectionOptions, choice, reportProblems, startOffline } from './offline.ts';

interface Flags extends OfflineFlags, Selection {
  readonly output: ManifestFormat;
  readonly outputDir?: string;
  readonly applications?: boolean;
}

async function render(paths: readonly string[], flags: Flags): Promise<void> {
  requirePaths(paths);
  const machine = startOffline(flags);
  const workspace = await openWorkspace(machine, await workingView(machine, paths));
  const survey =
    flags.applications === true
      ? await surveyApps(workspace, { recursive: flags.recursive, shouldRender: () => false })
      : await surveySelection(workspace, flags);
  // A chart that no app deploys was rendered with guessed values, so its failure is only a warning.
  const problems = problemsOf(survey).map((problem): Problem =>
    problem.need === 'values' ? { ...problem, severity: 'warning' } : problem,
  );
  reportProblems(problems);
  if (problems.some(isError)) process.exitCode = 1;
  else if (survey.apps.length + survey.sets.length === 0) throw noAppsError(paths, workspace);
  else
    requireNames(
      flags.app ?? [],
      survey.apps.map(({ object }) => object),
      paths.join(', '),
    );

  const isSelected = selects(flags);
  const labelOf = labelsFor(survey.apps);
  const groups = survey.apps
    .filter(({ object }) => isSelected(object))
    .flatMap((app) => {
      const shown = flags.applications === true ? [app.object] : app.manifests;
      return shown === undefined ? [] : [{ instance: labelOf(app), manifests: shown }];
    });
  if (flags.outputDir === undefined) process.stdout.write(formatManifests(groups, flags.output));
  else
    for (const { instance, manifests } of groups)
      writeAppFolder(flags.outputDir, instance, manifests, flags.output);
}

export function register(program: Command): void {
  const command = program
    .command('render')
    .description('Print what the Applications and ApplicationSets in files deploy, with no cluster')
    .argument('<path...>', 'files and folders, or - for stdin')
    .addOption(choice('-o, --output <format>', 'the format', ['yaml', 'json']))
    .option('--output-dir <dir>', 'write a folder for each app, with a file for each resource')
    .option('--applications', 'print the Applications themselves, generated ones too')
    .addHelpText(
      'after',
      '\nExits with 0, with 1 if an app or a file failed, and with 2 for bad usage or if it found no app.',
    )
    .action(render);
  addOfflineOptions(addSelectionOptions(command));
}
