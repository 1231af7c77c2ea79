import { Hourglass, Lock, LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatDuration, parseDuration } from '../../../formats/duration.ts';
import type { RolloutPage, StepView } from '../../api.ts';
import { ActionButton } from '../actions/button.tsx';
import { useNow } from '../parts/time.tsx';

interface Props {
  readonly subject: string;
  readonly rollout: RolloutPage;
  readonly step: StepView;
}

export function Gate({ subject, rollout, step }: Props): ReactNode {
  const { gate, phase, approvals = [], approvalsNeeded = 1 } = step;
  const common = { subject, allowed: rollout.mayAct };
  const isPast = phase === 'Complete';
  const isMine = approvals.some(({ by }) => by === rollout.user);
  const given = approvals.filter(({ ignored }) => ignored === undefined).length;
  const needs = approvalsNeeded > 1 ? `${given} of ${approvalsNeeded} approvals` : 'Needs approval';
  // The page's banner already has the Approve button of the current step.
  const isInHeading = rollout.phase === 'AwaitingApproval' && rollout.step === step.step;
  return (
    <div className={`hold ${gate === 'open' ? 'good' : phase === 'AwaitingApproval' ? 'ask' : 'idle'}`}>
      {gate === 'open' ? <LockOpen aria-hidden /> : <Lock aria-hidden />}{' '}
      {gate === 'open' ? 'Approved' : isPast ? 'Gate: nothing to approve' : needs}
      {!isPast && isMine && (
        <ActionButton {...common} request={{ action: 'withdraw', step: step.step }}>
          Withdraw…
        </ActionButton>
      )}
      {!isPast && !isMine && gate === 'closed' && !isInHeading && (
        <ActionButton {...common} request={{ action: 'approve', step: step.step }}>
          {phase === 'AwaitingApproval' ? `Approve step ${step.step}…` : 'Approve ahead…'}
        </ActionButton>
      )}
      {approvals.map(({ by, at, reason, ignored }) => (
        <small key={by}>
          By {by} at {new Date(at).toLocaleString()}
          {reason && `: ${reason}`}
          {ignored && ` (does not count: ${ignored})`}
        </small>
      ))}
    </div>
  );
}

export function Soak({ step }: Pick<Props, 'step'>): ReactNode {
  const nowMs = useNow();
  const wholeMs = parseDuration(step.soak ?? '') ?? 0;
  const leftMs = Math.min(Math.max(Date.parse(step.healthySince ?? '') + wholeMs - nowMs, 1000), wholeMs);
  const isHere = step.phase === 'Soaking';
  return (
    <div className={`hold ${isHere ? 'busy' : step.phase === 'Complete' ? 'good' : 'idle'}`}>
      <Hourglass aria-hidden />{' '}
      {isHere ? `Soaking: ${formatDuration(leftMs)} of ${step.soak} left` : `Soak ${step.soak}`}
      {isHere && <progress max={wholeMs} value={wholeMs - leftMs} />}
    </div>
  );
}
