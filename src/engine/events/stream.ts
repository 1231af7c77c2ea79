import type { Application } from '../../model/application.ts';
import type { RecordedEvent } from '../../model/event.ts';
import type { AppEventStream } from '../../state/access.ts';
import type { Told } from './rules/entries.ts';
import type { Subject } from './rules/outbox.ts';

/**
 * Where events go. Each is written into its Application or ApplicationSet with the change that it reports. From there
 * the worker hands it on to the log, Kubernetes Events, metrics, the audit trail and notifications.
 */
export interface EventStream extends AppEventStream {
  isTold(this: void, event: RecordedEvent): boolean;
  /** Call it after writing an app or a set, to hand its events on. It never throws and never waits. */
  written(before: Subject, after: Subject): void;
  /** Adds events that are stored in no app or set to the audit trail. Resolves after the first try. */
  tell(told: readonly Told[]): Promise<void>;
}

/** Metrics that do not come from events. */
export interface Meters {
  refreshed(app: Application, server: string, seconds: number): void;
  delivered(this: void, trigger: string, service: string, succeeded: boolean): void;
}

/** For CLI commands, which run the engine read-only. */
export const NO_EVENTS: EventStream = {
  record: () => ({}),
  isTold: () => false,
  written: () => undefined,
  tell: () => Promise.resolve(),
  beforeItGoes: () => Promise.resolve(),
};

export const NO_METERS: Meters = { refreshed: () => undefined, delivered: () => undefined };
