import type { Need } from '../../messages/needs.ts';
import { oneLine } from '../../messages/printable.ts';
import type { Problem } from '../problem.ts';
import type { Workspace } from '../workspace.ts';

/** The apps that could not be checked for one reason, and how to make them checkable. */
export interface Gap {
  readonly lack: string;
  readonly remedy: string;
  readonly names: readonly string[];
}

const MOST_HINTS = 3;

function adviceFor(
  need: Need,
  { flags, files }: Workspace,
  networkFlag: string,
): [lack: string, remedy: string] {
  const settings = files.scan.settingsFiles.slice(0, MOST_HINTS).map(({ shown }) => shown);
  const toConnect = [flags.offline === true && 'without --offline', networkFlag && `with ${networkFlag}`];
  const advice: Record<Need, [string, string]> = {
    network: [
      'the network',
      `run ${toConnect.filter(Boolean).join(' and ') || 'where their servers can be reached'}, or map a repository with --repo URL=DIR`,
    ],
    credentials: ['credentials', 'pass their Secrets with --config, or log in with Git'],
    plugin: [
      'a plugin',
      `pass it with --plugin-dir, or in kustomize.buildOptions${flags.offline === true ? ', and add --run-plugins' : ''}`,
    ],
    program: ['a program', 'put Helm, Kustomize or Jsonnet on PATH'],
    settings: [
      "Argo CD's settings",
      `pass --config ${settings.join(' or ') || "with argocd-cm or the values of Argo CD's chart"}`,
    ],
    values: ["a chart's values", 'add the Application that deploys the chart to the paths'],
    cluster: [
      'objects or services of the cluster',
      'pass its cluster Secrets and AppProjects with --config; a plugin generator needs its service',
    ],
    checkout: [
      'files that are missing or locked in this checkout',
      'check out its submodules, or unlock git-crypt',
    ],
    history: ["the repository's branches and tags", 'fetch them: this clone is shallow or has one branch'],
  };
  return advice[need];
}

/** `networkFlag` is the flag, if any, that the command needs before it fetches remote sources. */
export function gapsIn(problems: readonly Problem[], workspace: Workspace, networkFlag = ''): Gap[] {
  const names = new Map<Need, Set<string>>();
  for (const { need, name, where } of problems)
    if (need !== undefined) names.set(need, (names.get(need) ?? new Set<string>()).add(name ?? where));
  return [...names].map(([need, all]) => {
    const [lack, remedy] = adviceFor(need, workspace, networkFlag);
    return { lack, remedy, names: [...all].toSorted() };
  });
}

export function describeGap({ lack, remedy, names }: Gap, list = names.join(', ')): string {
  return `${names.length} ${names.length === 1 ? 'needs' : 'need'} ${lack} (${remedy}): ${list}`;
}

export function formatGaps(gaps: readonly Gap[]): string {
  return gaps.length === 0
    ? ''
    : `Could not be checked here:\n${gaps.map((gap) => `  ${oneLine(describeGap(gap))}\n`).join('')}`;
}
