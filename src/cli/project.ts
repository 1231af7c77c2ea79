import type { Command } from 'commander';
import { listApps } from '../operate/apps.ts';
import type { Installation } from '../operate/installation.ts';
import {
  describeProject,
  getProject,
  listProjects,
  PROJECT_HEADER,
  projectRow,
} from '../operate/projects.ts';
import { isDataFormat, note, print, printData, table } from '../operate/terminal/text.ts';
import { operate, operatingCommand, type OperatingOptions, outputOption } from './operating.ts';

interface Options extends OperatingOptions {
  readonly output: string;
}

async function list(installation: Installation, { output, namespace }: Options): Promise<void> {
  const projects = await listProjects(installation);
  if (isDataFormat(output)) return printData(projects, output);
  if (output === 'name') return print(projects.map(({ metadata }) => metadata.name));
  if (projects.length === 0) return note(`No AppProjects found in namespace ${namespace}.`);
  const apps = await listApps(installation).catch(() => undefined);
  print(table([PROJECT_HEADER, ...projects.map((project) => projectRow(project, apps))]));
}

async function get(installation: Installation, name: string, { output }: Options): Promise<void> {
  const project = await getProject(installation, name);
  if (isDataFormat(output)) return printData(project, output);
  print(await describeProject(installation, project));
}

export function register(program: Command): void {
  const project = program.command('project').alias('proj').description('Inspect AppProjects');
  operatingCommand(project, 'list', 'List AppProjects')
    .addOption(outputOption('wide', 'name', 'json', 'yaml'))
    .action((options: Options) => operate(options, (installation) => list(installation, options)));
  operatingCommand(project, 'get', 'Show what a project allows, with its sync windows')
    .argument('<project>')
    .addOption(outputOption('wide', 'json', 'yaml'))
    .action((name: string, options: Options) =>
      operate(options, (installation) => get(installation, name, options)),
    );
}
