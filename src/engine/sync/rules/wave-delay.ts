import type { WaveProgress } from '../../../state/progress.ts';
import type { SyncPlan, Wave } from '../../plan/rules/waves.ts';
import type { TaskResult } from './task-results.ts';

/**
 * When the delay after a wave ends, or undefined if it is over. The delay lets controllers react to the wave before
 * its health is trusted. The last wave has none.
 */
export function delayEndMs(
  { plan, wave, before }: { readonly plan: SyncPlan; readonly wave: Wave; readonly before: WaveProgress },
  delayMs: number | undefined,
  nowMs: number,
): number | undefined {
  if (delayMs === undefined || !plan.waves.slice(0, -1).includes(wave)) return undefined;
  const endMs = (before.startedAt ? Date.parse(before.startedAt) : nowMs) + delayMs;
  return endMs > nowMs ? endMs : undefined;
}

/** Marks a resource that already looks healthy as pending, so that it is checked again after the delay. */
export function stillPending(task: TaskResult): TaskResult {
  const { status, hookType, hookPhase } = task.result;
  const looksDone = status === 'Synced' && hookType === undefined && hookPhase === 'Succeeded';
  return looksDone ? { ...task, result: { ...task.result, hookPhase: 'Running' } } : task;
}
