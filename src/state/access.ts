import type { LRUCache } from 'lru-cache';
import type { KubeClient } from '../kube/types.ts';
import { messageOf } from '../messages/errors.ts';
import type { Application } from '../model/application.ts';
import type { EventDraft } from '../model/event.ts';
import { StepFailure } from '../model/failure.ts';
import type { RecordChange } from './record-schema.ts';
import { publicMessage } from './conditions.ts';

/** The part of the event stream that `changeApp` uses. */
export interface AppEventStream {
  /**
   * Returns the record fields with the events for the change from `before` to `after`. They go into the same
   * patch.
   */
  record(
    before: Application,
    after: Application,
    change: { readonly record?: RecordChange; readonly events?: readonly EventDraft[] },
  ): RecordChange;
  /** Called after a successful write. It never fails and never blocks. */
  written(before: Application, after: Application): void;
  /**
   * Delivers an app's pending events before a write that removes its last finalizer, and so the app itself.
   */
  beforeItGoes(app: Application): Promise<void>;
}

/** The dependencies for reading and writing the controller's state. */
export interface StateAccess {
  /** The cluster that holds the Applications. */
  readonly home: KubeClient;
  /** The controller's namespace. */
  readonly namespace: string;
  readonly events: AppEventStream;
  readonly memos: {
    /** By UID and resourceVersion. */
    readonly applications: LRUCache<string, Application>;
    /** By digest. */
    readonly storedValues: LRUCache<string, object>;
  };
}

/**
 * A failure to read or write the controller's own state is not caused by the manifests, so it makes the
 * workflow back off and does not fail the attempt.
 */
export function backoff(what: string, error: unknown): StepFailure {
  if (error instanceof StepFailure) return error;
  return new StepFailure({ kind: 'backoff', message: publicMessage(`cannot ${what}: ${messageOf(error)}`) });
}

export async function orBackoff<Result>(what: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw backoff(what, error);
  }
}
