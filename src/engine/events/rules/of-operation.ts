import type { Application } from '../../../model/application.ts';
import type { Action } from '../../../model/event.ts';
import { OperationInfo } from '../../../model/names.ts';
import { describeKey } from '../../../model/object.ts';
import type { Operation, OperationState } from '../../../model/operation.ts';
import { revisionsOf } from '../../../model/target.ts';
import { ConditionType } from '../../../state/conditions.ts';
import { infoOf, isPartial, isRollback, isRunning, isSelfHeal } from '../../../state/operation.ts';
import { progressOf, terminatorOf } from '../../../state/progress.ts';
import { hasFailed } from '../../../state/results.ts';
import type { Derived } from './outbox.ts';

/** The actions of the events that end an operation. Their outcome is its phase. */
export const ENDINGS: readonly Action[] = ['sync', 'self-heal', 'dry-run', 'rollback'];

function actionOf(operation: Operation): Action {
  if (isRollback(operation)) return 'rollback';
  return isSelfHeal(operation) ? 'self-heal' : 'sync';
}

function prunedIn(state: OperationState | undefined): string[] {
  return (state?.syncResult?.resources ?? []).filter(({ status }) => status === 'Pruned').map(describeKey);
}

/** Whoever may write an Application's `operation` may put any name in it, so that name is only claimed. */
function common(app: Application, state: OperationState): Pick<Derived, 'actor' | 'revision'> {
  const { username } = state.operation.initiatedBy ?? {};
  return {
    actor: progressOf(app).requested ? username || 'unknown' : undefined,
    revision: revisionsOf(state.syncResult).join(', '),
  };
}

function ending(app: Application, state: OperationState): Derived {
  const { operation, phase, syncResult } = state;
  const rolledBack = app.status?.conditions?.find(({ type }) => type === ConditionType.rolledBack);
  const reasons = [
    isPartial(operation) && !isSelfHeal(operation) && 'selected resources',
    (isRollback(operation) && phase === 'Succeeded' && rolledBack?.message) ||
      infoOf(operation, OperationInfo.reason),
    phase !== 'Succeeded' && state.message,
  ];
  const resources =
    phase === 'Succeeded' ? operation.sync?.resources : syncResult?.resources?.filter(hasFailed);
  return {
    ...common(app, state),
    action: operation.sync?.dryRun ? 'dry-run' : actionOf(operation),
    outcome: phase,
    reason: reasons.filter(Boolean).join(': '),
    resources: resources?.map(describeKey),
  };
}

/** The events of a write that starts an operation, records its prunes or ends it. */
export function operationEvents(before: Application, after: Application): Derived[] {
  const [old, state] = [before.status?.operationState, after.status?.operationState];
  if (state === undefined || state === old) return [];
  const isAnswered = before.operation !== undefined && after.operation === undefined;
  const isNew = !isRunning(old) && (isRunning(state) || isAnswered || state.startedAt !== old?.startedAt);
  if (!isNew && !isRunning(old)) return [];
  const known = new Set(isNew ? [] : prunedIn(old));
  const pruned = state.operation.sync?.dryRun ? [] : prunedIn(state).filter((name) => !known.has(name));
  const events: Derived[] = [];
  if (isNew && isRunning(state)) {
    const reason = infoOf(state.operation, OperationInfo.reason);
    events.push({ ...common(after, state), action: 'start', outcome: 'Running', reason });
  }
  const emergency =
    isNew && !state.operation.sync?.dryRun && infoOf(state.operation, OperationInfo.breakGlass)?.trim();
  if (emergency)
    events.push({ ...common(after, state), action: 'break-glass', outcome: 'Started', reason: emergency });
  if (pruned.length > 0)
    events.push({ ...common(after, state), action: 'prune', outcome: 'Succeeded', resources: pruned });
  if (isRunning(state)) return events;
  if (progressOf(after).stoppedBy === 'termination')
    events.push({
      ...common(after, state),
      action: 'terminate',
      outcome: 'Terminated',
      actor: terminatorOf(after) ?? 'unknown',
    });
  return [...events, ending(after, state)];
}
