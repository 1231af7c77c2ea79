import { timestamp } from '../../formats/duration.ts';
import type { Application } from '../../model/application.ts';
import { revisionsOf } from '../../model/target.ts';
import type { AppChange } from '../../state/applications.ts';
import type { StepContext } from '../context.ts';
import { basisOf } from '../handles.ts';
import { assess } from '../refresh/assess.ts';
import { assessedStatus } from '../refresh/rules/status.ts';
import type { PlanInput } from './make-plan.ts';

/** Adds findings to the change that ends an operation. */
export type AddFindings = (app: Application, change: AppChange, nowMs: number) => AppChange;

const NO_FINDINGS: AddFindings = (_, change) => change;

/**
 * Compares what a plain sync has just applied, so that one write ends it and says Synced: a write to an Application is
 * the dearest request of a sync. Only while the app is as the look that began the sync left it, which `basis` names.
 * The refresh looks once more in any case, and tells of whatever fails here.
 */
export async function lastComparison(
  context: StepContext,
  read: Application,
  { basis, cluster, revisions, rendering }: PlanInput & { readonly basis?: string },
): Promise<AddFindings> {
  if (basis !== basisOf(read) || context.mustYield?.()) return NO_FINDINGS;
  const found = await assess(context, read, { cluster, revisions, rendering, recheck: {} }).catch(
    () => undefined,
  );
  return (app, change, nowMs) => {
    if (found?.sync !== 'Synced' || basisOf(app) !== basis) return change;
    const stamp = { now: timestamp(nowMs), checkedSource: false, controllerNamespace: context.namespace };
    const shown = { ...found, revisions: revisionsOf(app.status?.sync) };
    return { ...change, status: assessedStatus({ ...app, status: change.status }, shown, stamp) };
  };
}
