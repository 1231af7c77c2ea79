import type { StepFailure } from '../../model/failure.ts';
import { describeKey, type ResourceKey } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import { ConditionType, someOf } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { LIVE_STATE_FAILED } from '../destination/resolve.ts';
import { final, orFinal } from '../failures.ts';
import type { Plan } from '../plan/rules/plan.ts';
import type { Attempt } from '../sync/attempt.ts';
import { effectsOfPlan } from './plan-effects.ts';
import { destroys, effectOn, type PlannedEffect } from './rules/effects.ts';
import { hadPartialPreview, notShown, shownTarget, targetOfPreview } from './rules/shown.ts';

function outdated(why: string): StepFailure {
  return final(ConditionType.sync, `the sync was stopped, because ${why}: preview it again`, 'outdated');
}

function requireShown({ state }: Attempt, effects: readonly PlannedEffect[]): void {
  const others = notShown(state.operation, effects).map((effect) => `${effect.verb} ${describeKey(effect)}`);
  if (others.length > 0) throw outdated(`it would ${someOf(others)}, which its preview did not show`);
}

/** Fails if the sync had a preview, and its plan would do anything that the preview did not show. */
export async function requirePlanAsShown(
  context: StepContext,
  attempt: Attempt,
  planned: { readonly plan: Plan; readonly project: Project },
): Promise<void> {
  const { state, progress } = attempt;
  const target = shownTarget(state.operation);
  if (target === undefined) return;
  if (target !== targetOfPreview(state, progress, planned.plan.revisions))
    throw outdated('its revision, source, destination or options have changed since its preview');
  const effects = await orFinal(context, ConditionType.comparison, LIVE_STATE_FAILED, () =>
    effectsOfPlan(context, attempt, planned),
  );
  // A partial preview lists no recreates. `askingIfNotShown` makes each of them wait for a confirmation instead.
  const listable = effects.filter(({ verb }) => verb !== 'recreate' || !hadPartialPreview(state.operation));
  // For a retry, check only deletions and recreates. The earlier attempt's hooks or a controller may have changed
  // objects that the retry has to apply again.
  requireShown(attempt, state.retryCount ? listable.filter(destroys) : listable);
}

/**
 * Checks a wave's prunes against the preview. The gate is asked again at each wave, and may by then allow a deletion
 * that the preview showed as kept.
 */
export function requirePrunesAsShown(attempt: Attempt, pruned: readonly ResourceKey[]): void {
  requireShown(
    attempt,
    pruned.map((key) => effectOn(key, 'delete')),
  );
}
