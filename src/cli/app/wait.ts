import { type Command, Option } from 'commander';
import type { Application } from '../../model/application.ts';
import { describeKey } from '../../model/object.ts';
import { type AppFilter, chooseApps, findApp, listApps, shownName } from '../../operate/apps.ts';
import { APP_FORMATS, printApps } from '../../operate/inspect/describe.ts';
import { follow, waitForDeletion } from '../../operate/wait/follow.ts';
import type { Installation } from '../../operate/installation.ts';
import { newlyDegraded, stillAwaited, type WaitFor } from '../../operate/wait/readiness.ts';
import { warningOfOldStatus } from '../../operate/terminal/stale-warning.ts';
import {
  appCommand,
  operate,
  type OperatingOptions,
  outputOption,
  selectorOption,
  timeoutOption,
} from '../operating.ts';
import { repeated } from '../values.ts';

interface Options extends OperatingOptions, AppFilter, WaitFor {
  readonly output: string;
  readonly delete?: boolean;
  readonly revision?: string;
}

const STATES = ['sync', 'health', 'suspended', 'degraded', 'operation'] as const;

function waitFor(installation: Installation, app: Application, wanted: WaitFor): Promise<Application> {
  let before: Application | undefined;
  return follow(installation, app, {
    awaited: (current) => {
      const broken = before && newlyDegraded(before, current, wanted);
      if (broken)
        throw new Error(
          `${shownName(installation, app)}: ${describeKey(broken)} turned Degraded: ${broken.message}`,
        );
      before = current;
      return stillAwaited(current, wanted);
    },
  });
}

/** The chosen apps that still exist. For `--delete`, a missing app is not an error. */
async function stillThere(
  installation: Installation,
  names: readonly string[],
  filter: AppFilter,
): Promise<Application[]> {
  if (names.length === 0 && filter.selector?.trim()) return listApps(installation, filter);
  if (names.length === 0 || filter.selector !== undefined) return chooseApps(installation, names, filter);
  return (await Promise.all(names.map((name) => findApp(installation, name)))).filter(
    (app) => app !== undefined,
  );
}

async function wait(installation: Installation, names: readonly string[], options: Options): Promise<void> {
  if (options.delete) {
    for (const app of await stillThere(installation, names, options))
      await waitForDeletion(installation, app);
    return;
  }
  const { revision } = options;
  const namesState = STATES.some((state) => options[state]);
  const wanted = namesState ? options : { ...options, sync: true, health: true, operation: true };
  const ready: Application[] = [];
  for (const app of await chooseApps(installation, names, options)) {
    const live = revision === undefined ? undefined : await import('../../operate/wait/wait-for-revision.ts');
    const arrived = await live?.waitForRevision(installation, app, revision ?? '');
    ready.push(arrived && !namesState ? arrived : await waitFor(installation, app, wanted));
  }
  await printApps(installation, ready, { output: options.output, single: names.length === 1 });
}

export function register(parent: Command): void {
  appCommand(parent, 'wait', 'Wait until apps are Synced and Healthy, with no sync running')
    .argument('[apps...]')
    .addOption(selectorOption())
    .addOption(
      new Option(
        '--revision <commit>',
        'wait until this commit or a later one is live and Healthy; exit code 1 if it fails',
      ).conflicts(['suspended', 'degraded', 'delete']),
    )
    .option('--sync', 'wait until Synced')
    .option('--health', 'wait until Healthy; fails when a resource turns Degraded')
    .option('--suspended', 'wait until Suspended')
    .option('--degraded', 'wait until Degraded')
    .option('--operation', 'wait until no sync is running')
    .addOption(new Option('--delete', 'wait until the app is gone').conflicts([...STATES, 'resource']))
    .option(
      '--resource <group:kind:name>',
      'only this resource; * is a wildcard, and a leading ! excludes (repeatable)',
      repeated,
    )
    .addOption(timeoutOption())
    .addOption(outputOption(...APP_FORMATS))
    .action((names: string[], options: Options) =>
      operate(options, (installation) =>
        warningOfOldStatus(installation, () => wait(installation, names, options)),
      ),
    );
}
