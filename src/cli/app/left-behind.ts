import { type Command, Option } from 'commander';
import { messageOf } from '../../messages/errors.ts';
import { countOf } from '../../messages/phrases.ts';
import type { Application } from '../../model/application.ts';
import { describeKey, keyOf } from '../../model/object.ts';
import { getApp } from '../../operate/apps.ts';
import { confirm } from '../../operate/terminal/confirm.ts';
import { askForRefresh } from '../../operate/wait/follow.ts';
import type { Installation } from '../../operate/installation.ts';
import {
  forgetCluster,
  judgeLeftBehind,
  releaseLeftBehind,
  removeLeftBehind,
} from '../../operate/actions/left-behind.ts';
import { withLocalEngine } from '../../operate/local/engine.ts';
import { note, print, table } from '../../operate/terminal/text.ts';
import { recordOf } from '../../state/app-record.ts';
import type { FormerCluster } from '../../state/record-schema.ts';
import { appCommand, operate, type OperatingOptions } from '../operating.ts';

interface Options extends OperatingOptions {
  readonly remove?: boolean;
  readonly release?: boolean;
  readonly yes?: boolean;
}

async function handleCluster(
  installation: Installation,
  app: Application,
  former: FormerCluster,
  options: Options,
): Promise<void> {
  const { server } = former;
  const left = await withLocalEngine(options, (engine) => judgeLeftBehind(engine, app, former)).catch(
    (error: unknown) => {
      // `--release` must work for a cluster that no longer exists, or it would be reported forever.
      if (!options.release) throw new Error(`cannot read the cluster ${server}: ${messageOf(error)}`);
      note(`warning: the resources on ${server} keep the app's tracking metadata: ${messageOf(error)}`);
    },
  );
  const rows = (left?.objects ?? []).map(({ live, objection }) => [
    server,
    describeKey(keyOf(live)),
    objection ? `stays: ${objection.message}` : 'is deleted',
  ]);
  if (options.release) {
    if (left) await releaseLeftBehind(installation, left);
    await forgetCluster(installation, app, former);
    return print([`released what was left on ${server}`]);
  }
  print(table([['CLUSTER', 'RESOURCE', 'WITH --remove'], ...rows]));
  if (!options.remove || !left) return;
  const doomed = countOf(left.objects.filter(({ objection }) => !objection).length, 'resource');
  if (!options.yes && process.stdin.isTTY)
    await confirm(`Delete ${doomed} on ${server}? This cannot be undone.`);
  await removeLeftBehind(installation, left);
  print([`deleted ${doomed} on ${server}`]);
}

export function register(parent: Command): void {
  appCommand(
    parent,
    'left-behind',
    'List, delete or release the resources that an app left on its former destination clusters',
  )
    .argument('<app>')
    .addOption(
      new Option('--remove', 'delete the resources, except those marked to be kept').conflicts('release'),
    )
    .option('--release', 'keep the resources, and stop reporting them')
    .option('-y, --yes', 'do not ask for confirmation')
    .action((name: string, flags: Options) =>
      operate(flags, async (installation) => {
        if (flags.destinationContext)
          throw new Error(
            '--destination-context does not apply here: it names the current destination, not a former one',
          );
        const app = await getApp(installation, name);
        const clusters = recordOf(app).leftBehind ?? [];
        if (clusters.length === 0) return note(`${name} has left nothing behind`);
        for (const former of clusters) await handleCluster(installation, app, former, flags);
        if (flags.remove || flags.release) await askForRefresh(installation, app);
      }),
    );
}
