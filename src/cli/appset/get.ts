import type { Command } from 'commander';
import { listApps } from '../../operate/apps.ts';
import { verdictOf } from '../../operate/inspect/describe.ts';
import type { Installation } from '../../operate/installation.ts';
import { generatorsText, getSet, rolloutOf, setOf } from '../../operate/sets.ts';
import { ago, isDataFormat, print, printData, section, table } from '../../operate/terminal/text.ts';
import { headlineOf } from '../../operate/why/headline.ts';
import { operate, type OperatingOptions, outputOption } from '../operating.ts';
import { setCommand } from './command.ts';

async function get(installation: Installation, name: string, output: string): Promise<void> {
  const set = await getSet(installation, name);
  if (isDataFormat(output)) return printData(set, output);
  const { metadata, spec, status } = set;
  const id = `${metadata.namespace}/${metadata.name}`;
  const near = await listApps({ ...installation, appNamespace: metadata.namespace });
  const rollout = rolloutOf(set);
  const apps = near
    .filter((app) => setOf(app) === id)
    .map((app) => {
      const { sync, health } = verdictOf(app);
      const { urgency, sentence } = headlineOf({ app, rollout, nowMs: Date.now() });
      return [app.metadata.name, sync, health, urgency === 'fine' ? '' : sentence];
    });
  const conditions = (status?.conditions ?? []).map((each) => [
    each.type,
    each.status,
    ago(each.lastTransitionTime),
    each.message,
  ]);
  print([
    ...table([
      ['Name:', id],
      ['Project:', spec.template.spec.project],
      ['Generators:', generatorsText(spec.generators)],
      ['Policy:', spec.syncPolicy?.applicationsSync ?? "the worker's"],
      ...(rollout ? [['Rollout:', `${rollout.phase}. ${rollout.message}`]] : []),
    ]),
    ...section(['CONDITION', 'STATUS', 'SINCE', 'MESSAGE'], conditions),
    ...section(['APPLICATION', 'STATUS', 'HEALTH', 'WHY'], apps),
  ]);
}

export function register(parent: Command): void {
  setCommand(parent, 'get', "Show a set's conditions and its apps")
    .argument('<set>', 'NAME or NAMESPACE/NAME')
    .addOption(outputOption('wide', 'json', 'yaml'))
    .action((name: string, options: OperatingOptions & { readonly output: string }) =>
      operate(options, (installation) => get(installation, name, options.output)),
    );
}
