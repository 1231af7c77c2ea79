import { digestOf } from '../formats/digest.ts';
import type { Application, Destination } from '../model/application.ts';
import { superseded } from '../model/failure.ts';
import type { OperationState } from '../model/operation.ts';
import type { Source } from '../model/source.ts';
import { revisionsOf, sourcesOf, withCredentials } from '../model/target.ts';
import { type AppRef, recallApp } from '../state/applications.ts';
import { isRunning } from '../state/operation.ts';
import { progressOf } from '../state/progress.ts';
import type { StepContext } from './context.ts';

/** Refers to an app as a refresh or a finalization read it. */
export interface AppHandle extends AppRef {
  readonly version: string;
  /** The result of `fingerprintOf` at that time. */
  readonly fingerprint: string;
}

/** Refers to one attempt of one operation. */
export interface AttemptHandle extends AppRef {
  readonly version: string;
  readonly operation: string;
  readonly attempt: number;
}

/** Names the app or the attempt that a step works on. */
export type Handle = AppHandle | AttemptHandle;

/** The sources that an app or an attempt deploys, and their destination. */
export interface DeploySpec {
  readonly app: Application;
  readonly destination: Destination;
  /** Each source's `targetRevision` is the requested revision. */
  readonly sources: readonly Source[];
}

/**
 * A digest that changes when a refresh's findings become outdated: by a new spec, a deletion, an operation
 * that starts or ends, or a newer comparison.
 */
export function fingerprintOf(app: Application): string {
  const { spec, status, metadata } = app;
  const state = status?.operationState;
  const operation = state && [progressOf(app).id, isRunning(state)];
  return digestOf([
    spec,
    metadata.deletionTimestamp,
    operation,
    status?.sync,
    status?.health,
    status?.reconciledAt,
  ]);
}

/** Returns the operation state of the handle's attempt. Throws `superseded` if that attempt has ended. */
export function runningState(app: Application, handle: AttemptHandle): OperationState {
  const state = app.status?.operationState;
  if (state === undefined || !isRunning(state)) throw superseded();
  if (progressOf(app).id !== handle.operation || (state.retryCount ?? 0) !== handle.attempt)
    throw superseded();
  return state;
}

export async function recallHandle(context: StepContext, handle: Handle): Promise<Application> {
  const app = await recallApp(context, handle);
  if ('operation' in handle) runningState(app, handle);
  else if (app.metadata.resourceVersion !== handle.version && fingerprintOf(app) !== handle.fingerprint)
    throw superseded();
  return app;
}

export function destinationOfHandle(app: Application, handle: Handle): Destination {
  return 'operation' in handle ? progressOf(app).destination : app.spec.destination;
}

export async function deploySpecOf(context: StepContext, handle: Handle): Promise<DeploySpec> {
  const app = await recallHandle(context, handle);
  const destination = destinationOfHandle(app, handle);
  if (!('operation' in handle)) return { app, destination, sources: sourcesOf(app.spec) };
  const shown = sourcesOf(runningState(app, handle).syncResult);
  const whole = [...sourcesOf(app.operation?.sync), ...sourcesOf(app.spec)];
  const sources = shown.length > 0 ? withCredentials(shown, whole) : sourcesOf(app.spec);
  return { app, destination, sources };
}

/** The revisions that an operation requests explicitly: one for each source, or none. */
export function requestedRevisions(app: Application, handle: Handle): readonly string[] {
  return 'operation' in handle ? revisionsOf(runningState(app, handle).operation.sync) : [];
}
