import { type Command, InvalidArgumentError, Option } from 'commander';
import { forLackOf } from '../messages/needs.ts';
import { didYouMean } from '../messages/nearest.ts';
import { describeProblem, type Problem } from '../offline/problem.ts';
import { createMachine, type Machine, type OfflineFlags } from '../offline/workspace.ts';
import { createProgramFinder } from '../programs/find.ts';
import { cacheDirectory } from '../programs/locations.ts';
import type { FindProgram } from '../programs/names.ts';
import { setting } from './options.ts';

export const FILES_GROUP = 'Rendering from files:';
const TOOLS = ['helm', 'kustomize', 'jsonnet'];

function tool(word: string): string {
  if (TOOLS.includes(word)) return word;
  throw new InvalidArgumentError(`Choose from ${TOOLS.join(', ')}${didYouMean(word, TOOLS)}.`);
}

/** The first choice is the default. */
export function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices).default(choices[0]);
}

export function positiveNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

function versionNumber(text: string): string {
  if (/^v?\d+\.\d+(?:\.\d+)?$/.test(text)) return text.replace('v', '');
  throw new InvalidArgumentError('It must be a version such as 3.5.');
}

export function repeatable(option: Option, parse = (text: string): string[] => [text]): Option {
  return option.argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), ...parse(text)]);
}

/** Adds the options shared by all commands that render from files. */
export function addOfflineOptions(command: Command): Command {
  const commaList = (text: string): string[] => text.split(',');
  const options = [
    repeatable(setting('--repo <url=dir>', 'read a repository from a folder (repeatable)')),
    setting('--ignore-revisions', 'read working trees even for apps on a tag, a commit or another branch'),
    setting('--offline', 'use no network, and run no plugin'),
    setting('--run-plugins', 'run plugins even with --offline'),
    repeatable(
      setting(
        '--config <path>',
        "argocd-cm or the values of Argo CD's chart, and Secrets, AppProjects or CRDs (repeatable)",
      ),
    ),
    setting('-n, --namespace <name>', "the controller's namespace (default: that of argocd-cm, or argocd)"),
    setting('--argocd-version <version>', 'render as this Argo CD does: with Helm 4 from 3.5 on').argParser(
      versionNumber,
    ),
    setting('--kube-version <version>', 'the Kubernetes version that charts see'),
    repeatable(setting('--api-versions <list>', 'the API versions that charts see (repeatable)'), commaList),
    setting('--plugin-dir <dir>', 'a folder of ConfigManagementPlugin files'),
    setting('--tracking-method <method>', 'how resources are tracked').choices([
      'annotation',
      'annotation+label',
      'label',
    ]),
    setting('--app-label-key <key>', 'the label that tracks resources'),
    setting('--installation-id <id>', 'as installationID in argocd-cm'),
    setting('--kustomize-build-options <options>', 'as kustomize.buildOptions in argocd-cm'),
    setting('--helm-values-file-schemes <list>', 'as helm.valuesFileSchemes in argocd-cm'),
    repeatable(setting('--disable-tool <tool>', `${TOOLS.join(', ')} (repeatable)`), (text) =>
      commaList(text).map(tool),
    ),
    setting('--new-git-file-globbing', 'in the file patterns of a Git generator, * does not match /'),
    setting('--parallel <count>', 'how many apps to render at once (default: cores + 1)').argParser(
      positiveNumber,
    ),
  ];
  for (const option of options) command.addOption(option.helpGroup(FILES_GROUP));
  return command;
}

export function addSelectionOptions(command: Command): Command {
  return command
    .option('-r, --recursive', 'also follow apps of apps whose files lie outside the paths')
    .addOption(repeatable(new Option('--app <name>', 'only apps of this name or glob (repeatable)')))
    .option('-l, --selector <selector>', 'only apps with these labels');
}

export function startOffline(flags: OfflineFlags): Machine {
  // Exit on a signal instead of being killed by it, so that the exit handlers remove temporary folders.
  process.once('SIGINT', () => process.exit(130)).once('SIGTERM', () => process.exit(143));
  const onProgress = (message: string): void => void process.stderr.write(`${message}\n`);
  const find = createProgramFinder({ install: flags.offline !== true, onProgress });
  const findProgram: FindProgram = (name) =>
    find(name).catch((error: unknown) => Promise.reject(forLackOf('program', error)));
  return createMachine(flags, findProgram, cacheDirectory());
}

export function reportProblems(problems: readonly Problem[]): void {
  const lines = new Set(problems.map((problem) => `${problem.severity}: ${describeProblem(problem)}\n`));
  if (lines.size > 0) process.stderr.write([...lines].join(''));
}
