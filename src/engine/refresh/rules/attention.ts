import type { Application } from '../../../model/application.ts';
import { describeKey } from '../../../model/object.ts';
import { type Problem, publicMessage, someOf } from '../../../state/conditions.ts';
import { progressOf } from '../../../state/progress.ts';
import { hasFailed } from '../../../state/results.ts';

const OVERDUE_AFTER_MS = 60_000;

function healthProblem({ status }: Application, health: string): Problem {
  const resources = (status?.resources ?? []).filter((entry) => entry.health?.status === health);
  const descriptions = resources.map(
    (entry) =>
      `${describeKey(entry)} is ${health}${entry.health?.message ? `: ${entry.health.message}` : ''}`,
  );
  return { type: health, message: publicMessage(someOf(descriptions) || `it is ${health}`) };
}

/**
 * The failure that an app's status shows, if any: an error condition, Degraded health, or a failed sync. A
 * failed sync no longer counts once the app is Synced, unless a hook failed.
 */
export function failureIn(app: Application): Problem | undefined {
  const { conditions = [], health, sync, operationState: state } = app.status ?? {};
  const error = conditions.find(({ type }) => type.endsWith('Error'));
  if (error) return { type: error.type, message: error.message };
  if (health?.status === 'Degraded') return healthProblem(app, 'Degraded');
  const { failure, stoppedBy } = progressOf(app);
  if (state?.phase === 'Running' && failure !== undefined) return { type: 'SyncError', message: failure };
  if (
    !['Failed', 'Error'].includes(state?.phase ?? '') ||
    state?.operation.sync?.dryRun ||
    stoppedBy === 'termination'
  )
    return undefined;
  const hookFailed = state?.syncResult?.resources?.some((result) => result.hookType && hasFailed(result));
  return hookFailed || sync?.status !== 'Synced'
    ? { type: 'SyncError', message: state?.message ?? '' }
    : undefined;
}

/**
 * The time at which an app that stays Progressing or Unknown needs attention. A workload whose Pods
 * crash-loop can stay Progressing indefinitely.
 */
export function overdueAtMs({ status }: Application): number | undefined {
  const { status: health = '', lastTransitionTime = '' } = status?.health ?? {};
  const sinceMs = ['Progressing', 'Unknown'].includes(health) ? Date.parse(lastTransitionTime) : NaN;
  return sinceMs > 0 ? sinceMs + OVERDUE_AFTER_MS : undefined;
}

/** Why the app needs a person's attention now, if it does. */
export function attentionOf(app: Application, nowMs: number): Problem | undefined {
  const isOverdue = (overdueAtMs(app) ?? Infinity) <= nowMs;
  return failureIn(app) ?? (isOverdue ? healthProblem(app, app.status?.health?.status ?? '') : undefined);
}
