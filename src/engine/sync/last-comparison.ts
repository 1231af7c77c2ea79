import { setMaxListeners } from 'node:events';
import { timestamp } from '../../formats/duration.ts';
import { untilAborted } from '../../bounds/until-aborted.ts';
import type { Application } from '../../model/application.ts';
import { revisionsOf } from '../../model/target.ts';
import type { AppChange } from '../../state/applications.ts';
import type { StepContext } from '../context.ts';
import { basisOf } from '../handles.ts';
import { assess } from '../refresh/assess.ts';
import { rollsBackOnFailure } from '../refresh/rules/rollback.ts';
import { assessedStatus } from '../refresh/rules/status.ts';
import type { PlanInput } from './make-plan.ts';

/** The record of what was applied waits for it. */
const LONGEST_MS = 1000;
const MOST_RESOURCES = 300;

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
  const isLarge = (read.status?.resources?.length ?? 0) > MOST_RESOURCES;
  if (basis !== basisOf(read) || isLarge || context.mustYield?.()) return NO_FINDINGS;
  // Only a look records that an entry of the history has proved Healthy, and it must do so as it first says Healthy.
  if (rollsBackOnFailure(read)) return NO_FINDINGS;
  const signal = AbortSignal.timeout(LONGEST_MS);
  setMaxListeners(0, signal);
  const briefly = { ...context, scope: { ...context.scope, signal } };
  const assessed = assess(briefly, read, { cluster, revisions, rendering, recheck: {} });
  const found = await untilAborted(assessed, signal).catch(() => undefined);
  return (app, change, nowMs) => {
    if (found?.sync !== 'Synced' || basisOf(app) !== basis) return change;
    const stamp = { now: timestamp(nowMs), checkedSource: false, controllerNamespace: context.namespace };
    const shown = { ...found, revisions: revisionsOf(app.status?.sync) };
    return { ...change, status: assessedStatus({ ...app, status: change.status }, shown, stamp) };
  };
}
