import { randomUUID } from 'node:crypto';
import { timestamp } from '../../formats/duration.ts';
import type { Application } from '../../model/application.ts';
import { StepFailure } from '../../model/failure.ts';
import type { OperationState } from '../../model/operation.ts';
import { revisionsOf } from '../../model/target.ts';
import { orBackoff } from '../../state/access.ts';
import { type AppRef, appRefOf, changeApp, findApp, rememberApp } from '../../state/applications.ts';
import { isRunning } from '../../state/operation.ts';
import { removePlans } from '../../state/plan-secrets.ts';
import { progressOf } from '../../state/progress.ts';
import type { StepContext } from '../context.ts';
import type { AttemptHandle } from '../handles.ts';
import { type Whereabouts, whereaboutsOf } from '../refresh/read-application.ts';
import { skipsReconciling } from '../refresh/rules/app-events.ts';
import { admitRequest } from '../rollout/guard-sync.ts';
import { beginRetry, earlyVerdict } from './rules/next-attempt.ts';
import { type AttemptVerdict, type Ending, endingOf, stopTimeMs } from './rules/end-operation.ts';
import { claimRequest } from './rules/start-operation.ts';

export interface RunningOperation extends Whereabouts {
  readonly kind: 'running';
  readonly operation: AttemptHandle;
  /** Empty until the sync has resolved its revisions. */
  readonly revisions: readonly string[];
  readonly planned: boolean;
  /** True if the manifests came with the request, as with `argocd app sync --local`. */
  readonly local?: boolean;
  /** When the operation times out. */
  readonly stopAtMs?: number;
  /** Set if the attempt's outcome is known without running it, for example because it was terminated. */
  readonly verdict?: AttemptVerdict;
}

export type OperationReading =
  | RunningOperation
  | { readonly kind: 'ended'; readonly ending: Ending }
  /** The Application or the operation no longer exists. */
  | { readonly kind: 'gone' }
  | { readonly kind: 'skipped' };

function retryAtMs(app: Application): number {
  return Date.parse(progressOf(app).retryAt ?? '');
}

function runningOperation(context: StepContext, app: Application, state: OperationState): RunningOperation {
  const { id, plan } = progressOf(app);
  const verdict = earlyVerdict(app, state, Date.now());
  const stopAtMs = stopTimeMs(app, state, false);
  if (verdict === undefined && !Number.isNaN(retryAtMs(app))) {
    const untilMs = Math.min(retryAtMs(app), stopAtMs ?? Infinity);
    throw new StepFailure({ kind: 'wait', message: state.message ?? '', untilMs });
  }
  return {
    kind: 'running',
    operation: {
      ...appRefOf(app),
      version: rememberApp(context, app),
      operation: id,
      attempt: state.retryCount ?? 0,
    },
    ...whereaboutsOf(app),
    revisions: revisionsOf(state.syncResult),
    planned: plan !== undefined,
    local: Boolean(state.operation.sync?.manifests?.length) || undefined,
    stopAtMs,
    verdict,
  };
}

/**
 * Reads the app's operation. It starts the one requested in the `operation` field, or a retry that is due.
 *
 * Each operation has its own workflow run, so with `id` any other operation counts as gone. Without `id`, an
 * operation that ended after the run began (`sinceMs`) is taken to be this run's.
 */
export async function readOperation(
  context: StepContext,
  { id, sinceMs, ...ref }: AppRef & { readonly id?: string; readonly sinceMs: number },
): Promise<OperationReading> {
  const found = await orBackoff('read the Application', () => findApp(context, ref));
  if (found?.metadata.uid !== ref.uid) return { kind: 'gone' };
  if (skipsReconciling(found)) return { kind: 'skipped' };
  const app = await changeApp(context, found, (latest) => {
    const state = latest.status?.operationState;
    if (state !== undefined && isRunning(state)) {
      const isDue = retryAtMs(latest) <= Date.now() && !earlyVerdict(latest, state, Date.now());
      return isDue ? { status: beginRetry(latest, state) } : {};
    }
    if (!latest.operation || id !== undefined) return {};
    const operationState = claimRequest(latest, latest.operation, {
      id: randomUUID(),
      now: timestamp(Date.now()),
      timeoutMs: context.inherited.syncTimeoutMs,
    });
    return admitRequest(context, latest, operationState);
  });
  const state = app.status?.operationState;
  if (state === undefined || (id !== undefined && id !== progressOf(app).id)) return { kind: 'gone' };
  if (isRunning(state)) return runningOperation(context, app, state);
  // The worker that ended the operation may have died before it removed the stored plans.
  await removePlans(context, ref);
  const isOwn = id !== undefined || (state.finishedAt ?? '') >= timestamp(sinceMs);
  return isOwn ? { kind: 'ended', ending: endingOf(app) } : { kind: 'gone' };
}
