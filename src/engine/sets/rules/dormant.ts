import type { ApplicationSet, SetCondition } from '../../../model/applicationset.ts';
import { ROLLOUT_STATE } from '../../rollout/rules/state.ts';

export const DORMANT_ROLLOUT = 'RolloutDormant';

/** A set as the controller takes it. `dormant` says that its strategy was taken out. */
export type EffectiveSet = ApplicationSet & { readonly dormant?: true };

/**
 * With progressive syncs off, Argo CD passes over a strategy; to wake it would deploy apps that are manual. A set that
 * Tiphys has rolled out stays awake, since its apps would otherwise all sync at once.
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
