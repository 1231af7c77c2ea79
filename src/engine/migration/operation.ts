import { digestOf } from '../../formats/digest.ts';
import { type Application, destinationSchema } from '../../model/application.ts';
import type { Operation, OperationState } from '../../model/operation.ts';
import { revisionsOf } from '../../model/target.ts';
import type { StateAccess } from '../../state/access.ts';
import { appRefOf } from '../../state/applications.ts';
import { infoOf, isRunning, requestDigest, withInfo } from '../../state/operation.ts';
import { attemptId, planName } from '../../state/plan-secrets.ts';
import { type OperationProgress, progressOf, type WaveProgress, withProgress } from '../../state/progress.ts';
import { storeValue } from '../../state/stored-values.ts';
import { planAttempt } from '../plan/rules/plan.ts';
import { pendingWaves } from '../sync/rules/wave-progress.ts';
import { INFO, readPin, TERMINATED } from './format-1.ts';

/** Sets each wave's state from release 0.1.0's progress counter. See `INFO.progress`. */
function atPosition(waves: readonly WaveProgress[], position: number): WaveProgress[] {
  return waves.map((wave, index) => ({
    ...wave,
    state: position >= 2 * index + 2 ? 'done' : position === 2 * index + 1 ? 'applied' : 'pending',
  }));
}

/** Converts a running attempt's stored rendering to a plan. An attempt without one is planned again. */
async function planOf(
  access: StateAccess,
  app: Application,
  state: OperationState,
  { id, options, destination }: OperationProgress,
): Promise<Partial<OperationProgress>> {
  const info = (name: string): string | undefined => infoOf(state.operation, name);
  const digest = isRunning(state) && info(INFO.retryAt) === undefined ? info(INFO.rendering) : undefined;
  const pin = digest === undefined ? undefined : await readPin(access, appRefOf(app), digest);
  if (pin === undefined) return {};
  const attempt = attemptId(id, state.retryCount ?? 0);
  const plan = planAttempt({
    ...pin,
    attemptId: attempt,
    operation: state.operation,
    options,
    namespace: destination.namespace ?? '',
    revisions: revisionsOf(state.syncResult),
    ignoreDifferences: app.spec.ignoreDifferences ?? [],
  });
  const stored = await storeValue(access, planName(appRefOf(app), attempt), plan);
  const waves = pendingWaves(plan);
  return {
    plan: stored.digest,
    waves: [
      ...atPosition(waves.slice(0, plan.waves.length), Number(info(INFO.progress))),
      ...atPosition(waves.slice(plan.waves.length), Number(info(INFO.failureProgress))),
    ],
    failure: info(INFO.failureProgress) === undefined ? undefined : state.message,
  };
}

/**
 * Moves an operation's separate `info` entries into one progress record. For a running automated sync it also returns
 * the `operation` field, which must be set while a sync runs.
 */
export async function migrateOperation(
  access: StateAccess,
  app: Application,
  state: OperationState,
): Promise<{ readonly operationState: OperationState; readonly operation?: Operation }> {
  const info = (name: string): string | undefined => infoOf(state.operation, name);
  const own = withInfo(
    state.operation,
    Object.fromEntries(Object.values(INFO).map((name) => [name, undefined])),
  );
  const asked = info(INFO.request);
  const isOurs = info(INFO.id) !== undefined;
  const defaults = progressOf(app);
  const progress: OperationProgress = {
    ...defaults,
    id: info(INFO.id) ?? defaults.id,
    requested: asked !== undefined,
    request: !isOurs ? undefined : requestDigest(asked === digestOf(app.operation) ? app.operation : own),
    destination:
      destinationSchema.safeParse(JSON.parse(info(INFO.destination) ?? 'null')).data ?? defaults.destination,
    retryAt: info(INFO.retryAt),
    stoppedBy: state.message === TERMINATED ? 'termination' : undefined,
  };
  return {
    operationState: withProgress(
      { ...state, operation: own },
      { ...progress, ...(await planOf(access, app, state, progress)) },
    ),
    operation: isRunning(state) && asked === undefined ? (app.operation ?? own) : undefined,
  };
}
