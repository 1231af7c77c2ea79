import type { Project } from '../../model/project.ts';
import type { StepContext } from '../context.ts';
import type { Plan } from '../plan/rules/plan.ts';
import type { Wave } from '../plan/rules/waves.ts';
import type { Attempt, Hold } from '../sync/attempt.ts';
import { type JudgedPrune, judgePrunes } from '../sync/prune.ts';
import { settleConfirmations } from './in-sync.ts';
import { unconfirmedOf } from './rules/question.ts';
import { requirePrunesAsShown } from '../preview/as-shown.ts';

/**
 * Checks a wave's prunes against the preview, and asks for any confirmations. If the wave needs one, the request
 * includes the prunes of later waves, so that one answer covers the whole sync.
 */
export async function confirmPrunes(
  context: StepContext,
  attempt: Attempt,
  { wave, ...planned }: { readonly plan: Plan; readonly project: Project; readonly wave: Wave },
  judged: readonly JudgedPrune[],
): Promise<Hold | undefined> {
  if (judged.length === 0) return undefined;
  const { waves } = planned.plan;
  const later = unconfirmedOf(judged).length > 0 ? waves.slice(waves.indexOf(wave) + 1) : [];
  const tasks = later.flatMap(({ prune }) => prune);
  const all = [...judged, ...(await judgePrunes(context, attempt, planned, tasks))];
  const pruned = all.filter(({ live }) => live !== undefined).map(({ task }) => task);
  requirePrunesAsShown(attempt, pruned);
  return settleConfirmations(context, attempt, { pruned, unconfirmed: unconfirmedOf(all) });
}
