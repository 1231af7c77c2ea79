import { describeKey } from '../../../model/object.ts';
import { someOf } from '../../../state/conditions.ts';
import type { WaveProgress } from '../../../state/progress.ts';
import { hasFailed, isPending } from '../../../state/results.ts';
import { isHook } from './hooks.ts';
import { describeWave, type SyncPlan, type Wave } from '../../plan/rules/waves.ts';
import type { TaskResult } from './task-results.ts';

const MAX_NAMES = 3;

type Changes = NonNullable<WaveProgress['changes']>;

/** The initial progress of a plan's waves. */
export function pendingWaves({ waves, onFailure }: SyncPlan): WaveProgress[] {
  return [...waves, ...onFailure].map((wave) => ({
    phase: wave.phase,
    wave: wave.wave,
    label: describeWave(wave),
    size: wave.prune.length + wave.apply.length,
    state: 'pending',
  }));
}

/**
 * Whether the sync waits for a wave's resources to be healthy and its prunes to be gone. As in Argo CD, the last wave
 * does not wait, unless it has hooks and follows other waves.
 */
export function awaitsResources(plan: SyncPlan, wave: Wave): boolean {
  const waves = wave.phase === 'SyncFail' ? plan.onFailure : plan.waves;
  return wave !== waves.at(-1) || (waves.length > 1 && wave.apply.some(isHook));
}

/** The state of a wave whose entries have all been sent. A wave does not fail while one of its hooks is running. */
export function stateOfResults(tasks: readonly TaskResult[]): 'applied' | 'done' | 'failed' {
  const results = tasks.map(({ result }) => result);
  const hookRuns = results.some((result) => isPending(result) && result.hookType !== undefined);
  if (results.some(hasFailed) && !hookRuns) return 'failed';
  return results.some(isPending) ? 'applied' : 'done';
}

function addChanges(total: Changes, change: string, { count, names }: Changes[string]): Changes {
  const before = total[change] ?? { count: 0, names: [] };
  const sum = { count: before.count + count, names: [...before.names, ...names].slice(0, MAX_NAMES) };
  return { ...total, [change]: sum };
}

export function withChanges(before: Changes | undefined, tasks: readonly TaskResult[]): Changes | undefined {
  return tasks.reduce(
    (total, { change, result }) =>
      change ? addChanges(total ?? {}, change, { count: 1, names: [describeKey(result)] }) : total,
    before,
  );
}

/** Summarises a sync's changes, such as `created ConfigMap web/a; pruned ConfigMap web/b`. */
export function describeChanges(waves: readonly WaveProgress[]): string {
  const total = waves
    .flatMap(({ changes = {} }) => Object.entries(changes))
    .reduce<Changes>((sum, [change, tally]) => addChanges(sum, change, tally), {});
  return Object.entries(total)
    .map(([change, { count, names }]) => {
      const more = count > names.length ? ` and ${count - names.length} more` : '';
      return `${change} ${someOf(names)}${more}`;
    })
    .join('; ');
}
