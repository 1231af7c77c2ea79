import { continueAsNew } from '@temporalio/workflow';
import { failureOf } from '../model/failure.ts';
import type { NamespacedName } from '../model/object.ts';
import { createPauses } from './pauses.ts';
import type { RunResult } from './run-result.ts';
import { step } from './steps.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

/**
 * Sends the queued notifications about one app or ApplicationSet to one receiver, oldest first, and ends when
 * the queue is empty. The messages, the retry count and the next retry time are stored in the cluster, so a
 * new run can resume the work of a lost one.
 */
export async function deliverNotifications(queue: NamespacedName): Promise<RunResult> {
  const wakes = collectWakes();
  const pauses = createPauses(wakes, () => Promise.resolve());
  while (!historyIsLong()) {
    try {
      wakes.take();
      const { summary, waitMs } = await step('deliverNext', 'send the oldest message', queue, { slow: true });
      pauses.reset();
      if (waitMs === undefined && !wakes.isPending()) return { summary };
      if (waitMs) await wakes.wait(summary, waitMs);
    } catch (error) {
      await pauses.after(failureOf(error));
    }
  }
  return continueAsNew<typeof deliverNotifications>(queue);
}
