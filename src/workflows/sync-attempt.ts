import type { HeldHooks } from '../engine/sync/interruptions.ts';
import type { PlannedInput } from '../engine/plan/load-plan.ts';
import type { WaveOutcome } from '../engine/sync/open-wave.ts';
import type { PlanSummary, WaveSummary } from '../engine/plan/plan-sync.ts';
import type { RunningOperation } from '../engine/sync/read-operation.ts';
import type { AttemptVerdict } from '../engine/sync/rules/end-operation.ts';
import { countOf } from '../messages/phrases.ts';
import { failureOf } from '../model/failure.ts';
import { label } from './labels.ts';
import type { Pauses } from './pauses.ts';
import { MOST_LOCAL_RESOURCES, step } from './steps.ts';

/** The state that one run of `syncApplication` keeps across attempts. */
export interface SyncRun {
  readonly pauses: Pauses;
  server?: string;
  /**
   * The current attempt's hooks, kept so that their finalizers can be removed even if the Application
   * disappears.
   */
  hooks?: HeldHooks;
}

/**
 * Runs one attempt of an operation: resolves the destination and the revision, renders, plans, and applies
 * the plan.
 */
export async function runAttempt(found: RunningOperation, run: SyncRun): Promise<AttemptVerdict> {
  const { operation, planned } = found;
  const onCluster = { server: found.destination };
  const onRepository = { server: found.repositories };
  let { revisions } = found;
  try {
    const cluster = await step(
      'resolveDestination',
      'resolve the destination',
      { handle: operation, probe: !planned },
      onCluster,
    );
    run.server = cluster.server;
    if (revisions.length === 0)
      revisions = await step('resolveRevision', 'resolve the revision', { handle: operation }, onRepository);
    // The refresh has usually made this rendering already, and then `render` only looks it up.
    const source =
      planned || found.local
        ? undefined
        : await step('render', 'render', { handle: operation, cluster, revisions }, onRepository);
    const rendering = source?.rendered.rendering;
    const plan = await step(
      'planSync',
      'check the project, and plan',
      { operation, cluster, revisions, rendering },
      onCluster,
    );
    if ('refusal' in plan) return { phase: 'Failed', message: plan.refusal, revisions };

    ({ revisions } = plan);
    const attempt = `${operation.operation}.${operation.attempt}`;
    run.hooks = plan.hooks.length > 0 ? { cluster, attempt, keys: plan.hooks } : undefined;
    return await followPlan(
      plan,
      { operation, cluster, revisions, rendering, plan: plan.digest },
      run.pauses,
      onCluster.server,
    );
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind !== 'final') throw error;
    const { message, cause } = failure;
    if (cause === 'outdated') return { phase: 'Failed', message, final: true, revisions };
    return cause === 'termination' || cause === 'timeout' || cause === 'deletion'
      ? { phase: 'Failed', message, final: true, stoppedBy: cause, revisions }
      : { phase: 'Error', message, revisions };
  }
}

/**
 * Applies a plan: first the dry run, unless an earlier run has already begun this plan, then each wave in
 * order. If a wave fails or the operation times out, the SyncFail hooks run.
 */
async function followPlan(
  plan: PlanSummary,
  input: PlannedInput,
  pauses: Pauses,
  server: string,
): Promise<AttemptVerdict> {
  /**
   * Applies one wave. If its state is then `applied`, it is still waiting for hooks or health, and
   * `awaitWave` checks those at each wake.
   */
  async function runWave(
    { phase, wave, label: name, size }: WaveSummary,
    failure?: string,
  ): Promise<WaveOutcome> {
    const options = { server, slow: size > MOST_LOCAL_RESOURCES };
    const own = { ...input, wave: { phase, wave }, failure };
    const onWait = (): void => label({ cluster: input.cluster.server, revision: input.revisions.join() });
    const applied = await pauses.until(
      (lastTry) => step('applyWave', name, { ...own, lastTry }, options),
      onWait,
    );
    if (applied.state === 'applied' && applied.wait) {
      onWait();
      pauses.reset();
      await pauses.after(applied.wait);
    }
    const outcome =
      applied.state === 'applied'
        ? await pauses.until(
            (lastTry) => step('awaitWave', `check ${name}`, { ...own, lastTry }, options),
            onWait,
          )
        : applied;
    pauses.reset();
    return outcome;
  }

  async function runSyncFailHooks(message: string, stoppedBy?: 'timeout'): Promise<AttemptVerdict> {
    const verdict = { phase: 'Failed', message, final: stoppedBy !== undefined, stoppedBy } as const;
    for (const wave of plan.onFailure) {
      const outcome = await runWave(wave, message);
      if (outcome.state === 'failed')
        return { ...verdict, message: `${message}; a SyncFail hook failed too: ${outcome.message}` };
    }
    return verdict;
  }

  if (plan.failure !== undefined) return runSyncFailHooks(plan.failure);
  if (!plan.begun) {
    const size = plan.waves.reduce((sum, wave) => sum + wave.size, 0);
    const { refusal } = await pauses.until((lastTry) =>
      step(
        'dryRunSync',
        `dry run of ${countOf(size, 'resource')}`,
        { ...input, lastTry },
        { server, slow: size > MOST_LOCAL_RESOURCES },
      ),
    );
    if (refusal !== undefined) return { phase: 'Failed', message: refusal };
    if (plan.dryRunOnly) return { phase: 'Succeeded' };
    if (plan.createsNamespace)
      await pauses.until((lastTry) =>
        step('createNamespace', 'create the namespace', { ...input, lastTry }, { server }),
      );
  }
  try {
    for (const wave of plan.waves) {
      const outcome = await runWave(wave);
      if (outcome.state === 'failed') return await runSyncFailHooks(outcome.message);
    }
    return { phase: 'Succeeded' };
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind !== 'final' || failure.cause !== 'timeout') throw error;
    return runSyncFailHooks(failure.message, 'timeout');
  }
}
