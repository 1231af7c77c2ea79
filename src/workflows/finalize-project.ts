import { continueAsNew } from '@temporalio/workflow';
import { failureOf } from '../model/failure.ts';
import type { NamespacedName } from '../model/object.ts';
import type { RunResult } from './run-result.ts';
import { createPauses } from './pauses.ts';
import { step } from './steps.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

/** The Application watch normally wakes this workflow. The timer is a fallback in case a wake is lost. */
const FALLBACK_MS = 600_000;

/** Removes the finalizer of a deleted AppProject once no Application uses the project. */
export async function finalizeProject(project: NamespacedName): Promise<RunResult> {
  const wakes = collectWakes();
  // An AppProject has no conditions, so a failure is visible only in the log and in this run's history.
  const pauses = createPauses(wakes, () => Promise.resolve());
  while (!historyIsLong()) {
    try {
      wakes.take();
      const { usedBy } = await step(
        'releaseProject',
        'remove the finalizer if the project is unused',
        project,
      );
      if (usedBy === undefined && !wakes.isPending()) return { summary: 'no Application uses the project' };
      await wakes.wait(`waiting for the deletion of ${usedBy}`, FALLBACK_MS);
    } catch (error) {
      await pauses.after(failureOf(error));
    }
  }
  return continueAsNew<typeof finalizeProject>(project);
}
