import { z } from 'zod';
import { digestOf } from '../../formats/digest.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import type { Application } from '../../model/application.ts';
import { OperationInfo } from '../../model/names.ts';
import { parseStoredJson } from '../../model/schema.ts';
import type { Source } from '../../model/source.ts';
import { revisionsOf, sourcesDigest, sourcesOf } from '../../model/target.ts';
import { recordedTarget, targetOfEntry } from '../../state/app-record.ts';
import type { RecordChange } from '../../state/record-schema.ts';
import type { AppChange } from '../../state/applications.ts';
import { infoOf, isRollback } from '../../state/operation.ts';
import { progressOf, withProgress } from '../../state/progress.ts';

// Release 0.2.0 had no app record. It kept these fields in each operation's progress, and copied them to the next.

const memorySchema = z.object({
  /** The ID of a history entry. */
  lastHealthy: z.int().optional(),
  /** The digest of the sources and revisions that the app was rolled back from. */
  rolledBackFrom: z.string().optional(),
  rolloutRun: z.string().optional(),
});

export type Memory = z.infer<typeof memorySchema>;
type HeldDigest = (sources: readonly Source[], revisions: readonly string[]) => string;

function memoryOf({ status }: Application): Memory {
  return parseStoredJson(memorySchema, infoOf(status?.operationState?.operation, OperationInfo.record)) ?? {};
}

export function isFormat2(app: Application): boolean {
  return Object.keys(memoryOf(app)).length > 0;
}

/**
 * Converts an earlier format's fields to those of the app record. `digest` is that format's digest of a held target.
 */
export function recordFrom(app: Application, memory: Memory, digest: HeldDigest): RecordChange {
  const { sync, history = [], operationState: state } = app.status ?? {};
  const sources = sourcesOf(app.spec);
  const healthy = history.find(({ id }) => id === memory.lastHealthy);
  const held = [sync, ...history]
    .map(revisionsOf)
    .find((some) => digest(sources, some) === memory.rolledBackFrom);
  // While the repository is unreadable, the status has no revision. The hold then applies to the next revision read.
  const revisions = held ?? (memory.rolledBackFrom && revisionsOf(sync).length === 0 ? [] : undefined);
  const why =
    state && isRollback(state.operation) ? infoOf(state.operation, OperationInfo.reason) : undefined;
  return {
    lastHealthy: healthy && targetOfEntry(app, healthy),
    rolledBackFrom: revisions && {
      ...recordedTarget({ sources, revisions }, app.spec.destination.namespace),
      reason: why ?? `Rolled back from ${shortRevisions(revisions)}`,
    },
    rolloutRun: memory.rolloutRun,
  };
}

export function fromFormat2(app: Application): AppChange {
  const state = app.status?.operationState;
  return {
    // Writing the progress again leaves the old fields out.
    status: { ...app.status, operationState: state && withProgress(state, progressOf(app)) },
    record: recordFrom(app, memoryOf(app), (sources, revisions) =>
      digestOf([sourcesDigest(sources), revisions]),
    ),
  };
}
