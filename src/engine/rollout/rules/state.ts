import { z } from 'zod';
import type { ApplicationSet, SetCondition } from '../../../model/applicationset.ts';
import { rolloutOfFormat1 } from '../../migration/rules/rollout.ts';

const PROGRESSING = 'RolloutProgressing';
export const ROLLOUT_STATE = 'RolloutState';
export const ROLLOUT_RECORD = 'RolloutRecord';
export const ROLLOUT_CONDITIONS: readonly string[] = [PROGRESSING, ROLLOUT_STATE, ROLLOUT_RECORD];

const PHASES = [
  'Progressing',
  'Soaking',
  'AwaitingApproval',
  'Paused',
  'Held',
  'Failed',
  'Aborted',
  'Complete',
] as const;
export type RolloutPhase = (typeof PHASES)[number];

export interface RolloutIdentity {
  /** The digest of every app's step, spec and revisions. An approval is good for one target. */
  readonly target: string;
  /** The digest of the revisions and the set's spec alone. An abort lasts for one release, whatever clusters come and go. */
  readonly release: string;
  /** New each time the target changes, even back to an earlier one. A run syncs an app once. */
  readonly run: string;
}

export interface RolloutState extends RolloutIdentity {
  readonly phase: RolloutPhase;
  /** The step that is under way or waits; absent when the rollout is complete. */
  readonly step?: number;
  readonly message: string;
}

export type StoredRollout = Omit<RolloutState, 'phase'>;

const recordSchema = z.object({
  step: z.number().optional(),
  target: z.string(),
  release: z.string(),
  run: z.string(),
});

/**
 * The state is in conditions: Argo CD's CRD would drop a field of our own, and an annotation could not change in
 * one write with `applicationStatus`. `RolloutState` is for people, and `RolloutRecord` holds the rest as JSON.
 */
export function stateConditions({
  phase,
  step,
  message,
  target,
  release,
  run,
}: RolloutState): SetCondition[] {
  const status = phase === 'Complete' ? 'False' : 'True';
  const argo =
    phase === 'Complete'
      ? { reason: 'ApplicationSetRolloutComplete', message: 'ApplicationSet Rollout has completed' }
      : { reason: 'ApplicationSetModified', message: `ApplicationSet is performing rollout of step ${step}` };
  return [
    { type: PROGRESSING, status, ...argo },
    { type: ROLLOUT_STATE, status, reason: phase, message },
    {
      type: ROLLOUT_RECORD,
      status,
      reason: 'Recorded',
      message: JSON.stringify({ step, target, release, run }),
    },
  ];
}

function readRecord(text: string, message: string): StoredRollout | undefined {
  try {
    return { ...recordSchema.parse(JSON.parse(text)), message };
  } catch {
    return undefined;
  }
}

/** Undefined if there is none that can be read; a new run then starts from step 1. */
export function stateOf(set: Pick<ApplicationSet, 'status'>): RolloutState | undefined {
  const [state, record] = [ROLLOUT_STATE, ROLLOUT_RECORD].map((wanted) =>
    set.status?.conditions?.find(({ type }) => type === wanted),
  );
  const phase = PHASES.find((known) => known === state?.reason);
  if (state === undefined || phase === undefined) return undefined;
  const stored = record ? readRecord(record.message, state.message) : rolloutOfFormat1(state.message);
  return stored && { phase, ...stored };
}
