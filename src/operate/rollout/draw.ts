import { releaseName } from '../../engine/rollout/rules/release.ts';
import type { RolloutView, StepView } from '../../engine/rollout/rules/view.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import { printable } from '../../messages/printable.ts';
import { someOf } from '../../state/conditions.ts';
import { table } from '../terminal/text.ts';

function gateOf({ gate, phase, approvals = [], approvalsNeeded = 1 }: StepView): string | undefined {
  if (gate !== 'closed') return gate && 'approved';
  if (phase === 'Complete') return 'nothing to approve';
  const given = approvals.filter(({ ignored }) => ignored === undefined).length;
  return approvalsNeeded > 1 ? `${given} of ${approvalsNeeded} approvals` : 'needs approval';
}

function drawStep(view: StepView): string[] {
  const { step, selects, maxUpdate, phase, has, next, soak, approvals = [], applications } = view;
  const sign = phase === 'Complete' ? '✔' : phase === 'Pending' ? '○' : '▶';
  const healthy = applications.filter(({ status }) => status === 'Healthy').length;
  const facts = [
    `${healthy}/${applications.length} Healthy`,
    maxUpdate === undefined ? '' : `maxUpdate ${maxUpdate}`,
    gateOf(view),
    soak && `soak ${soak}`,
  ];
  const releases = [has && `has ${releaseName(has)}`, next && `next is ${releaseName(next)}`];
  const rows = applications.map(({ application, status, targetRevisions = [], message }, index) => [
    `  ${index === applications.length - 1 ? '└─' : '├─'} ${application}`,
    status,
    shortRevisions(targetRevisions),
    status === 'Healthy' ? '' : message,
  ]);
  const told = approvals.map(
    ({ by, at, reason, ignored }) =>
      `  │  approved by ${by} at ${at}${reason ? `: ${reason}` : ''}${ignored ? ` (does not count: ${ignored})` : ''}`,
  );
  const heading = `${sign} Step ${step}  ${selects}  [${facts.filter(Boolean).join(', ')}]  ${releases.filter(Boolean).join(', ')}`;
  return [...[heading.trimEnd(), ...told].map((line) => printable(line)), ...table(rows)];
}

export function drawCommits(heading: string, changes: RolloutView['changes']): string[] {
  if (!changes?.count) return [];
  const more = changes.count - changes.commits.length;
  const rows = changes.commits.map(({ commit, author, subject }) => [
    `  ${shortRevisions([commit])}`,
    author,
    subject,
  ]);
  return [heading, ...table(rows), ...(more > 0 ? [`  and ${more} earlier ones`] : [])];
}

export function drawRollout(view: RolloutView): string[] {
  const commits = view.toRevert
    ? drawCommits('Commits to revert:', view.toRevert)
    : drawCommits(
        `Commits of release ${view.release}:`,
        view.phase === 'Complete' ? undefined : view.changes,
      );
  return [
    printable(`${view.name}: ${view.phase}. ${view.message}`),
    ...view.problems.map((problem) => printable(`! ${problem}`)),
    '',
    ...view.steps.flatMap(drawStep),
    ...(commits.length > 0 ? ['', ...commits] : []),
    ...(view.unselected.length > 0
      ? ['', printable(`Selected by no step, and never synced: ${someOf(view.unselected, 10)}`)]
      : []),
  ];
}
