import type { Command } from 'commander';
import { toJson } from '../formats/json.ts';
import { compareApps, type Comparison } from '../offline/diff/apps.ts';
import { openChange } from '../offline/diff/base.ts';
import { formatMarkdown } from '../offline/diff/markdown.ts';
import { formatText, summaryOf } from '../offline/diff/text.ts';
import { noAppsError } from '../offline/find/no-apps-error.ts';
import { isFault } from '../offline/problem.ts';
import type { Selection } from '../offline/select.ts';
import { formatGaps, type Gap, gapsIn } from '../offline/output/unchecked.ts';
import { type OfflineFlags, workingView } from '../offline/workspace.ts';
import {
  addOfflineOptions,
  addSelectionOptions,
  choice,
  positiveNumber,
  reportProblems,
  startOffline,
} from './offline.ts';
import { setting } from './options.ts';

interface Flags extends OfflineFlags, Selection {
  readonly base: string;
  readonly output: 'text' | 'markdown' | 'json';
  readonly color: 'auto' | 'always' | 'never';
  readonly maxLength: number;
  readonly strict?: boolean;
}

/** GitHub limits a comment to 65,536 characters. */
const COMMENT_LENGTH = 65_000;

function format(comparison: Comparison, gaps: readonly Gap[], { output, color, maxLength }: Flags): string {
  if (output === 'markdown') return formatMarkdown(comparison, maxLength, gaps);
  if (output === 'json') return `${toJson(comparison.apps, 2)}\n`;
  const wantsColour =
    Boolean(process.env['FORCE_COLOR']?.replace(/^0$/, '')) ||
    (process.stdout.isTTY && process.stdout.hasColors());
  return formatText(comparison, color === 'always' || (color === 'auto' && wantsColour));
}

async function diff(paths: readonly string[], flags: Flags): Promise<void> {
  // The output is meant for a pull request, so errors must not quote tool output, which may contain secrets.
  const machine = startOffline({ ...flags, discreet: true });
  const view = await workingView(machine, paths, flags.base.replace(/^origin\//, ''));
  const change = await openChange(machine, view, flags.base);
  const comparison = await compareApps(change, flags);
  const { apps, problems, found } = comparison;
  const gaps = gapsIn(problems, change.workspaces.head);
  const isStrict = flags.strict === true;
  if (found === 0 && !problems.some(isFault)) {
    process.stderr.write(formatGaps(gaps));
    throw noAppsError(paths, change.workspaces.head);
  }
  process.exitCode = problems.some(isFault) || (isStrict && gaps.length > 0) ? 2 : Number(apps.length > 0);
  process.stdout.write(format(comparison, gaps, flags));
  reportProblems(problems.filter(({ need }) => isStrict || need === undefined));
  process.stderr.write(formatGaps(gaps) + (flags.output === 'text' ? `${summaryOf(comparison)}\n` : ''));
}

export function register(program: Command): void {
  const command = program
    .command('diff')
    .description('Show how the working tree changes the manifests of Applications, with no cluster')
    .argument('<path...>', 'files and folders of a Git checkout')
    .addOption(
      setting('--base <git-ref>', 'the branch or commit that the change starts from').makeOptionMandatory(),
    )
    .addOption(choice('-o, --output <format>', 'the format', ['text', 'markdown', 'json']))
    .addOption(choice('--color <when>', 'when to colour the text output', ['auto', 'always', 'never']))
    .option(
      '--max-length <characters>',
      'the length limit of the markdown output',
      positiveNumber,
      COMMENT_LENGTH,
    )
    .option('--strict', 'fail if the change affects an app that could not be checked')
    .addHelpText('after', '\nExits with 0 for no change, 1 for changes and 2 for errors.')
    .action(diff);
  addOfflineOptions(addSelectionOptions(command));
}
