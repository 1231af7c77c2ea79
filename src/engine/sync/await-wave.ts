import { type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { isPending } from '../../state/results.ts';
import type { StepContext } from '../context.ts';
import { eachOf, readLive } from '../destination/live.ts';
import { hookOutcome, resourceOutcome } from './apply.ts';
import type { Hold } from './attempt.ts';
import { giveWayToNewerChange } from './give-way.ts';
import { type OpenWave, openWave, type WaveInput, type WaveOutcome } from './open-wave.ts';
import { PRUNED, stillThere } from './prune.ts';
import { onDestination } from './refusals.ts';
import { releaseHook, stampOf } from './release-hook.ts';
import { isHook } from './rules/hooks.ts';
import type { PruneTask } from '../plan/rules/waves.ts';
import { resultOf, resultOfKey, type TaskResult, waitingMessage } from './rules/task-results.ts';
import { delayEndMs, stillPending } from './rules/wave-delay.ts';
import { stateOfResults } from './rules/wave-progress.ts';

/** Re-reads the entries that the wave still waits for, and those whose results did not fit in the status. */
async function observe(
  context: StepContext,
  { attempt: { dest }, wave, awaits, recorded }: OpenWave,
): Promise<TaskResult[]> {
  async function pruned(task: PruneTask): Promise<TaskResult | undefined> {
    const earlier = recorded(task);
    if (earlier ? !isPending(earlier) : !awaits) return earlier && { result: earlier };
    const isTerminating = (await stillThere(dest, task))?.metadata.deletionTimestamp !== undefined;
    if (!earlier && !isTerminating) return undefined;
    return resultOfKey(task, wave.phase, { ...PRUNED, hookPhase: isTerminating ? 'Running' : 'Succeeded' });
  }

  async function applied(object: KubeObject): Promise<TaskResult | undefined> {
    const key = versionedKeyOf(object);
    const earlier = recorded(key);
    if (earlier ? !isPending(earlier) : !awaits) return earlier && { result: earlier };
    const live = await readLive(dest, key);
    // A hook that Argo CD started, before Tiphys took over, has no stamp.
    const own = live && (stampOf(live) ?? stampOf(object)) === stampOf(object) ? live : undefined;
    const outcome = isHook(object)
      ? await hookOutcome(context, dest, own)
      : await resourceOutcome(context, dest, live, earlier?.message ?? '');
    return resultOf(object, wave.phase, outcome);
  }

  const tasks = [...(await eachOf(wave.prune, pruned)), ...(await eachOf(wave.apply, applied))];
  return tasks.filter((task) => task !== undefined);
}

/** Removes the hooks' finalizers. Call it only after their results are in the status. */
async function releaseHooks({ attempt: { dest }, wave }: OpenWave): Promise<void> {
  await eachOf(wave.apply.filter(isHook), async (hook) => {
    const live = await readLive(dest, versionedKeyOf(hook));
    if (live && stampOf(live) === stampOf(hook)) await releaseHook(dest, live);
  });
}

/** Records a wave's state from the results of all its entries. Returns a hold if the wave must still wait. */
export async function recordVerdict(
  context: StepContext,
  open: OpenWave,
  found: readonly TaskResult[],
): Promise<{ outcome: WaveOutcome; hold?: Hold }> {
  const delayEnd = delayEndMs(open, open.attempt.dest.settings.inherited.waveDelayMs, Date.now());
  const isDelayed = delayEnd !== undefined && stateOfResults(found) === 'done';
  const tasks = delayEnd === undefined ? found : found.map(stillPending);
  const state = isDelayed ? 'applied' : stateOfResults(tasks);
  const message = isDelayed
    ? 'waiting for the delay between waves'
    : state === 'applied'
      ? waitingMessage(found)
      : undefined;
  const untilMs = tasks.reduce(
    (first, { health }) => Math.min(first, health?.changesAtMs ?? Infinity),
    delayEnd ?? Infinity,
  );
  const hold = message === undefined ? undefined : ({ waiting: 'resources', message, untilMs } as const);
  const outcome = await open.record({ state, tasks, hold });
  if (hold && !isDelayed) await giveWayToNewerChange(context, open.attempt, hold, found);
  if (state === 'done') await onDestination({}, () => releaseHooks(open));
  return { outcome, hold };
}

/** Checks whether an applied wave is done: its resources are healthy, its hooks have ended and its prunes are gone. */
export async function awaitWave(context: StepContext, input: WaveInput): Promise<WaveOutcome> {
  const open = await openWave(context, input);
  if (open.before.state !== 'applied') return open.outcome();
  const { outcome, hold } = await recordVerdict(
    context,
    open,
    await onDestination(input, () => observe(context, open)),
  );
  if (hold) throw open.attempt.waitFor(hold);
  return outcome;
}
