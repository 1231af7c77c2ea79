import type { RolloutRequest } from '../../engine/rollout/rules/requests.ts';
import { controlsOf } from '../../engine/rollout/rules/controls.ts';
import { isRolling } from '../../engine/rollout/rules/steps.ts';
import { ROLLOUT_STATE, stateOf } from '../../engine/rollout/rules/state.ts';
import { DORMANT_ROLLOUT } from '../../engine/sets/rules/dormant.ts';
import { retryConflicts } from '../../kube/conflicts.ts';
import { Kind } from '../../kube/kinds.ts';
import { type ApplicationSet, SetAnnotation } from '../../model/applicationset.ts';
import { InputError } from '../../messages/errors.ts';
import { keyOf } from '../../model/object.ts';
import {} from '../apps.ts';
import { BY_CLI, type Installation } from '../installation.ts';
import { getSet } from '../sets.ts';
import { statesOf } from '../wait/watch.ts';

export async function getRollingSet(installation: Installation, text: string): Promise<ApplicationSet> {
  const set = await getSet(installation, text);
  if (!isRolling(set))
    throw new InputError(`${text} has no rollout: its spec.strategy is not a RollingSync with steps`);
  const dormant = set.status?.conditions?.find(({ type }) => type === DORMANT_ROLLOUT);
  if (dormant) throw new InputError(`${text} has no rollout: ${dormant.message}`);
  return set;
}

/**
 * Builds a request from the current set and writes it, starting over if the set changed in between. Returns the
 * message for the user.
 */
export async function askRollout(
  installation: Installation,
  text: string,
  request: (set: ApplicationSet) => RolloutRequest,
): Promise<string> {
  return retryConflicts(async () => {
    const set = await getRollingSet(installation, text);
    const { annotations, message } = request(set);
    const metadata = { annotations, resourceVersion: set.metadata.resourceVersion };
    await installation.client.patch(keyOf(set), 'merge', { metadata }, BY_CLI);
    return message;
  });
}

/**
 * Whether the rollout's state is about to change: a pass has written the state but not yet the status, or has
 * not yet processed an undo or a resume.
 */
function isUnsettled(set: ApplicationSet): boolean {
  const state = stateOf(set);
  const shown = set.status?.conditions?.find(({ type }) => type === ROLLOUT_STATE);
  const isResumed = state?.phase === 'Aborted' && controlsOf(set).aborted.length === 0;
  const isUndone = set.metadata.annotations?.[SetAnnotation.undo] !== undefined;
  return isResumed || isUndone || (state !== undefined && shown?.message !== state.message);
}

/** Calls `isLast` with each new state of the set, and returns the first state that it accepts. */
export async function followRollout(
  installation: Installation,
  set: ApplicationSet,
  isLast: (state: ApplicationSet) => boolean | Promise<boolean>,
  onTrouble: (message: string) => void,
): Promise<ApplicationSet> {
  for await (const state of statesOf(installation, Kind.applicationSet, set, onTrouble)) {
    if (state === undefined || !isRolling(state)) break;
    if (!isUnsettled(state) && (await isLast(state))) return state;
  }
  throw new InputError(`${set.metadata.name} was deleted, or has no rollout any more`);
}
