import { timestamp } from '../formats/duration.ts';
import type { Application, ApplicationStatus } from '../model/application.ts';
import type { OperationState, ResourceResult } from '../model/operation.ts';
import { ConditionType, type Problem, publicMessage, withConditions } from './conditions.ts';
import { isRunning } from './operation.ts';
import { type OperationProgress, progressOf, withProgress } from './progress.ts';
import { mergeResults } from './results.ts';

export interface Advance {
  readonly message?: string;
  readonly results?: readonly ResourceResult[];
  /** Omitted fields keep their values, except `waiting` and `problem`, which any update clears. */
  readonly progress?: Partial<OperationProgress>;
  readonly state?: Partial<OperationState>;
}

/** The condition of an operation that is backing off from a failure. */
export function operationProblems(app: Application): Problem[] {
  const { problem } = progressOf(app);
  return problem && isRunning(app.status?.operationState)
    ? [{ type: ConditionType.sync, message: problem }]
    : [];
}

/** Returns the app's status with the update applied to its operation state. */
export function advanced(app: Application, advance: Advance): ApplicationStatus {
  const status = app.status ?? {};
  if (status.operationState === undefined) return status;
  const state = { ...status.operationState, ...advance.state };
  const before = progressOf(app);
  const progress = { ...before, waiting: undefined, problem: undefined, ...advance.progress };
  const resources = mergeResults(state.syncResult?.resources ?? [], advance.results ?? []);
  const operationState = {
    ...withProgress(state, progress),
    message: advance.message === undefined ? state.message : publicMessage(advance.message) || undefined,
    syncResult: {
      revision: '',
      ...state.syncResult,
      resources: resources.length > 0 ? resources : undefined,
    },
  };
  const next = { ...status, operationState };
  if (progress.problem === before.problem) return next;
  const problems = operationProblems({ ...app, status: next });
  return withConditions(next, ConditionType.sync, problems, timestamp(Date.now()));
}
