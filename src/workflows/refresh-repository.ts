import { continueAsNew } from '@temporalio/workflow';
import type { Move, Reached } from '../engine/repository/tally.ts';
import { countOf, shortRevisions } from '../messages/phrases.ts';
import { failureOf } from '../model/failure.ts';
import type { NamespacedName } from '../model/object.ts';
import type { Wake } from '../model/wake.ts';
import { workflowId } from '../model/workflows.ts';
import { createPauses } from './pauses.ts';
import type { RunResult } from './run-result.ts';
import { step } from './steps.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

/**
 * Delays the status updates of unaffected apps, so that they do not compete with the affected apps' syncs.
 */
const HEAD_START_MS = 1000;
const BATCH = 100;
const MOST_NAMED = 5;

/**
 * Handles a push to a Git repository. The step `findReached` wakes `refreshApplication` for each app that
 * reads a changed file. The other apps only get the new revision written to their status, in batches. If
 * another push arrives, it is handled before the remaining batches.
 */
export async function refreshRepository(repository: NamespacedName, carried?: Wake): Promise<RunResult> {
  const wakes = collectWakes(carried);
  const pauses = createPauses(wakes, () => Promise.resolve());
  const options = { server: workflowId('repository', repository) };
  const whys: string[] = [];
  let [refreshed, advanced] = [0, 0];

  function count(reached: Reached): void {
    refreshed += reached.refreshed;
    whys.push(...reached.whys.slice(0, MOST_NAMED - whys.length));
  }

  /**
   * Writes the new revision to the unaffected apps. Returns false if a wake or a long history interrupted it.
   * At least one batch is always written, so a busy repository still makes progress.
   */
  async function advance(moves: readonly Move[], reason: string): Promise<boolean> {
    for (const { from, to, apps } of moves) {
      for (let waiting = apps; waiting.length > 0;) {
        const batch = waiting.slice(0, BATCH);
        const summary = `update the revision of ${countOf(batch.length, 'app')} to ${shortRevisions(to)}`;
        const result = await step('advanceRevisions', summary, { from, to, apps: batch, reason }, options);
        count(result);
        advanced += result.advanced;
        waiting = [...result.left, ...waiting.slice(BATCH)];
        if (wakes.isPending() || historyIsLong()) return false;
      }
    }
    return true;
  }

  while (!historyIsLong()) {
    const wake = wakes.take() ?? { reason: 'a timer' };
    const { reason } = wake;
    try {
      const found = await step(
        'findReached',
        `find the affected apps: ${reason}`,
        { ...repository, reason },
        options,
      );
      count(found);
      if (found.refreshed > 0 && found.others.length > 0)
        await wakes.wait('letting the affected apps sync first', HEAD_START_MS);
      if (!(await advance(found.others, reason))) wakes.add(wake);
      pauses.reset();
    } catch (error) {
      await pauses.after(failureOf(error));
      wakes.add(wake);
    }
    if (wakes.isPending()) continue;
    const named = whys.length > 0 ? ` (${whys.join('; ')}${refreshed > whys.length ? '; …' : ''})` : '';
    return {
      summary: `Refreshed ${countOf(refreshed, 'app')}${named}, and updated the revision of ${advanced} more.`,
    };
  }
  return continueAsNew<typeof refreshRepository>(repository, wakes.take());
}
