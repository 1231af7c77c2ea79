import type { Command } from 'commander';
import { matchesSelector, parseSelector } from '../../model/selector.ts';
import { type AppFilter, shownName } from '../../operate/apps.ts';
import type { Installation } from '../../operate/installation.ts';
import { generatorsText, listSets, problemOf, rolloutOf } from '../../operate/sets.ts';
import { isDataFormat, note, print, printData, table } from '../../operate/terminal/text.ts';
import { operate, type OperatingOptions, outputOption } from '../operating.ts';
import { repeated } from '../values.ts';
import { setCommand } from './command.ts';

interface Options extends OperatingOptions, AppFilter {
  readonly output: string;
}

async function list(installation: Installation, options: Options): Promise<void> {
  const selector = parseSelector(options.selector ?? '');
  const sets = (await listSets(installation))
    .filter(({ metadata }) => matchesSelector(selector, metadata.labels))
    .filter(({ spec }) => options.project?.includes(spec.template.spec.project) ?? true);
  if (isDataFormat(options.output)) return printData(sets, options.output);
  if (options.output === 'name')
    return print(sets.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`));
  if (sets.length === 0)
    return note(`No ApplicationSets found in namespace ${options.appNamespace ?? options.namespace}.`);
  const rows = sets.map((set) => [
    shownName(installation, set),
    set.spec.template.spec.project,
    generatorsText(set.spec.generators),
    String(set.status?.resourcesCount ?? set.status?.resources?.length ?? 0),
    rolloutOf(set)?.phase ?? '<none>',
    problemOf(set) ?? '<none>',
  ]);
  print(table([['NAME', 'PROJECT', 'GENERATORS', 'APPS', 'ROLLOUT', 'PROBLEM'], ...rows]));
}

export function register(parent: Command): void {
  setCommand(parent, 'list', 'List ApplicationSets')
    .option('-l, --selector <labels>', 'choose sets by label, as kubectl does')
    .option('-p, --project <name>', 'only sets whose template names this project (repeatable)', repeated)
    .addOption(outputOption('wide', 'name', 'json', 'yaml'))
    .action((options: Options) => operate(options, (installation) => list(installation, options)));
}
