import { InputError } from '../../../messages/errors.ts';
import { shortRevisions } from '../../../messages/phrases.ts';
import { SetAnnotation, type ApplicationSet } from '../../../model/applicationset.ts';
import { signedText } from '../../../model/signed.ts';
import { someOf } from '../../../state/conditions.ts';
import { approvalKey, approvingGroups, givenApprovals, objectionTo, tally } from './approvals.ts';
import { controlsOf } from './controls.ts';
import { releaseName } from './release.ts';
import { type Asked, requestedRelease, type RolloutRequest, stateInProgress } from './requests.ts';
import { type Release, type RolloutState, stateOf } from './state.ts';
import { releaseAt } from './view.ts';

/** Works out which step and release an approval applies to. Throws if there is nothing to approve. */
export function approvalSubject(
  set: ApplicationSet,
  asked: Pick<Asked, 'run' | 'step'>,
): { readonly step: number; readonly release: Release } {
  const state = stateInProgress(set, 'approve');
  const { gates } = controlsOf(set);
  const isAtGate = ({ run, phase }: RolloutState['steps'][number], index: number): boolean =>
    gates.has(index + 1) && phase !== undefined && run === (asked.run ?? run);
  const waiting =
    state.steps.findLastIndex((it, index) => isAtGate(it, index) && it.phase === 'AwaitingApproval') + 1;
  const ofRun = state.releases.find(({ run }) => run === asked.run);
  const step = asked.step ?? (waiting || (ofRun ? ofRun.passed + 1 : (state.step ?? 0)));
  if (!gates.has(step)) {
    const hint =
      gates.size > 0
        ? `to approve a gate in advance, pass --step with one of: ${[...gates].join(', ')}`
        : `${SetAnnotation.approveSteps} lists no steps`;
    throw new InputError(`step ${step} of ${set.metadata.name} has no gate (${hint})`);
  }
  // In a queue, if no release waits at the gate, the approval applies to the next release to reach it.
  const isComing = ({ passed, dropped }: Release): boolean => passed < step && !dropped;
  const there = releaseAt(state, step);
  const next = there && isComing(there) ? there : state.releases.find(isComing);
  const release = requestedRelease(set, state, { step, run: asked.run ?? next?.run });
  if (release.passed >= step) throw new InputError(`${releaseName(release)} has passed step ${step} already`);
  return { step, release };
}

export function approve(set: ApplicationSet, asked: Asked): RolloutRequest {
  const { step, release } = approvalSubject(set, asked);
  const controls = controlsOf(set);
  const { by, groups } = asked.person;
  const objection = objectionTo(controls, release, asked.person);
  if (objection !== undefined) throw new InputError(`this approval would not count: ${objection}`);
  const others = tally(release, givenApprovals(set), controls, 0).filter(
    (it) => it.step === step && it.by !== by && !it.ignored,
  );
  const missing = controls.approvalsNeeded - others.length - 1;
  const shown = someOf(release.revisions.map((revision) => shortRevisions([revision])));
  const text = signedText({
    by,
    groups: approvingGroups(controls, groups),
    subject: shown,
    reason: asked.reason ?? '',
  });
  return {
    annotations: { [approvalKey(step, release.run, by)]: text },
    message:
      missing > 0
        ? `step ${step} has ${others.length + 1} of ${controls.approvalsNeeded} approvals for ${shown}`
        : `step ${step} is approved for ${shown}`,
  };
}

/** Withdraws the person's own unused approvals: those for the given step or release, or else all. */
export function withdraw(set: ApplicationSet, { person, step, run }: Asked): RolloutRequest {
  const own = givenApprovals(set).filter(
    (it) =>
      it.by === person.by &&
      it.step === (step ?? it.step) &&
      it.run === (run ?? it.run) &&
      stateOf(set)?.releases.some((release) => release.run === it.run && release.passed < it.step),
  );
  if (own.length === 0) throw new InputError(`${person.by} has no unused approval in ${set.metadata.name}`);
  return {
    annotations: Object.fromEntries(own.map(({ key }) => [key, null])),
    message: `the approval of step ${own.map((it) => it.step).join(', ')} is withdrawn; syncs that have started will finish`,
  };
}
