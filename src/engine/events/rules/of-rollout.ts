import type { Approval, Release, RolloutState } from '../../rollout/rules/state.ts';
import type { Derived } from './outbox.ts';

const revisionOf = (release: Release | undefined): string | undefined =>
  release?.revisions.slice(0, 3).join(', ');

/** The undo, approvals and withdrawn approvals that are new in this version of a release. */
function decisionsAbout(old: Release | undefined, release: Release): Derived[] {
  const revision = revisionOf(release);
  const among = (list: readonly Approval[] | undefined, { step, by }: Approval): Approval | undefined =>
    list?.find((other) => other.step === step && other.by === by);
  const eventOf = ({ step, by, reason, ignored }: Approval, outcome: string): Derived => ({
    action: 'approve',
    outcome,
    actor: by,
    revision,
    reason: [`step ${step}`, reason, ignored].filter(Boolean).join(': '),
  });
  const given = release.approvals.filter((approval) => {
    const known = among(old?.approvals, approval);
    return known === undefined || known.ignored !== approval.ignored;
  });
  const withdrawn = (old?.approvals ?? []).filter((approval) => !among(release.approvals, approval));
  const undo = old === undefined ? release.undoes : undefined;
  return [
    ...(undo
      ? [{ action: 'undo', outcome: 'Started', actor: undo.by, reason: undo.reason, revision } as const]
      : []),
    ...given.map((approval) => eventOf(approval, approval.ignored ? 'Ignored' : 'Approved')),
    ...(release.dropped ? [] : withdrawn.map((approval) => eventOf(approval, 'Withdrawn'))),
  ];
}

/** Approvals and undos, each step that enters a phase, and each release that has passed the last step. */
export function rolloutEvents(before: RolloutState | undefined, state: RolloutState): Derived[] {
  const find = (within: RolloutState | undefined, run: string | undefined): Release | undefined =>
    within?.releases.find((release) => release.run === run);
  const steps = state.steps.flatMap(({ run, phase, failure }, index): Derived[] => {
    const old = before?.steps[index];
    if (phase === undefined || (phase === old?.phase && run === old.run)) return [];
    const reason =
      state.step === index + 1 && state.phase === phase ? state.message : (failure ?? `Step ${index + 1}`);
    return [{ action: 'rollout', outcome: phase, reason, revision: revisionOf(find(state, run)) }];
  });
  // A release that is already complete in the set's first state was never rolled out.
  const completed = state.releases.filter(
    ({ run, completedAt }) => before && completedAt && !find(before, run)?.completedAt,
  );
  return [
    ...state.releases.flatMap((release) => decisionsAbout(find(before, release.run), release)),
    ...steps,
    ...completed.map((release): Derived => ({
      action: 'rollout',
      outcome: release.undoes ? 'Undone' : 'Complete',
      reason: state.phase === 'Complete' || state.phase === 'Undone' ? state.message : undefined,
      revision: revisionOf(release),
    })),
  ];
}
