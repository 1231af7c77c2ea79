import type { Command } from 'commander';
import { getApp } from '../../operate/apps.ts';
import { APP_FORMATS, printApps } from '../../operate/inspect/describe.ts';
import { CommandFailure, ExitCode } from '../../operate/failure.ts';
import { rollbackEntry, rollbackRequest } from '../../operate/actions/rollback.ts';
import { runOperation } from '../../operate/actions/run-operation.ts';
import { appCommand, operate, type OperatingOptions, outputOption, timeoutOption } from '../operating.ts';
import { wholeNumber } from '../values.ts';

interface Options extends OperatingOptions {
  readonly output: string;
  readonly prune?: boolean;
  readonly dryRun?: boolean;
  readonly previewChanges?: boolean;
  readonly assumeYes?: boolean;
}

export function register(parent: Command): void {
  appCommand(
    parent,
    'rollback',
    "Redeploy a history entry; auto-sync then pauses until the app's sources or their files change",
  )
    .argument('<app>')
    .argument('[id]', 'from "app history" (default: what ran before the last sync)', wholeNumber)
    .option('--prune', 'delete resources that the entry does not have')
    .option('--dry-run', 'change nothing')
    .option('--preview-changes', 'show the changes, ask for confirmation, and apply only those')
    .option('--assumeYes', 'with --preview-changes: do not ask')
    .addOption(timeoutOption())
    .addOption(outputOption(...APP_FORMATS))
    .action((name: string, asked: number | undefined, options: Options) =>
      operate(options, async (installation) => {
        const found = await getApp(installation, name);
        const entry = rollbackEntry(found, asked);
        const previews = options.previewChanges ? await import('../live-preview.ts') : undefined;
        const bind = await previews?.agreeToRequest(
          name,
          found,
          rollbackRequest(found, entry, options),
          options,
        );
        const { app, fault } = await runOperation(
          installation,
          found,
          (current) =>
            bind?.(rollbackRequest(current, entry, options)) ?? rollbackRequest(current, entry, options),
        );
        await printApps(installation, [app], { output: options.output, single: true, withResults: true });
        // As with argocd, resources that still need pruning do not make a rollback fail.
        if (app.status?.operationState?.phase !== 'Succeeded')
          throw new CommandFailure(`${name}: ${fault}`, ExitCode.no);
      }),
    );
}
