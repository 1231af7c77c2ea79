import type { Command } from 'commander';
import { toJson } from '../formats/json.ts';
import { asLine, findingOf, forGitHub, forGitLab } from '../offline/output/findings.ts';
import { requirePaths } from '../offline/files.ts';
import { noAppsError } from '../offline/find/no-apps-error.ts';
import { isFault, type Problem } from '../offline/problem.ts';
import { formatGaps, gapsIn } from '../offline/output/unchecked.ts';
import {
  type AppVerdict,
  validateAll,
  type ValidateOptions,
  type Validation,
} from '../offline/validate/all.ts';
import { isNotificationSettings } from '../offline/validate/notifications.ts';
import { type OfflineFlags, openWorkspace, workingView } from '../offline/workspace.ts';
import { addOfflineOptions, choice, startOffline } from './offline.ts';

interface Flags extends OfflineFlags, ValidateOptions {
  readonly output: 'text' | 'json' | 'github' | 'gitlab';
  readonly strict?: boolean;
}

function format(problems: readonly Problem[], { output, strict }: Flags): string {
  if (output === 'json') return `${toJson(problems.map(findingOf), 2)}\n`;
  // Apps that could not be checked appear only in the summary, unless `--strict` makes them fail the run.
  const shown = problems.filter(({ need }) => strict === true || need === undefined);
  if (output === 'gitlab') return `${toJson(forGitLab(shown), 2)}\n`;
  return output === 'github' ? forGitHub(shown) : shown.map(findingOf).map(asLine).join('');
}

function summaryOf({ survey, problems, outcomes }: Validation, hasSettings: boolean): string {
  const count = (outcome: AppVerdict): number => outcomes.filter((each) => each === outcome).length;
  const projects = new Set(
    survey.inventories.flatMap((each) => each.projects.map(({ origin }) => origin.locate())),
  );
  const errors = problems.filter(isFault).length;
  const warnings = problems.filter(({ need }) => need === undefined).length - errors;
  const apps = `${count('checked')} checked, ${count('wrong')} wrong, ${count('unchecked')} could not be checked`;
  const settings = hasSettings ? ' Notification settings: checked.' : '';
  return `Applications: ${outcomes.length} (${apps}), ApplicationSets: ${survey.sets.length}, AppProjects: ${projects.size}.${settings} Errors: ${errors}, warnings: ${warnings}.\n`;
}

async function validate(paths: readonly string[], flags: Flags): Promise<void> {
  requirePaths(paths);
  // These formats are shown in a pull request, so errors must not quote tool output, which may contain secrets.
  const machine = startOffline({
    ...flags,
    discreet: flags.output === 'github' || flags.output === 'gitlab',
  });
  const workspace = await openWorkspace(machine, await workingView(machine, paths));
  const validation = await validateAll(workspace, flags);
  const { survey, problems } = validation;
  const gaps = formatGaps(gapsIn(problems, workspace, flags.render === 'all' ? '' : '--render all'));
  process.stdout.write(format(problems, flags));
  const hasSettings = survey.inventories.some(({ others }) => others.some(isNotificationSettings));
  if (survey.apps.length + survey.sets.length === 0 && !hasSettings && !problems.some(isFault)) {
    process.stderr.write(gaps);
    throw noAppsError(paths, workspace);
  }
  if (flags.strict === true ? problems.length > 0 : problems.some(isFault)) process.exitCode = 1;
  process.stderr.write(gaps + summaryOf(validation, hasSettings));
}

export function register(program: Command): void {
  const command = program
    .command('validate')
    .description(
      'Check Applications, ApplicationSets, AppProjects and notification settings in files, with no cluster',
    )
    .argument('<path...>', 'files and folders, or - for stdin')
    .addOption(choice('-o, --output <format>', 'the format', ['text', 'json', 'github', 'gitlab']))
    .addOption(
      choice('--render <which>', 'the apps to render, to check their resources too', [
        'local',
        'all',
        'none',
      ]),
    )
    .option('-r, --recursive', 'also follow apps of apps whose files lie outside the paths')
    .option('--strict', 'fail on warnings too, and on what could not be checked')
    .addHelpText('after', '\nExits with 0, with 1 if it found errors, and with 2 if it found no app.')
    .action(validate);
  addOfflineOptions(command);
}
