import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { StepFailure, superseded } from '../../model/failure.ts';
import type { OperationState } from '../../model/operation.ts';
import { type Advance, advanced } from '../../state/advance.ts';
import { type AppChange, changeApp, getApp } from '../../state/applications.ts';
import { ConditionType } from '../../state/conditions.ts';
import { type OperationProgress, progressOf } from '../../state/progress.ts';
import type { StepContext } from '../context.ts';
import { final } from '../failures.ts';
import { type AttemptHandle, runningState } from '../handles.ts';
import { actingOn, type AppDestination, openDestination, underPermit } from '../destination/open.ts';
import { skipsReconciling } from '../refresh/rules/app-events.ts';
import { stopOf, stopTimeMs } from './rules/end-operation.ts';

export interface AttemptInput {
  readonly operation: AttemptHandle;
  readonly cluster: ClusterInfo;
}

/** A reason for an attempt to wait, such as a sync window or a pending confirmation. */
export interface Hold {
  readonly waiting: NonNullable<OperationProgress['waiting']>;
  readonly message: string;
  readonly untilMs?: number;
  readonly brief?: boolean;
}

/** One attempt of a sync, as opened by one step. */
export interface Attempt {
  /** Before it writes, this destination's client checks that the attempt is still running. */
  readonly dest: AppDestination;
  /** `state` and `progress` are snapshots from the start of the step. */
  readonly state: OperationState;
  readonly progress: OperationProgress;
  readonly namespace: string;
  /** Reads the app again, and fails if the attempt is over or must stop. */
  readonly confirm: () => Promise<Application>;
  /** Changes the Application, and fails if the attempt is no longer running. */
  record(change: (app: Application) => AppChange): Promise<Application>;
  advance(advance: Advance): Promise<void>;
  /** Returns the failure that makes the workflow wait. The wait ends no later than the operation's timeout. */
  waitFor(hold: Hold): StepFailure;
}

/**
 * Reads the app and opens its destination. Throws if the attempt is over, or was terminated or timed out. If
 * `hasGrace` returns true, the step may run for a grace period after the timeout, so that SyncFail hooks can run.
 */
export async function openAttempt(
  context: StepContext,
  { operation, cluster }: AttemptInput,
  hasGrace: (progress: OperationProgress) => boolean = () => false,
): Promise<Attempt> {
  let latest: Application;
  const permit = context.permit.whileDue(async () => {
    latest = await getApp(context, operation);
    const stop = stopOf(latest, runningState(latest, operation), Date.now(), hasGrace(progressOf(latest)));
    if (stop) throw final(ConditionType.sync, stop.message, stop.cause);
    if (skipsReconciling(latest)) throw superseded();
    return latest;
  });

  const app = await permit.confirm();
  const [state, progress] = [runningState(app, operation), progressOf(app)];
  const namespace = progress.destination.namespace ?? '';
  const dest = await actingOn(context, await openDestination(context, app, cluster), namespace);
  const record: Attempt['record'] = async (change) =>
    (latest = await changeApp(context, latest, (current) => {
      runningState(current, operation);
      return change(current);
    }));
  return {
    dest: underPermit(dest, permit),
    state,
    progress,
    namespace,
    confirm: permit.confirm,
    record,
    advance: async (advance) => void (await record((current) => ({ status: advanced(current, advance) }))),
    waitFor({ message, brief, untilMs = Infinity }) {
      const endMs = Math.min(untilMs, stopTimeMs(app, state, hasGrace(progress)) ?? Infinity);
      return new StepFailure({ kind: 'wait', message, brief, untilMs: endMs < Infinity ? endMs : undefined });
    },
  };
}
