import { timestamp } from '../../../formats/duration.ts';
import { APPROVAL_PREFIX, type ApplicationSet } from '../../../model/applicationset.ts';
import { parseSigned, type Signed } from '../../../model/signed.ts';
import type { Controls } from './controls.ts';
import { mark } from './release.ts';
import type { Approval, Release } from './state.ts';

/** An approval as the approver wrote it in an annotation of the set. */
export interface GivenApproval extends Signed {
  readonly key: string;
  readonly step: number;
  readonly run: string;
}

export type Person = Pick<Signed, 'by' | 'groups'>;

/** One annotation per approver, so that the admission policy can let people add and withdraw only their own. */
export function approvalKey(step: number, run: string, by: string): string {
  return `${APPROVAL_PREFIX}${step}.${run}.${mark(by)}`;
}

export function givenApprovals({ metadata }: Pick<ApplicationSet, 'metadata'>): GivenApproval[] {
  return Object.entries(metadata.annotations ?? {})
    .filter(([key]) => key.startsWith(APPROVAL_PREFIX))
    .map(([key, text]) => {
      const [step, run = ''] = key.slice(APPROVAL_PREFIX.length).split('.');
      return { ...parseSigned(text), key, step: Number(step), run };
    });
}

/** The person's groups that `tiphys.io/approvers` lists. */
export function approvingGroups({ approvers = [] }: Controls, groups: readonly string[]): string[] {
  return groups.filter((group) => approvers.includes(group) || approvers.includes(`group:${group}`));
}

/**
 * Normalises a name, because Git and Kubernetes name people differently: `oidc:ana`, `ana@example.com` and
 * `123+ana@users.noreply…` all yield `ana`.
 */
function spellingsOf(name: string): string[] {
  const whole = name.toLowerCase().replace(/^.*[:#]/, '');
  return [whole, whole.replace(/@.*/, '').replace(/^\d+\+/, '')].filter(Boolean);
}

/** Why a person's approval of a release would not count; undefined if it does. */
export function objectionTo(
  controls: Controls,
  release: Release,
  { by, groups }: Person,
): string | undefined {
  const { approvers } = controls;
  if (approvers === undefined) return undefined;
  if (
    !approvers.includes(by) &&
    !approvers.includes(`user:${by}`) &&
    approvingGroups(controls, groups).length === 0
  )
    return `${by} is not among the approvers (${approvers.join(', ')})`;
  if (release.changes === undefined) return 'the authors of the change are not known yet';
  const authors = new Set(release.changes.authors.flatMap(spellingsOf));
  return spellingsOf(by).some((name) => authors.has(name)) ? `${by} is an author of the change` : undefined;
}

/**
 * A release's approvals according to the annotations. Approvals of steps that it has already passed are kept as
 * history, even if their annotations are gone.
 */
export function tally(
  release: Release,
  given: readonly GivenApproval[],
  controls: Controls,
  nowMs: number,
): Approval[] {
  const open = given
    .filter(({ key, step, run, by }) => run === release.run && key === approvalKey(step, run, by))
    .filter(({ step }) => step > release.passed && controls.gates.has(step))
    .map((approval): Approval => {
      const { step, by, reason } = approval;
      const at = release.approvals.find((known) => known.step === step && known.by === by)?.at;
      const ignored = objectionTo(controls, release, approval);
      return { step, by, at: at ?? timestamp(nowMs), reason: reason || undefined, ignored };
    });
  return [...release.approvals.filter(({ step }) => step <= release.passed), ...open];
}

export function countedFor({ approvals }: Release, step: number): Approval[] {
  return approvals.filter((approval) => approval.step === step && approval.ignored === undefined);
}
