import { setTimeout as sleep } from 'node:timers/promises';
import { canonicalJson } from '../../formats/json.ts';
import type { Application } from '../../model/application.ts';
import { type Failure, failureOf, superseded } from '../../model/failure.ts';
import { keyOf, keyText, type ResourceKey } from '../../model/object.ts';
import type { ResourceResult } from '../../model/operation.ts';
import { advanced } from '../../state/advance.ts';
import type { AppChange } from '../../state/applications.ts';
import {
  isWave,
  type OperationProgress,
  progressOf,
  type WaveProgress,
  type WaveRef,
} from '../../state/progress.ts';
import type { StepContext } from '../context.ts';
import { type Attempt, type Hold, openAttempt } from './attempt.ts';
import { loadPlan, type PlannedInput, requirePlan } from '../plan/load-plan.ts';
import type { LastTry } from './refusals.ts';
import type { Plan } from '../plan/rules/plan.ts';
import type { Wave } from '../plan/rules/waves.ts';
import { failureMessage, type TaskResult } from './rules/task-results.ts';
import { awaitsResources, pendingWaves, withChanges } from './rules/wave-progress.ts';

/** How long a step retries its status write. No other step knows what this one has written to the cluster. */
const RECORD_RETRY_MS = 10_000;
const RECORD_PAUSE_MS = 250;

export interface WaveInput extends PlannedInput, LastTry {
  readonly wave: WaveRef;
  /** For a SyncFail wave: why the attempt has failed. */
  readonly failure?: string;
}

export type WaveOutcome =
  /** `wait` is set if the step has just checked the wave, so the workflow waits for a wake before checking again. */
  | { readonly state: 'applied' | 'done'; readonly wait?: Failure }
  | { readonly state: 'failed'; readonly message: string };

/** The progress that one step has made on a wave. */
export interface WaveAdvance extends Pick<WaveProgress, 'state' | 'sent'> {
  readonly tasks: readonly TaskResult[];
  readonly hold?: Hold;
}

/** One wave of an attempt, as opened by one step. */
export interface OpenWave {
  readonly attempt: Attempt;
  readonly plan: Plan;
  readonly wave: Wave;
  /** Whether the sync waits for this wave's resources to be healthy, and for its prunes to be gone. */
  readonly awaits: boolean;
  /** The wave's recorded progress when the step began. */
  readonly before: WaveProgress;
  /** An entry's result in the status. In a large sync, the status has no room for some results. */
  readonly recorded: (key: ResourceKey) => ResourceResult | undefined;
  /** Fails if the attempt is over, or another run of this step has recorded progress on the wave meanwhile. */
  readonly confirm: () => Promise<void>;
  /** The recorded outcome of a wave whose entries have all been sent. */
  outcome(): WaveOutcome;
  record(advance: WaveAdvance): Promise<WaveOutcome>;
}

export async function openWave(context: StepContext, input: WaveInput): Promise<OpenWave> {
  const attempt = await openAttempt(context, input, () => input.wave.phase === 'SyncFail');
  const plan = await loadPlan(context, attempt, input);
  const wavesOf = (progress: OperationProgress): WaveProgress[] =>
    progress.plan ? progress.waves : pendingWaves(plan);
  const own = (progress: OperationProgress): WaveProgress | undefined =>
    wavesOf(progress).find((each) => isWave(each, input.wave));
  const wave = [...plan.waves, ...plan.onFailure].find((each) => isWave(each, input.wave));
  const before = own(attempt.progress);
  if (wave === undefined || before === undefined) throw superseded();
  const openedAt = new Date().toISOString();
  const resultsIn = ({ status }: Application): Map<string, ResourceResult> => {
    const results = status?.operationState?.syncResult?.resources ?? [];
    return new Map(
      results.filter(({ syncPhase }) => syncPhase === wave.phase).map((it) => [keyText(it), it]),
    );
  };
  const recorded = resultsIn(attempt.dest.app);

  function requireSameProgress(app: Application): OperationProgress {
    const progress = progressOf(app);
    requirePlan(progress, input.plan);
    const place = (each?: WaveProgress): string => canonicalJson([each?.state, each?.sent]);
    if (place(own(progress)) !== place(before)) throw superseded();
    return progress;
  }

  const failureIn = (results: ReadonlyMap<string, ResourceResult>): string =>
    failureMessage(
      [...wave.prune, ...wave.apply.map(keyOf)].flatMap((key) => results.get(keyText(key)) ?? []),
    );

  const outcomeOf = (state: WaveProgress['state'], app: Application): WaveOutcome =>
    state === 'failed'
      ? { state, message: failureIn(resultsIn(app)) }
      : { state: state === 'done' ? state : 'applied' };

  const changeFor = (app: Application, { state, sent, tasks, hold }: WaveAdvance): AppChange => {
    const progress = requireSameProgress(app);
    const results = tasks.map(({ result }) => result);
    const merged = new Map([...recorded, ...results.map((result) => [keyText(result), result] as const)]);
    const failure = progress.failure ?? input.failure ?? (state === 'failed' ? failureIn(merged) : undefined);
    const after: WaveProgress = {
      ...before,
      state,
      sent,
      startedAt: before.startedAt ?? (state === 'pending' ? undefined : openedAt),
      finishedAt: state === 'done' || state === 'failed' ? new Date().toISOString() : undefined,
      waitedFor: hold?.message ?? before.waitedFor,
      changes: withChanges(before.changes, tasks),
    };
    const waves = wavesOf(progress).map((each) => (isWave(each, wave) ? after : each));
    const status = advanced(app, {
      results,
      message: failure ?? hold?.message ?? '',
      progress: { plan: input.plan, waves, failure, waiting: hold?.waiting },
    });
    return { status };
  };

  return {
    attempt,
    plan,
    wave,
    awaits: awaitsResources(plan, wave),
    before,
    recorded: (key) => recorded.get(keyText(key)),
    confirm: async () => void requireSameProgress(await attempt.confirm()),
    outcome: () => outcomeOf(before.state, attempt.dest.app),
    async record(advance) {
      const giveUpAt = Date.now() + (advance.tasks.some(({ change }) => change) ? RECORD_RETRY_MS : 0);
      for (;;) {
        try {
          const app = await attempt.record((latest) => changeFor(latest, advance));
          return outcomeOf(advance.state, app);
        } catch (error) {
          if (failureOf(error).kind !== 'backoff' || Date.now() > giveUpAt) throw error;
          await sleep(RECORD_PAUSE_MS, undefined, { signal: context.scope.signal });
        }
      }
    },
  };
}
