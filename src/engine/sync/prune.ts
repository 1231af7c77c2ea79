import { describeKey, keyOf, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import type { StepContext } from '../context.ts';
import { eachOf, isOwn, readListed, readLive } from '../destination/live.ts';
import type { AppDestination } from '../destination/open.ts';
import { keyRefusal } from '../project/policy.ts';
import { deleteExactly, handOver } from '../removal/delete.ts';
import { openPruneGate } from '../removal/prune-gate.ts';
import type { Heir, Objection } from '../removal/rules/types.ts';
import { someOf } from '../../state/conditions.ts';
import type { Attempt, Hold } from './attempt.ts';
import type { Plan } from '../plan/rules/plan.ts';
import { isHook, isSkipped } from './rules/hooks.ts';
import type { PruneTask } from '../plan/rules/waves.ts';
import { syncOption } from './rules/sync-options.ts';
import type { TaskOutcome } from './rules/task-results.ts';
import { confirmedIn } from '../confirmation/rules/answer.ts';

const PROPAGATIONS = { background: 'Background', orphan: 'Orphan' } as const;

/**
 * A prune task after reading the live object. Either it needs no deletion (`outcome`), or `live` is the object to
 * delete once there is no `objection`.
 */
export interface JudgedPrune {
  readonly task: PruneTask;
  readonly outcome?: TaskOutcome;
  readonly objection?: Objection;
  readonly live?: KubeObject;
  /** For an object that is not pruned because another app wants it. */
  readonly handOver?: { readonly live: KubeObject; readonly heir: Heir };
}

export const PRUNED: TaskOutcome = { status: 'Pruned', hookPhase: 'Succeeded', message: 'pruned' };

function skipped(why: string): TaskOutcome {
  return { status: 'PruneSkipped', hookPhase: 'Succeeded', message: `ignored (${why})` };
}

/** The object that was planned for pruning, if the live one is still that object. */
export async function stillThere(dest: AppDestination, task: PruneTask): Promise<KubeObject | undefined> {
  const live = await readListed(dest, task);
  return live?.metadata.uid === task.uid ? live : undefined;
}

/** Whether the source still has this object under another API group. One object can be served under two. */
async function isWantedUnderOtherGroup(
  dest: AppDestination,
  live: KubeObject,
  { wanted }: Plan,
): Promise<boolean> {
  const { kind, name, namespace } = keyOf(live);
  const twins = wanted.filter((key) => key.kind === kind && key.name === name && key.namespace === namespace);
  return (await eachOf(twins, (twin) => readLive(dest, twin))).some(
    (twin) => twin?.metadata.uid === live.metadata.uid,
  );
}

/** Reads each object afresh and asks the deletion gate about it. All are judged before any is deleted. */
export async function judgePrunes(
  context: StepContext,
  { dest, state }: Attempt,
  { plan, project }: { readonly plan: Plan; readonly project: Project },
  tasks: readonly PruneTask[],
): Promise<JudgedPrune[]> {
  if (!plan.prune) return tasks.map((task) => ({ task, outcome: skipped('requires pruning') }));
  const confirmed = state.operation.sync?.dryRun ? () => true : confirmedIn(dest.app, Date.now());
  const objectionTo = openPruneGate(context, { dest, state }, plan, confirmed);
  return eachOf(tasks, async (task): Promise<JudgedPrune> => {
    const refusal = keyRefusal(project, dest.cluster, task);
    if (refusal !== undefined) return { task, outcome: skipped(refusal) };
    const live = await stillThere(dest, task);
    if (live === undefined) return { task, outcome: PRUNED };
    if (
      !isOwn(dest, live) ||
      isHook(live) ||
      isSkipped(live) ||
      (await isWantedUnderOtherGroup(dest, live, plan))
    )
      return { task, outcome: skipped('no longer extraneous') };
    const objection = await objectionTo(live);
    if (objection?.kind !== 'keep') return { task, live, objection };
    const { reason, message, heir } = objection;
    return {
      task,
      outcome: skipped(reason === 'option' ? 'no prune' : message),
      handOver: heir && { live, heir },
    };
  });
}

/** The reason for the wave to wait, if the gate holds back any prune. The wave then prunes nothing. */
export function pruneHold(judged: readonly JudgedPrune[]): Hold | undefined {
  const unconfirmed = judged.filter(({ objection }) => objection?.kind === 'confirm');
  if (unconfirmed.length > 0) {
    const names = someOf(unconfirmed.map(({ task }) => describeKey(task)));
    const cause = unconfirmed.find(({ objection }) => objection?.reason !== 'option')?.objection;
    const why = cause ? `: ${cause.message}` : '';
    return { waiting: 'confirmation', message: `waiting for pruning confirmation of ${names}${why}` };
  }
  const held = judged.find(({ objection }) => objection !== undefined);
  return (
    held && {
      waiting: 'resources',
      message: `waiting to prune ${describeKey(held.task)}: ${held.objection?.message}`,
    }
  );
}

/** Acts on a judged prune: deletes the object, hands it over to another app, or does nothing. */
export async function carryOutPrune(
  dest: AppDestination,
  { live, handOver: given, outcome = PRUNED }: JudgedPrune,
  wave: { readonly plan: Plan; readonly awaits: boolean },
): Promise<TaskOutcome> {
  if (given) await handOver(dest, given.live, given.heir);
  return live ? pruneObject(dest, live, wave) : outcome;
}

async function pruneObject(
  dest: AppDestination,
  live: KubeObject,
  { plan, awaits }: { readonly plan: Plan; readonly awaits: boolean },
): Promise<TaskOutcome> {
  const policy = syncOption('PrunePropagationPolicy', plan.options);
  const propagation = policy === 'background' || policy === 'orphan' ? PROPAGATIONS[policy] : 'Foreground';
  if (live.metadata.deletionTimestamp === undefined && !(await deleteExactly(dest, live, propagation))) {
    const now = await readLive(dest, versionedKeyOf(live));
    if (now?.metadata.uid === live.metadata.uid) return skipped('changed while it was being pruned');
  }
  // An app that prunes itself is deleted only after this sync has ended, so waiting for that would deadlock.
  const waits = awaits && live.metadata.uid !== dest.app.metadata.uid;
  return { ...PRUNED, hookPhase: waits ? 'Running' : 'Succeeded', change: 'pruned' };
}
