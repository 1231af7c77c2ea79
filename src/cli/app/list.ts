import type { Command } from 'commander';
import { eachOf } from '../../engine/destination/live.ts';
import type { Application } from '../../model/application.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import { normalizeRepoUrl } from '../../formats/repo-url.ts';
import type { Source } from '../../model/source.ts';
import { sourcesOf } from '../../model/target.ts';
import { type AppFilter, listApps, shownName } from '../../operate/apps.ts';
import { byUrgency, needsAttention } from '../../operate/why/attention.ts';
import {
  clusterName,
  clusterOf,
  policyOf,
  runningOperation,
  verdictOf,
} from '../../operate/inspect/describe.ts';
import type { Installation } from '../../operate/installation.ts';
import { rolloutsOf, setOf } from '../../operate/sets.ts';
import { warningOfOldStatus } from '../../operate/terminal/stale-warning.ts';
import { headlineOf } from '../../operate/why/headline.ts';
import { firstSuspects, lookCloser } from '../../operate/why/look-closer.ts';
import { isDataFormat, note, print, printData, type Row, table } from '../../operate/terminal/text.ts';
import { appCommand, operate, type OperatingOptions, outputOption, selectorOption } from '../operating.ts';
import { repeated } from '../values.ts';

interface Options extends OperatingOptions, AppFilter {
  readonly output: string;
  readonly cluster?: string;
  readonly repo?: string;
  readonly path?: string;
  readonly attention?: boolean;
}

const HEADER = [
  'NAME',
  'CLUSTER',
  'NAMESPACE',
  'PROJECT',
  'STATUS',
  'HEALTH',
  'SYNCPOLICY',
  'CONDITIONS',
  'REPO',
  'PATH',
  'TARGET',
  'OPERATION',
];

function matches(app: Application, { cluster, repo, path }: Options): boolean {
  const fits = (source: Source): boolean =>
    (repo === undefined || normalizeRepoUrl(repo) === normalizeRepoUrl(source.repoURL)) &&
    (path === undefined || path === source.path);
  return (
    (cluster === undefined || clusterName(cluster) === clusterName(clusterOf(app))) &&
    ((repo === undefined && path === undefined) || sourcesOf(app.spec).some(fits))
  );
}

function operationText(app: Application): string {
  const operation = runningOperation(app);
  return operation ? `${operation.phase}:${operation.kind.replace(' ', '-')}` : '<none>';
}

function rowOf(name: string, app: Application): Row {
  const [source, ...others] = sourcesOf(app.spec);
  const { sync, health } = verdictOf(app);
  const conditions = [...new Set(app.status?.conditions?.map(({ type }) => type))].join();
  const repo = `${hideUrlCredentials(source?.repoURL ?? '')}${others.length > 0 ? `,+${others.length}` : ''}`;
  const where = [clusterName(clusterOf(app)), app.spec.destination.namespace, app.spec.project];
  const what = [repo, source?.chart ?? source?.path, source?.targetRevision || 'HEAD'];
  return [name, ...where, sync, health, policyOf(app), conditions, ...what, operationText(app)].map(
    (cell) => cell || '<none>',
  );
}

/** The apps that need attention, the most urgent first, each with the reason. */
async function needingAttention(
  installation: Installation,
  apps: readonly Application[],
): Promise<Map<Application, string>> {
  const rollouts = await rolloutsOf(installation, apps);
  const all = apps.map((app) => ({ app, rollout: rollouts.get(setOf(app)), nowMs: Date.now() }));
  const closer = new Map(
    await eachOf(
      firstSuspects(all),
      async (facts) => [facts, await lookCloser(installation, facts)] as const,
    ),
  );
  const judged = all
    .map((facts) => ({ app: facts.app, ...(closer.get(facts) ?? headlineOf(facts)) }))
    .filter(({ urgency }) => needsAttention(urgency))
    .sort(byUrgency);
  return new Map(judged.map(({ app, sentence }) => [app, sentence]));
}

async function list(installation: Installation, options: Options): Promise<void> {
  const found = (await listApps(installation, options)).filter((app) => matches(app, options));
  const whys = options.attention ? await needingAttention(installation, found) : undefined;
  const apps = whys ? [...whys.keys()] : found;
  if (isDataFormat(options.output)) return printData(apps, options.output);
  if (options.output === 'name')
    return print(apps.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`));
  if (found.length === 0)
    return note(`No Applications found in namespace ${options.appNamespace ?? options.namespace}.`);
  if (whys === undefined)
    return print(table([HEADER, ...apps.map((app) => rowOf(shownName(installation, app), app))]));
  if (apps.length === 0) return note('No Application needs attention.');
  const rows = apps.map((app) => {
    const { sync, health } = verdictOf(app);
    return [shownName(installation, app), sync, health, operationText(app), whys.get(app)];
  });
  print(table([['NAME', 'STATUS', 'HEALTH', 'OPERATION', 'WHY'], ...rows]));
}

export function register(parent: Command): void {
  appCommand(parent, 'list', 'List Applications')
    .addOption(selectorOption())
    .option('-p, --project <name>', 'only apps of this project (repeatable)', repeated)
    .option('-c, --cluster <name-or-url>', 'only apps with this destination')
    .option('-r, --repo <url>', 'only apps with a source in this repository')
    .option('-P, --path <path>', 'only apps with a source at this path')
    .option('-a, --attention', 'only apps that need attention, the most urgent first, with the reason')
    .addOption(outputOption('wide', 'name', 'json', 'yaml'))
    .action((options: Options) =>
      operate(options, (installation) => warningOfOldStatus(installation, () => list(installation, options))),
    );
}
