import { revisionsOf, sourcesDigest, sourcesOf } from '../../model/target.ts';
import { ConditionType } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { final } from '../failures.ts';
import { revisionsNow } from '../source/revision.ts';
import type { Attempt, Hold } from './attempt.ts';
import { givesWay } from './rules/next-attempt.ts';
import type { TaskResult } from './rules/task-results.ts';

/** Ends an automated sync that is only waiting, if a newer change is queued behind it. That change may be the fix. */
export async function giveWayToNewerChange(
  context: StepContext,
  { dest: { app }, state: { syncResult } }: Attempt,
  { message }: Hold,
  found: readonly TaskResult[] = [],
): Promise<void> {
  const results = found.map(({ result }) => result);
  if (!givesWay(app, results)) return;
  const sources = sourcesOf(app.spec);
  if (sourcesDigest(sources) === sourcesDigest(sourcesOf(syncResult))) {
    // A retry may be at a newer revision than the last comparison, so ask the repository which one is the newest.
    const newest = await revisionsNow(context, app, sources).catch(() => undefined);
    if (newest === undefined || newest.join() === revisionsOf(syncResult).join()) return;
  }
  throw final(ConditionType.sync, `${message}; a newer revision takes its place`, 'outdated');
}
