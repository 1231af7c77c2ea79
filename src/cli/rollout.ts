import { type Command, InvalidArgumentError, Option } from 'commander';
import * as approvals from '../engine/rollout/rules/approval-requests.ts';
import * as requests from '../engine/rollout/rules/requests.ts';
import { printable } from '../messages/printable.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import { drawCommits } from '../operate/rollout/draw.ts';
import { type Installation, signerOf } from '../operate/installation.ts';
import { askRollout, getRollingSet } from '../operate/rollout/rollouts.ts';
import { print } from '../operate/terminal/text.ts';
import {
  operate,
  operatingCommand,
  type OperatingOptions,
  outputOption,
  timeoutOption,
} from './operating.ts';
import type { ApproveFlags } from './rollout/approve.ts';
import { status, type StatusOptions } from './rollout/status.ts';
import { reasonText } from './values.ts';

interface Options extends OperatingOptions, StatusOptions, Pick<ApproveFlags, 'dryRun' | 'diff' | 'yes'> {
  readonly step?: number;
  readonly reason?: string;
  readonly withdraw?: boolean;
}

type Request = (set: ApplicationSet, asked: requests.Asked) => requests.RolloutRequest;

function stepNumber(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('Steps count from 1.');
  return Number(text);
}

async function askedBy(
  installation: Installation,
  name: string,
  { step, reason, revision }: Options,
): Promise<requests.Asked> {
  const asked = { person: await signerOf(installation), step, reason };
  if (revision === undefined) return asked;
  const { runOfRevision } = await import('../operate/rollout/releases.ts');
  return {
    ...asked,
    run: await runOfRevision(installation, await getRollingSet(installation, name), revision),
  };
}

async function send(
  installation: Installation,
  name: string,
  request: Request,
  asked: requests.Asked,
): Promise<void> {
  print([printable(`${name}: ${await askRollout(installation, name, (set) => request(set, asked))}`)]);
}

async function approve(installation: Installation, name: string, options: Options): Promise<void> {
  const asked = await askedBy(installation, name, options);
  if (options.withdraw) return send(installation, name, approvals.withdraw, asked);
  const { agreeToRelease } = await import('./rollout/approve.ts');
  const agreed = await agreeToRelease(installation, await getRollingSet(installation, name), asked, {
    ...options,
    revision: undefined,
  });
  if (!options.dryRun) await send(installation, name, approvals.approve, agreed);
}

async function undo(installation: Installation, name: string, options: Options): Promise<void> {
  let commits: string[] = [];
  const request: Request = (set, asked) => {
    commits = drawCommits('Commits to revert, the newest first:', requests.undoSubject(set).toRevert);
    return requests.undo(set, asked);
  };
  await send(installation, name, request, await askedBy(installation, name, options));
  print(
    commits.length > 0 ? commits : ["No commits to revert were found: the change may be in the set's spec."],
  );
}

export function register(program: Command): void {
  const rollout = program
    .command('rollout')
    .description("Follow and control an ApplicationSet's RollingSync");
  const command = (
    name: string,
    description: string,
    run: (installation: Installation, name: string, options: Options) => Promise<void>,
  ): Command =>
    operatingCommand(rollout, name, description)
      .argument('<set>', 'NAME or NAMESPACE/NAME')
      .action((set: string, options: Options) =>
        operate(options, (installation) => run(installation, set, options)),
      );
  const addRequestCommand = (name: string, description: string, request: Request): Command =>
    command(name, description, async (installation, set, options) =>
      send(installation, set, request, await askedBy(installation, set, options)),
    ).addOption(reason());
  const reason = (): Option =>
    new Option('--reason <text>', 'the reason, recorded with your name').argParser(reasonText);
  const ofRelease = 'choose the release by any of its commits; fails if that release is not in progress';

  command('status', 'Show the steps, their releases and their apps', status)
    .option('-w, --watch', 'follow until the rollout is complete (exit code 0) or aborted (1)')
    .option(
      '--revision <commit>',
      'with --watch: until this commit or a later one is live (0), or has failed (1)',
    )
    .addOption(timeoutOption())
    .addOption(outputOption('text', 'json'));
  addRequestCommand('pause', 'Start no more syncs, of this or any later release', requests.pause);
  addRequestCommand('resume', 'Continue after a pause or an abort', requests.resume);
  command('approve', 'Show the release that waits at a gate, and approve it', approve)
    .option('--step <number>', "approve this step's gate, even before the release reaches it", stepNumber)
    .option('--revision <commit>', ofRelease)
    .addOption(reason())
    .option('--dry-run', 'only show the commits and the diff')
    .option('--no-diff', 'do not render the diff')
    .option('-y, --yes', 'do not ask for confirmation')
    .addOption(new Option('--withdraw', 'take your approval back').conflicts('dryRun'))
    .option('--destination-context <name>', "your kubeconfig's context for the apps' cluster, for the diff");
  addRequestCommand('abort', 'Start no more syncs of a release', requests.abort).option(
    '--revision <commit>',
    ofRelease,
  );
  command(
    'undo',
    "Take every step back to the last complete release, until the apps' inputs change",
    undo,
  ).addOption(reason());
}
