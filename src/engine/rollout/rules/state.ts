import { z } from 'zod';
import type { ApplicationSet, SetCondition } from '../../../model/applicationset.ts';
import { NOTE_PREFIX } from '../../../model/names.ts';
import { parseStoredJson } from '../../../model/schema.ts';

const PROGRESSING = 'RolloutProgressing';
export const ROLLOUT_STATE = 'RolloutState';
export const ROLLOUT_CONDITIONS: readonly string[] = [PROGRESSING, ROLLOUT_STATE];
/** The state is stored in an annotation, because Argo CD's CRD would prune an unknown status field. */
export const ROLLOUT_NOTE = `${NOTE_PREFIX}rollout`;

const phaseSchema = z.enum([
  'Progressing',
  'Soaking',
  'AwaitingApproval',
  'Paused',
  'Held',
  'Failed',
  'Aborted',
  'Undone',
  'Complete',
]);
const texts = z.array(z.string());
const flag = z.boolean().optional();

const approvalSchema = z.object({
  step: z.int(),
  by: z.string(),
  /** When a worker first saw the approval. The worker sets this, so the approver cannot forge it. */
  at: z.string(),
  reason: z.string().optional(),
  /** Why the approval does not count, if it does not. */
  ignored: z.string().optional(),
});

const changesSchema = z.object({
  /** The run of the release after which the commits are counted; empty if no release was complete. */
  since: z.string(),
  /** The newest few commits. `count` is the total. */
  commits: z.array(z.object({ commit: z.string(), author: z.string(), subject: z.string() })),
  count: z.int(),
  /** The names and email addresses of the authors of all the commits. */
  authors: texts,
});

const releaseSchema = z.object({
  /** A sequence number within the set, for display. */
  number: z.int(),
  /** The digest of every app's step, spec and inputs. */
  id: z.string(),
  /**
   * Unique to each occurrence of a release, even if the same content was released before. Each app is synced
   * once per run, and an approval applies to one run.
   */
  run: z.string(),
  /**
   * Shared by consecutive releases that only add or remove apps. An abort or an undo lasts as long as this is
   * unchanged.
   */
  change: z.string(),
  /** The suffix of the name of the Secret that holds the release's pins. */
  stored: z.string(),
  at: z.string(),
  /** `revisions` are those that the release's syncs use. `latest` are the newest revisions with the same inputs. */
  revisions: texts,
  latest: texts,
  /** The commit that each Git generator read. */
  generatorCommits: texts,
  /** A second read of the repositories has found the same release. */
  confirmed: flag,
  /** How many steps the release has passed. */
  passed: z.int(),
  incompleteStep: z.int().optional(),
  completedAt: z.string().optional(),
  /** Why no further step may take the release. */
  dropped: z.enum(['failed', 'undone']).optional(),
  /** Set if this release is an undo: it restores an earlier release in place of this change. */
  undoes: z.object({ change: z.string(), by: z.string(), reason: z.string() }).optional(),
  changes: changesSchema.optional(),
  approvals: z.array(approvalSchema),
});

const stepSchema = z.object({
  /** The run of the release that the step is deploying or waiting to deploy. */
  run: z.string().optional(),
  /** The last release that passed the step. */
  has: releaseSchema.pick({ number: true, run: true, revisions: true }).optional(),
  /** Absent if the release has passed this step, or has not passed an earlier one. */
  phase: phaseSchema.optional(),
  /** No gate, soak, pause or earlier step holds the step's release back. */
  cleared: flag,
  /** A failure that should end a CI pipeline's wait for the step's release. */
  failure: z.string().optional(),
  healthySince: z.string().optional(),
});

const stateSchema = z.object({
  version: z.literal(3),
  /** The `generationMark` of the apps that this state describes. */
  generated: z.string(),
  phase: phaseSchema,
  /** The step that `phase` describes. */
  step: z.int().optional(),
  message: z.string(),
  /** Oldest first. */
  releases: z.array(releaseSchema),
  steps: z.array(stepSchema),
  /** The `nameDigest` of each retired app that may now be deleted. */
  deletable: texts,
});

export type RolloutPhase = z.infer<typeof phaseSchema>;
export type RolloutState = z.infer<typeof stateSchema>;
export type Release = z.infer<typeof releaseSchema>;
export type StepState = z.infer<typeof stepSchema>;
export type Approval = z.infer<typeof approvalSchema>;
export type Changes = z.infer<typeof changesSchema>;

/** The stored state. Undefined if it is missing or invalid; the newest release then starts from step 1. */
export function stateOf({ metadata }: Pick<ApplicationSet, 'metadata'>): RolloutState | undefined {
  return parseStoredJson(stateSchema, metadata.annotations?.[ROLLOUT_NOTE]);
}

export function stateText(state: RolloutState): string {
  return JSON.stringify(stateSchema.parse(state));
}

export function stateConditions({ phase, step, message }: RolloutState): SetCondition[] {
  const isOver = phase === 'Complete' || phase === 'Undone';
  const status = isOver ? 'False' : 'True';
  const argo = isOver
    ? { reason: 'ApplicationSetRolloutComplete', message: 'ApplicationSet Rollout has completed' }
    : { reason: 'ApplicationSetModified', message: `ApplicationSet is performing rollout of step ${step}` };
  return [
    { type: PROGRESSING, status, ...argo },
    { type: ROLLOUT_STATE, status, reason: phase, message },
  ];
}
