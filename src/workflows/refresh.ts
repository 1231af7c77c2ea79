import { continueAsNew } from '@temporalio/workflow';
import type { Comparison } from '../engine/refresh/compare-again.ts';
import { failureOf } from '../model/failure.ts';
import type { NamespacedName } from '../model/object.ts';
import type { Wake } from '../model/wake.ts';
import { superviseChildren } from './children.ts';
import { label } from './labels.ts';
import { reconcile, type Reconciled } from './reconcile.ts';
import { failRun, type RunResult } from './run-result.ts';
import { createPauses } from './pauses.ts';
import { step } from './steps.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

const OUTAGE_PAUSE_MS = { first: 2000, longest: 120_000 };

/**
 * The control loop of one Application. Each batch of wakes causes one pass of `reconcile`, which may start
 * the app's sync or finalization as a child workflow. The loop keeps reconciling while the child runs,
 * reconciles once more after it closes, and ends when there is nothing left to do.
 */
export async function refreshApplication(target: NamespacedName, carried?: Wake): Promise<RunResult> {
  const wakes = collectWakes(carried);
  const children = superviseChildren(wakes);
  const pauses = createPauses(wakes, (message) =>
    step('recordRefreshBackoff', 'record the error in the status', { ...target, message }),
  );
  let last: Comparison | undefined;
  let outages = 0;
  while (!historyIsLong()) {
    const wake = wakes.take() ?? { reason: 'a timer' };
    let outcome: Reconciled;
    try {
      outcome = await reconcile(target, wake, children, last);
      last = outcome.comparison;
      pauses.reset();
    } catch (error) {
      await pauses.after(failureOf(error));
      // This pass did not finish, so put the wake back for the next one.
      wakes.add(wake);
      continue;
    }
    outages = outcome.outage ? outages + 1 : 0;
    if (outcome.outage) {
      label(outcome.labels ?? {});
      const { first, longest } = OUTAGE_PAUSE_MS;
      await wakes.wait(outcome.summary, Math.min(first * 2 ** (outages - 1), longest));
      wakes.add({ reason: 'a retry after an outage', checkSource: true, checkLive: true });
    }
    if (wakes.isPending()) continue;
    // A child sends a wake when it closes, so the next pass writes the status after the sync.
    if (children.isOpen()) {
      await children.wait(outcome.againAtMs);
      continue;
    }
    label(outcome.labels ?? {});
    if (outcome.againAtMs !== undefined) {
      await wakes.wait(outcome.summary, outcome.againAtMs - Date.now());
      continue;
    }
    const summary = [...children.summaries(), outcome.summary].join('; then ');
    if (outcome.failed) throw failRun(outcome.failed, summary);
    return { summary };
  }
  return continueAsNew<typeof refreshApplication>(target, wakes.take());
}
