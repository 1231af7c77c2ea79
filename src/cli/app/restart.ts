import { type Command, Option } from 'commander';
import { InputError } from '../../messages/errors.ts';
import { printable } from '../../messages/printable.ts';
import type { Application } from '../../model/application.ts';
import { describeKey } from '../../model/object.ts';
import { getApp } from '../../operate/apps.ts';
import type { Installation } from '../../operate/installation.ts';
import { chooseResources, type ResourceView, resourceViews } from '../../operate/inspect/resources.ts';
import { isRestartable, restartWorkload } from '../../operate/actions/restart.ts';
import { print } from '../../operate/terminal/text.ts';
import { someOf } from '../../state/conditions.ts';
import { appCommand, operate, type OperatingOptions } from '../operating.ts';
import { repeated } from '../values.ts';

interface Options extends OperatingOptions {
  readonly resource?: readonly string[];
  readonly all?: boolean;
  readonly dryRun?: boolean;
}

function chooseWorkloads(app: Application, { resource, all }: Options): ResourceView[] {
  const { name } = app.metadata;
  const chosen = (resource ? chooseResources(app, resource) : resourceViews(app, false)).filter(
    isRestartable,
  );
  if (chosen.length === 0)
    throw new InputError(
      `${resource ? '--resource chooses' : `${name} has`} no Deployment, StatefulSet or DaemonSet`,
    );
  if (chosen.length === 1 || resource || all) return chosen;
  const patterns = chosen.map((view) => `${view.group}:${view.kind}:${view.name}`);
  throw new InputError(
    `${name} has ${chosen.length} workloads: give --all, or --resource ${someOf(patterns, 10)}`,
  );
}

async function restart(installation: Installation, name: string, options: Options): Promise<void> {
  const app = await getApp(installation, name);
  const workloads = chooseWorkloads(app, options);
  // Dry-run all of them first, so that if one is refused, none is restarted.
  for (const workload of workloads) await restartWorkload(installation, app, workload, true);
  for (const workload of workloads) {
    if (!options.dryRun) await restartWorkload(installation, app, workload);
    print([printable(`${describeKey(workload)} ${options.dryRun ? 'would restart' : 'is restarting'}`)]);
  }
}

export function register(parent: Command): void {
  appCommand(parent, 'restart', "Replace the pods of an app's Deployments, StatefulSets or DaemonSets")
    .argument('<app>')
    .option(
      '--resource <group:kind:name>',
      'only this workload; * is a wildcard, and a leading ! excludes (repeatable)',
      repeated,
    )
    .addOption(new Option('--all', 'every workload of the app').conflicts('resource'))
    .option('--dry-run', 'change nothing')
    .action((name: string, options: Options) =>
      operate(options, (installation) => restart(installation, name, options)),
    );
}
