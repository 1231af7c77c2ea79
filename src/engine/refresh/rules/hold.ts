import type { Application } from '../../../model/application.ts';
import { Annotation } from '../../../model/names.ts';
import { recordOf } from '../../../state/app-record.ts';
import type { AppChange } from '../../../state/applications.ts';
import { ConditionType, type Problem } from '../../../state/conditions.ts';
import { holdOf } from '../../../state/hold.ts';

export function holdProblems(app: Application, nowMs: number): Problem[] {
  const hold = holdOf(app, nowMs);
  return hold ? [{ type: ConditionType.held, message: hold.message }] : [];
}

/**
 * Removes an expired hold annotation. Copies an active one to the app record, whose backup survives `kubectl
 * replace`.
 */
export function withHoldRecorded(app: Application, change: AppChange, nowMs: number): AppChange {
  const text = app.metadata.annotations?.[Annotation.hold];
  if (text === undefined && recordOf(app).hold === undefined) return change;
  const hold = holdOf(app, nowMs) && text;
  return {
    ...change,
    annotations: { ...change.annotations, [Annotation.hold]: hold },
    record: { ...change.record, hold },
  };
}
