import { z } from 'zod';
import { recordedEventSchema } from '../model/event.ts';

const optionalText = z.string().optional();

/** Sources at resolved revisions. */
const targetSchema = z.object({
  /** The digest of the sources and the destination namespace. */
  spec: z.string(),
  revisions: z.array(z.string()).readonly(),
  /** The digest of the app's inputs at these revisions. Absent until a refresh has computed it. */
  inputs: optionalText,
});

const attemptSchema = targetSchema.extend({
  /** The operation's ID. */
  id: z.string(),
  kind: z.enum(['sync', 'heal', 'rollback']),
  phase: z.string(),
  /** Why the attempt failed. */
  message: optionalText,
  terminated: z.boolean().optional(),
  finishedAt: z.string(),
  automated: z.boolean().optional(),
  prune: z.boolean().optional(),
  /** The number of consecutive self-heals, including this attempt. */
  heals: z.int().optional(),
  /** Digests of the destination, and of `managedNamespaceMetadata`. */
  destination: z.string(),
  namespaceMetadata: z.string(),
});

/**
 * A cluster that the app has moved away from, and the kinds and namespaces in which it left resources there.
 */
const formerClusterSchema = z.object({
  server: z.string(),
  places: z.array(z.object({ group: z.string(), kind: z.string(), namespace: z.string() })),
  /** A summary of those resources, as of the cluster's last answer. */
  summary: z.string(),
});

export const recordSchema = z.object({
  version: z.literal(3),
  /**
   * The Application's UID. A record that was copied with another Application's YAML does not match, and is
   * ignored.
   */
  uid: z.string(),
  /** The last comparison that could read the sources. `exact` is explained at `InputsIdentity`. */
  compared: targetSchema.extend({ inputs: z.string(), exact: z.boolean() }).optional(),
  /** The fingerprint of a settled app: two digests and a time. See `engine/refresh/settled.ts`. */
  settled: z.object({ rules: z.string(), resources: z.string(), at: z.string() }).optional(),
  /** The last finished operation that tried to deploy. Dry runs and manual selective syncs do not count. */
  attempted: attemptSchema.optional(),
  /** The last full sync that succeeded, and its time. */
  deployed: targetSchema.extend({ at: z.string() }).optional(),
  /** The last deployment that was seen Healthy under `tiphys.io/rollback-on-failure`. */
  lastHealthy: targetSchema.optional(),
  /** The target that was rolled back. Automated sync stays off while the app has these inputs. */
  rolledBackFrom: targetSchema.extend({ reason: z.string() }).optional(),
  /** When Argo CD last synced the app. Renderings that were stored before then hold outdated generated values. */
  foreignSyncAt: optionalText,
  /** A digest of each source, from the last time that the app was found Synced. */
  syncedSources: z.array(z.string()).optional(),
  /** The server URL of the cluster on which the resources in the status were found. */
  cluster: optionalText,
  leftBehind: z.array(formerClusterSchema).optional(),
  /** The run of a rollout that last synced the app. */
  rolloutRun: optionalText,
  /**
   * How an app in a rollout compares with its assigned release. `after` is the ID of the last attempt at that
   * time; the result is valid until another attempt ends.
   */
  releaseCheck: targetSchema
    .extend({ after: optionalText, synced: z.boolean(), health: optionalText })
    .optional(),
  /** A copy of the annotation `tiphys.io/hold`. */
  hold: optionalText,
  /** The newest events, oldest first. Each is kept at least until its consumers have received it. */
  events: z.array(recordedEventSchema).optional().catch(undefined),
  /** True if no comparison has followed the last operation yet. Set only if notifications are configured. */
  uncompared: z.boolean().optional(),
  /** The resources that the app's deletion set out to delete, for the event that reports its end. */
  deleting: z.array(z.string()).readonly().optional(),
});

/**
 * The controller's own state for an Application. Argo CD's CRD would prune an unknown status field, and Argo
 * CD's server erases `status.operationState`, so the record is an annotation. It changes in the same patch as
 * the status.
 */
export type AppRecord = z.infer<typeof recordSchema>;
export type FormerCluster = z.infer<typeof formerClusterSchema>;
export type RecordedTarget = z.infer<typeof targetSchema>;
export type RecordedAttempt = z.infer<typeof attemptSchema>;
export type RecordChange = Partial<Omit<AppRecord, 'version' | 'uid'>>;
