import { type Command, Option } from 'commander';
import type { Application } from '../../model/application.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Operation } from '../../model/operation.ts';
import { type AppFilter, chooseApps, shownName } from '../../operate/apps.ts';
import { APP_FORMATS, printApps } from '../../operate/inspect/describe.ts';
import { CommandFailure, ExitCode } from '../../operate/failure.ts';
import type { Installation } from '../../operate/installation.ts';
import {
  type OperationOutcome,
  requestOperation,
  runOperation,
} from '../../operate/actions/run-operation.ts';
import { type SyncFlags, syncRequest } from '../../operate/actions/sync-request.ts';
import { isDataFormat, note } from '../../operate/terminal/text.ts';
import {
  appCommand,
  operate,
  type OperatingOptions,
  outputOption,
  selectorOption,
  timeoutOption,
} from '../operating.ts';
import { withRevisionOptions } from '../revision-options.ts';
import { durationText, pairs, reasonText, repeated, wholeNumber } from '../values.ts';

interface Options extends OperatingOptions, AppFilter, SyncFlags {
  readonly output: string;
  readonly async?: boolean;
  readonly previewChanges?: boolean;
  readonly assumeYes?: boolean;
}

async function syncOne(
  installation: Installation,
  app: Application,
  options: Options,
): Promise<OperationOutcome> {
  const previews = options.previewChanges ? await import('../live-preview.ts') : undefined;
  const bind = await previews?.agreeToRequest(
    shownName(installation, app),
    app,
    syncRequest(app, options),
    options,
  );
  const build = (current: Application): Operation =>
    bind?.(syncRequest(current, options)) ?? syncRequest(current, options);
  if (!options.async) return runOperation(installation, app, build);
  const asked = await requestOperation(installation, app, build);
  note(`${shownName(installation, app)}: sync requested`);
  return { app: asked };
}

/** Syncs the apps one at a time and stops at the first failure, as argocd does, because their order may matter. */
async function sync(installation: Installation, names: readonly string[], options: Options): Promise<void> {
  const apps = await chooseApps(installation, names, options);
  for (const app of apps) syncRequest(app, options);
  const done: Application[] = [];
  try {
    for (const [index, app] of apps.entries()) {
      const rest = apps.slice(index + 1).map((each) => shownName(installation, each));
      const skipped = rest.length > 0 ? `; not synced: ${rest.join(', ')}` : '';
      const outcome = await syncOne(installation, app, options).catch((error: unknown) => {
        throw error instanceof CommandFailure ? error : new Error(`${messageOf(error)}${skipped}`);
      });
      done.push(outcome.app);
      if (outcome.fault)
        throw new CommandFailure(`${shownName(installation, app)}: ${outcome.fault}${skipped}`, ExitCode.no);
    }
  } finally {
    const { output } = options;
    if (done.length > 0 && (!options.async || isDataFormat(output))) {
      await printApps(installation, done, { output, single: names.length === 1, withResults: true });
    }
  }
}

export function register(parent: Command): void {
  withRevisionOptions(appCommand(parent, 'sync', 'Sync apps to their source, and follow the sync to its end'))
    .argument('[apps...]')
    .addOption(selectorOption())
    .option('--project <name>', 'sync the apps of this project (repeatable)', repeated)
    .option('--prune', 'delete resources that are no longer in the source')
    .option('--dry-run', 'change nothing')
    .option('--force', 'delete and create a resource that cannot be changed in place')
    .option('--replace', 'replace resources instead of patching them')
    .option('--server-side', 'apply server-side')
    .option('--apply-out-of-sync-only', 'leave resources that are Synced alone')
    .addOption(new Option('--strategy <name>', '"apply" runs no hooks').choices(['hook', 'apply']))
    .option(
      '--resource <group:kind:name>',
      'only this resource; * is a wildcard, and a leading ! excludes (repeatable)',
      repeated,
    )
    .option('--info <key=value>', 'a note that is kept with the operation (repeatable)', pairs)
    .option('--break-glass', "sync ahead of a rollout's gate, soak or pause; needs --reason")
    .option('--reason <text>', 'the reason, recorded with the operation', reasonText)
    .option('--retry-limit <count>', 'retries after a failure; -1 for no limit', (value) =>
      value === '-1' ? -1 : wholeNumber(value),
    )
    .option('--retry-refresh', 'retry with the newest revision')
    .option(
      '--retry-backoff-duration <duration>',
      'the delay before the first retry (default: 5s)',
      durationText,
    )
    .option(
      '--retry-backoff-factor <number>',
      'the factor by which the delay grows (default: 2)',
      wholeNumber,
    )
    .option('--retry-backoff-max-duration <duration>', 'the longest delay (default: 3m)', durationText)
    .option('--preview-changes', 'show the changes, ask for confirmation, and apply only those')
    .option('--assumeYes', 'with --preview-changes: do not ask')
    .option('--async', 'do not wait')
    .addOption(timeoutOption())
    .addOption(outputOption(...APP_FORMATS))
    .action((names: string[], options: Options) =>
      operate(options, (installation) => sync(installation, names, options)),
    );
}
