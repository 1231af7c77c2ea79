import type { ApplicationSet, SetCondition } from '../../../model/applicationset.ts';
import { ROLLOUT_STATE } from '../../rollout/rules/state.ts';

export const DORMANT_ROLLOUT = 'RolloutDormant';

/** A set as the controller acts on it. `dormant` means that `spec.strategy` was removed from this copy. */
export type EffectiveSet = ApplicationSet & { readonly dormant?: true };

/**
 * Drops `spec.strategy` if progressive syncs are off. Argo CD ignores the strategy in that case, and starting to
 * honour it would deploy apps that are only synced manually. A set that Tiphys has already rolled out keeps its
 * strategy, or all its apps would sync at once.
 */
export function effectiveSet(set: ApplicationSet, progressiveSyncs = true): EffectiveSet {
  const { strategy, ...spec } = set.spec;
  const hasRolledOut = set.status?.conditions?.some(({ type }) => type === ROLLOUT_STATE);
  if (
    progressiveSyncs ||
    hasRolledOut ||
    !strategy?.rollingSync?.steps?.length ||
    strategy.type === 'AllAtOnce'
  )
    return set;
  return { ...set, spec, dormant: true };
}

export const dormantCondition: SetCondition = {
  type: DORMANT_ROLLOUT,
  status: 'True',
  reason: 'ProgressiveSyncsOff',
  message:
    'spec.strategy has no effect, because progressive syncs were off in Argo CD: start the workers with --progressive-syncs',
};
