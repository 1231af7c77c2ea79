import { continueAsNew } from '@temporalio/workflow';
import { failureOf } from '../model/failure.ts';
import type { NamespacedName } from '../model/object.ts';
import { label } from './labels.ts';
import type { RunResult } from './run-result.ts';
import { createPauses } from './pauses.ts';
import { step } from './steps.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

/** The Application watch normally wakes this workflow. The timer is a fallback in case a wake is lost. */
const FALLBACK_MS = 600_000;

/**
 * Stays open while an Application is unhealthy or failing, so that one query in Temporal's UI lists all such
 * apps. It does no other work. A closed run's search attributes cannot be updated, so only an open run can
 * show an app's current state.
 */
export async function flagApplication(target: NamespacedName): Promise<RunResult> {
  const wakes = collectWakes();
  const pauses = createPauses(wakes, () => Promise.resolve());
  let last = 'nothing';
  while (!historyIsLong()) {
    try {
      wakes.take();
      const { problem, project } = await step('readAttention', 'check the app for problems', target);
      if (problem === undefined && !wakes.isPending()) return { summary: `resolved: ${last}` };
      if (problem === undefined) continue;
      last = `${problem.type}: ${problem.message}`;
      label({ project, outcome: problem.type });
      pauses.reset();
      await wakes.wait(last, FALLBACK_MS);
    } catch (error) {
      await pauses.after(failureOf(error));
    }
  }
  return continueAsNew<typeof flagApplication>(target);
}
