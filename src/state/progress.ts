import { z } from 'zod';
import { hideUrlCredentials } from '../messages/errors.ts';
import type { Application, Destination } from '../model/application.ts';
import { Annotation, OperationInfo } from '../model/names.ts';
import type { OperationState } from '../model/operation.ts';
import { parseStoredJson } from '../model/schema.ts';
import { infoOf, withInfo } from './operation.ts';

const optionalText = z.string().optional();

const waveSchema = z.object({
  phase: z.enum(['PreSync', 'Sync', 'PostSync', 'SyncFail', 'PreDelete', 'PostDelete']),
  wave: z.int(),
  /** For example, `wave 2: 14 resources, 1 to prune`. */
  label: z.string(),
  /** The number of plan entries in this wave. */
  size: z.int(),
  /** `applied` means that the wave is waiting for health, hooks or deletions. */
  state: z.enum(['pending', 'applying', 'applied', 'done', 'failed']),
  /** While `applying`: the indexes of the entries that are done. */
  sent: z.array(z.int()).optional(),
  /** Timestamps with millisecond precision. */
  startedAt: optionalText,
  finishedAt: optionalText,
  /** The last thing that the wave waited for. */
  waitedFor: optionalText,
  /** For each of `created`, `configured`, `replaced`, `pruned` and `ran`: a count and the first few names. */
  changes: z.record(z.string(), z.object({ count: z.int(), names: z.array(z.string()) })).optional(),
});

const progressSchema = z.object({
  version: z.literal(2),
  id: z.string(),
  /** The digest of the `operation` field that requested this operation. */
  request: optionalText,
  /** True if a person or a rollout requested the operation, false if a refresh started it. */
  requested: z.boolean(),
  /** The destination and the sync options at the start of the operation. */
  destination: z.object({ server: optionalText, name: optionalText, namespace: optionalText }),
  options: z.array(z.string()),
  /** The digest of the app's inputs at the operation's revisions, if it was known at the start. */
  inputs: optionalText,
  /** The controller's sync timeout at the start of the operation. */
  timeoutMs: z.number().optional(),

  /** The digest of the attempt's plan. */
  plan: optionalText,
  /** The plan's waves in order, with the SyncFail waves last. */
  waves: z.array(waveSchema),
  /** What the operation is waiting for. Its message gives the details. */
  waiting: z.enum(['resources', 'confirmation', 'window', 'hold', 'dependency', 'cluster']).optional(),
  /** The failure from which the operation is backing off. */
  problem: optionalText,
  /** Why the attempt failed. It is kept while the SyncFail hooks run, and until the retry starts. */
  failure: optionalText,
  retryAt: optionalText,
  stoppedBy: z.enum(['termination', 'timeout', 'deletion']).optional(),
});

/**
 * The progress of an app's newest operation. Argo CD's CRD would prune an unknown status field, so this is
 * stored as an entry of `status.operationState.operation.info`. It changes in the same write as the
 * operation's phase and results.
 */
export type OperationProgress = z.infer<typeof progressSchema>;
export type WaveProgress = z.infer<typeof waveSchema>;

/** Names a wave of a plan. */
export type WaveRef = Pick<WaveProgress, 'phase' | 'wave'>;

export function isWave(a: WaveRef, b: WaveRef): boolean {
  return a.phase === b.phase && a.wave === b.wave;
}

export function publicDestination({ server, name, namespace }: Destination): Destination {
  return {
    server: hideUrlCredentials(server ?? '') || undefined,
    name: name || undefined,
    namespace: namespace || undefined,
  };
}

/**
 * Reads the operation's progress. If Argo CD started the operation, or the entry is damaged, the progress
 * starts empty. That is safe, because the sync results show which hooks have run.
 */
export function progressOf({ spec, status }: Pick<Application, 'spec' | 'status'>): OperationProgress {
  const state = status?.operationState;
  return (
    parseStoredJson(progressSchema, infoOf(state?.operation, OperationInfo.record)) ?? {
      version: 2,
      id: state ? String(Date.parse(state.startedAt) / 1000) : '',
      requested: false,
      destination: publicDestination(spec.destination),
      options: state?.operation.sync?.syncOptions ?? spec.syncPolicy?.syncOptions ?? [],
      waves: [],
      // Argo CD marks the pause before a retry with a finish time.
      retryAt: state?.phase === 'Running' ? state.finishedAt : undefined,
    }
  );
}

export function withProgress(state: OperationState, progress: OperationProgress): OperationState {
  const record = JSON.stringify(progressSchema.parse(progress));
  return { ...state, operation: withInfo(state.operation, { [OperationInfo.record]: record }) };
}

/** Whether the current attempt has recorded that it began to apply a wave. */
export function hasBegun({ waves, retryAt }: OperationProgress): boolean {
  return retryAt === undefined && waves.some(({ state }) => state !== 'pending');
}

/** The user who terminated the app's newest operation, if recorded. Argo CD's clients do not record it. */
export function terminatorOf(app: Application): string | undefined {
  const [id, ...name] = (app.metadata.annotations?.[Annotation.terminated] ?? '').split(' ');
  return id === progressOf(app).id ? name.join(' ') || undefined : undefined;
}
