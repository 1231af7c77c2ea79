import type { Command } from 'commander';
import { isAutomated } from '../../engine/refresh/rules/auto-sync.ts';
import type { Application } from '../../model/application.ts';
import { messageOf } from '../../messages/errors.ts';
import { printable } from '../../messages/printable.ts';
import { revisionsOf } from '../../model/target.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import { getApp, shownName } from '../../operate/apps.ts';
import { verdictOf } from '../../operate/inspect/describe.ts';
import { readTree } from '../../operate/destination.ts';
import type { Installation } from '../../operate/installation.ts';
import { resourceViews } from '../../operate/inspect/resources.ts';
import { rolloutsOf, setOf } from '../../operate/sets.ts';
import { ago, isDataFormat, note, print, printData, table } from '../../operate/terminal/text.ts';
import { isUnwell } from '../../operate/inspect/tree.ts';
import { reasonsFromStatus } from '../../operate/why/from-status.ts';
import { headlineOf } from '../../operate/why/headline.ts';
import { windowBlock } from '../../operate/actions/sync-window.ts';
import type { Runs } from '../../ui/api.ts';
import { appCommand, operate, type OperatingOptions, outputOption } from '../operating.ts';
import { wholeNumber } from '../values.ts';
import { readRuns, type StoryOptions, withStoryOptions } from './runs.ts';

interface Options extends OperatingOptions, StoryOptions {
  readonly output: string;
  readonly last: number;
}

const MOST_RUNS = 100;

async function storyOf(app: Application, options: Options): Promise<Runs> {
  try {
    return await readRuns(app, options, Math.min(Math.max(options.last, 1), MOST_RUNS));
  } catch (error) {
    note(`warning: cannot read the workflow runs from ${messageOf(error)} (see --temporal-address)`);
    return { story: [] };
  }
}

function storyLines(chapters: Runs['story']): string[] {
  if (chapters.length === 0) return [];
  const rows = chapters.flatMap(({ startedAt, closedAt, kind, status, trigger, outcome, waitingFor }) => [
    [ago(closedAt ?? startedAt), kind, status, `trigger: ${trigger || 'the run before it'}`],
    ...(outcome ? [['', '', '', `result:  ${outcome}`]] : []),
    ...(waitingFor ? [['', '', '', `now:     ${waitingFor}`]] : []),
  ]);
  // Link to the run that is most likely of interest: the latest that is not a refresh.
  const telling = chapters.findLast(({ kind }) => kind !== 'refresh') ?? chapters.at(-1);
  return [
    '',
    ...table(rows),
    ...(telling?.url ? ['', `The ${telling.kind} in Temporal: ${telling.url}`] : []),
  ];
}

async function why(installation: Installation, text: string, options: Options): Promise<void> {
  const app = await getApp(installation, text);
  const name = shownName(installation, app);
  const [tree, block, { story: workflows, idleQueue }] = await Promise.all([
    readTree(installation, app, resourceViews(app, false).filter(isUnwell)),
    // For an app with auto-sync, the controller already reports a closed sync window as a condition.
    isAutomated(app) ? undefined : windowBlock(installation, app),
    storyOf(app, options),
  ]);
  const { sync, health } = verdictOf(app);
  const rollout = (await rolloutsOf(installation, [app])).get(setOf(app));
  const headline = headlineOf({ app, tree, rollout, nowMs: Date.now() });
  const heldByRollout = headline.remedy === 'rollout' ? headline.sentence : undefined;
  const reasons = [
    ...(idleQueue ? [`No worker is running on task queue ${idleQueue}, so this status may be old.`] : []),
    ...reasonsFromStatus({ app, name, tree, windowBlock: block, heldByRollout }),
  ];
  if (isDataFormat(options.output))
    return printData({ name, sync, health, headline: headline.sentence, reasons, workflows }, options.output);
  const revision = sync === 'Unknown' ? '' : ` at ${shortRevisions(revisionsOf(app.status?.sync))}`;
  const compared = app.status?.reconciledAt ? `, compared ${ago(app.status.reconciledAt)}` : '';
  print([
    printable(`${name}: sync ${sync}${revision}, health ${health}${compared}`),
    ...reasons.map((reason) => `  - ${printable(reason)}`),
    ...(reasons.length === 0 && sync === 'Synced'
      ? [`  To look for a newer commit now, run "tiphys app refresh ${name}".`]
      : []),
    ...storyLines(workflows),
  ]);
}

export function register(parent: Command): void {
  withStoryOptions(
    appCommand(parent, 'why', 'Explain the status of an app: what blocks it, and what happened recently'),
  )
    .argument('<app>')
    .option('--last <count>', 'how many workflow runs to show', wholeNumber, 6)
    .addOption(outputOption('text', 'json', 'yaml'))
    .action((name: string, options: Options) =>
      operate(options, (installation) => why(installation, name, options)),
    );
}
