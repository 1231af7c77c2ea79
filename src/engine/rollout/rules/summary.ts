import { publicMessage } from '../../../state/conditions.ts';
import { activeUndo, releaseName } from './release.ts';
import type { Release, RolloutState, StepState } from './state.ts';
import type { StepAssignment } from './assign-releases.ts';

const LONGEST_FAILURE = 500;

export function stepStateOf({ release, progress, has, healthySince }: StepAssignment): StepState {
  const { phase, cleared, failure } = progress ?? {};
  return {
    run: release?.run,
    has,
    phase,
    cleared,
    failure: failure && publicMessage(failure, LONGEST_FAILURE),
    healthySince,
  };
}

/**
 * The phase and message of the whole rollout. In a queue several steps may be busy. The highest one sets the
 * phase, because its release will be the next to complete.
 */
export function summaryOf(
  assignments: readonly StepAssignment[],
  releases: readonly Release[],
): Pick<RolloutState, 'phase' | 'step' | 'message'> {
  const undo = activeUndo(releases);
  const back = undo && `${undo.undoes?.by} took it back to ${releaseName(undo)}`;
  const stops = assignments.filter(({ progress }) => progress?.phase !== undefined).toReversed();
  const lead = stops.find(({ progress }) => progress?.phase !== 'Aborted') ?? stops[0];
  if (lead?.progress?.phase === undefined)
    return back
      ? { phase: 'Undone', message: `${back}, where it stays until the apps' inputs change` }
      : { phase: 'Complete', message: 'Every step is Healthy at the target' };
  const messages = [back, ...[lead, ...stops].map(({ progress }) => progress?.message)].filter(Boolean);
  return {
    phase: lead.progress.phase,
    step: lead.step,
    message: publicMessage([...new Set(messages)].join('. ')),
  };
}
