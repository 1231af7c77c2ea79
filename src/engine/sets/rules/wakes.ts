import type { Application } from '../../../model/application.ts';
import { SetAnnotation, type ApplicationSet, type NestedGenerator } from '../../../model/applicationset.ts';
import { digestOf } from '../../../formats/digest.ts';
import { canonicalJson } from '../../../formats/json.ts';
import { hasOperation } from '../../../model/target.ts';
import type { Wake } from '../../../model/wake.ts';
import { Annotation } from '../../../model/names.ts';
import { recordOf as appRecordOf } from '../../../state/app-record.ts';
import { progressOf } from '../../../state/progress.ts';
import { ROLLOUT_NOTE, stateOf } from '../../rollout/rules/state.ts';
import { EVENTS_NOTE } from '../../events/rules/of-set.ts';
import { isRolling } from '../../rollout/rules/steps.ts';
import { validateRollout } from '../../rollout/rules/validate.ts';
import { managedDigest } from './managed.ts';
import { allGenerators, originOf, recordOf } from './record.ts';
import { retirementConfirmedBy } from '../../confirmation/rules/retirement.ts';

/** Which of a set's two workflows a watch event wakes. The controller's own status writes wake neither. */
export interface SetWakes {
  readonly appset?: Wake | undefined;
  readonly rollout?: Wake | undefined;
}

function differs<Value>(before: Value, after: Value, part: (value: Value) => unknown): boolean {
  return canonicalJson(part(before)) !== canonicalJson(part(after));
}

/**
 * The annotations whose change should wake a rollout: all but the rollout's own state and pending events. Only
 * the presence of the state counts.
 */
function controlAnnotations({ metadata: { annotations } }: ApplicationSet): unknown {
  return {
    ...annotations,
    [EVENTS_NOTE]: undefined,
    [ROLLOUT_NOTE]: annotations?.[ROLLOUT_NOTE] !== undefined,
  };
}

function whyReconcile(before: ApplicationSet | undefined, after: ApplicationSet): Wake | undefined {
  if (before?.metadata.uid !== after.metadata.uid || before === undefined)
    return { reason: 'the set is new to this worker', checkSource: true };
  if (after.metadata.deletionTimestamp) {
    const moved = differs(before, after, ({ metadata }) => [
      metadata.generation,
      metadata.deletionTimestamp,
      metadata.finalizers,
    ]);
    return moved ? { reason: 'the set is being deleted' } : undefined;
  }
  if (before.metadata.generation !== after.metadata.generation) return { reason: 'its spec changed' };
  const refresh = after.metadata.annotations?.[SetAnnotation.refresh];
  if (refresh !== undefined && refresh !== before.metadata.annotations?.[SetAnnotation.refresh])
    return { reason: 'a refresh was asked for' };
  if (differs(before, after, ({ metadata }) => metadata.annotations?.[SetAnnotation.allowEmpty]))
    return { reason: `${SetAnnotation.allowEmpty} changed`, checkSource: true };
  if (recordOf(before) !== undefined && recordOf(after) === undefined)
    return { reason: 'its record was removed' };
  if (differs(before, after, (set) => validateRollout(set, [])))
    return { reason: "its rollout's annotations changed", checkSource: true };
  const mayDelete =
    recordOf(after)?.awaitsTurn &&
    differs(before, after, (set) => [controlAnnotations(set), stateOf(set)?.deletable]);
  return mayDelete ? { reason: 'a held deletion may now be allowed' } : undefined;
}

/** Whether it is worth waking the rollout. It can do nothing until the apps are generated from the current spec. */
export function canRollOut(set: ApplicationSet): boolean {
  return isRolling(set) && !set.metadata.deletionTimestamp && recordOf(set)?.from === originOf(set);
}

export function wakesForSet(before: ApplicationSet | undefined, after: ApplicationSet | undefined): SetWakes {
  const appset = after && whyReconcile(before, after);
  const rolls = (set: ApplicationSet | undefined): boolean =>
    set !== undefined && isRolling(set) && !set.metadata.deletionTimestamp;
  if (rolls(before) && !rolls(after))
    return { appset, rollout: { reason: 'the set has no rollout any more' } };
  if (after === undefined || !canRollOut(after)) return { appset };
  if (before === undefined) return { appset, rollout: { reason: 'the set is new to this worker' } };
  if (differs(before, after, recordOf))
    return { appset, rollout: { reason: 'its Applications were generated' } };
  const steered = differs(before, after, controlAnnotations);
  return { appset, rollout: steered ? { reason: 'its annotations changed' } : undefined };
}

/** Digests of the app fields whose change wakes its set. Small enough to cache for the apps of all shards. */
export interface AppMarks {
  readonly name: string;
  readonly managed: string;
  readonly summary: string;
  /** The fields that only a rollout reads. */
  readonly progress: string;
}

export function marksOf(app: Application): AppMarks {
  const { sync, health, operationState, conditions } = app.status ?? {};
  const types = conditions?.map(({ type }) => type);
  const { compared, releaseCheck } = appRecordOf(app);
  const { waiting, retryAt } = progressOf(app);
  const own = [compared?.inputs, releaseCheck, waiting, retryAt, app.metadata.annotations?.[Annotation.hold]];
  return {
    name: app.metadata.name,
    managed: `${managedDigest(app)} ${app.metadata.deletionTimestamp} ${retirementConfirmedBy(app)}`,
    summary: `${sync?.status} ${health?.status}`,
    progress: digestOf([sync, health?.status, hasOperation(app), operationState?.phase, types, own]),
  };
}

export function wakesForApp(
  set: ApplicationSet,
  before: AppMarks | undefined,
  after: AppMarks | undefined,
): SetWakes {
  const name = (after ?? before)?.name;
  const rolls = canRollOut(set);
  if (!before || !after || before.managed !== after.managed) {
    const wake = { reason: `Application ${name} was ${!before ? 'created' : after ? 'changed' : 'deleted'}` };
    return { appset: wake, rollout: rolls ? wake : undefined };
  }
  const wake = { reason: `the status of Application ${name} changed` };
  if (!rolls) return before.summary === after.summary ? {} : { appset: wake };
  // A held deletion may be waiting for this app's first comparison.
  const appset = before.summary !== after.summary && recordOf(set)?.deletesMore ? wake : undefined;
  return before.progress === after.progress ? {} : { rollout: wake, ...(appset && { appset }) };
}

export function hasFailed(set: ApplicationSet): boolean {
  return (
    set.status?.conditions?.some(({ type, status }) => type === 'ErrorOccurred' && status === 'True') ?? false
  );
}

export function hasGenerator(set: ApplicationSet, ...kinds: readonly (keyof NestedGenerator)[]): boolean {
  return allGenerators(set.spec.generators).some((generator) =>
    kinds.some((kind) => generator[kind] !== undefined),
  );
}
