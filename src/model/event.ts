import { z } from 'zod';

const ACTIONS = [
  // Events of an Application.
  'create',
  'generate',
  'start',
  'sync',
  'self-heal',
  'dry-run',
  'rollback',
  'break-glass',
  'terminate',
  'status',
  'health',
  'hold',
  'unhold',
  // Resources that are removed, kept or awaiting confirmation.
  'prune',
  'delete',
  'keep',
  'confirm',
  // Events of an ApplicationSet.
  'rollout',
  'approve',
  'pause',
  'resume',
  'abort',
  'undo',
  // A notification that could not be delivered.
  'notify',
] as const;

/** An event as a step reports it, before it gets an ID and a time. It never holds a manifest or a secret. */
const eventDraftSchema = z.object({
  action: z.enum(ACTIONS),
  /** A phase, a status or one word: `Succeeded`, `Degraded`, `AwaitingApproval`, `Waiting`. */
  outcome: z.string(),
  reason: z.string().optional(),
  /** The Kubernetes user that the request names, or `unknown`. Absent when the controller acted by itself. */
  actor: z.string().optional(),
  /** The ApplicationSet that created, updated or deleted the app. */
  set: z.string().optional(),
  revision: z.string().optional(),
  /** The affected resources, formatted by `describeKey`. */
  resources: z.array(z.string()).readonly().optional(),
});

export type EventDraft = z.infer<typeof eventDraftSchema>;
export type Action = EventDraft['action'];

const text = z.string().optional();
const revisions = { revision: text, revisions: z.array(z.string()).optional() };
const operationSchema = z.object({
  phase: z.string(),
  message: text,
  startedAt: z.string(),
  finishedAt: text,
  initiatedBy: z.object({ username: text, automated: z.boolean().optional() }).optional(),
  dryRun: z.boolean().optional(),
  ...revisions,
});

/**
 * A snapshot, taken at one write, of the fields that notification triggers read most. Triggers are evaluated
 * on the snapshot, so a late evaluation gives the same result.
 */
const momentSchema = z.object({
  sync: z.object({ status: z.string(), ...revisions }).optional(),
  health: z.object({ status: text, lastTransitionTime: text }).optional(),
  operation: operationSchema.optional(),
  /** The previous operation, if this write replaced it before a comparison had followed its end. */
  replaced: operationSchema.optional(),
  inputs: text,
  uncompared: z.boolean().optional(),
});

export const recordedEventSchema = eventDraftSchema.extend({
  id: z.string(),
  /** Has millisecond precision, and is always later than the time of the object's previous event. */
  time: z.string(),
  /** The previous value of a status that changed to `outcome`. */
  from: text,
  /** Set on the last event of each write to an Application. */
  moment: momentSchema.optional(),
});

export type RecordedEvent = z.infer<typeof recordedEventSchema>;
export type Moment = z.infer<typeof momentSchema>;
export type OperationMoment = z.infer<typeof operationSchema>;

/** A line of the audit trail. A field that does not apply is empty. */
export interface AuditEntry {
  readonly time: string;
  readonly action: Action;
  readonly actor: string;
  /** True if the actor's name comes only from the request, and the API server has not verified it. */
  readonly claimed: boolean;
  /** `app` and `applicationSet` have the form `NAMESPACE/NAME`. */
  readonly app: string;
  readonly applicationSet: string;
  readonly revision: string;
  readonly outcome: string;
  readonly reason: string;
  readonly resources: readonly string[];
  readonly id: string;
  /** The labels of the app or the set at the time of the event. */
  readonly labels: Readonly<Record<string, string>>;
}
