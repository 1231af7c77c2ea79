import { describeKey, keyOf } from '../../model/object.ts';
import { OperationInfo } from '../../model/names.ts';
import { sourcesDigest, sourcesOf } from '../../model/target.ts';
import { ConditionType, someOf } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { final } from '../failures.ts';
import type { Attempt, Hold } from '../sync/attempt.ts';
import { hasNewerChange } from '../sync/rules/next-attempt.ts';
import { settleConfirmations } from './in-sync.ts';
import type { Unconfirmed } from './rules/question.ts';
import { infoOf, restoresEarlier } from '../../state/operation.ts';

/**
 * Asks a person to confirm the recreates that the gate has held back. An automated sync that is waiting for this ends
 * if there is a newer change, which may make the recreate unnecessary.
 */
export async function confirmRecreates(
  context: StepContext,
  attempt: Attempt,
  unconfirmed: readonly Unconfirmed[],
): Promise<Hold | undefined> {
  const { dest, state, progress } = attempt;
  if (unconfirmed.length === 0 && progress.waiting !== 'confirmation') return undefined;
  const names = someOf(unconfirmed.map(({ live }) => describeKey(keyOf(live))));
  const isQueued = infoOf(state.operation, OperationInfo.queued) !== undefined;
  const isAutomated =
    state.operation.initiatedBy?.automated === true && !restoresEarlier(state.operation) && !isQueued;
  const isOvertaken =
    hasNewerChange(dest.app) ||
    sourcesDigest(sourcesOf(state.syncResult)) !== sourcesDigest(sourcesOf(dest.app.spec));
  if (names && progress.waiting === 'confirmation' && isAutomated && isOvertaken)
    throw final(
      ConditionType.sync,
      `a newer change takes the place of this sync, which would recreate ${names}`,
      'outdated',
    );
  await settleConfirmations(context, attempt, { pruned: [], unconfirmed });
  return names
    ? { waiting: 'confirmation', message: `Waiting for confirmation to delete and recreate ${names}` }
    : undefined;
}
