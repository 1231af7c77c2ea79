import { shortRevisions } from '../../messages/phrases.ts';
import type { Application } from '../../model/application.ts';
import { OperationInfo } from '../../model/names.ts';
import { describeKey, keyText } from '../../model/object.ts';
import type { ResourceResult } from '../../model/operation.ts';
import { revisionsOf } from '../../model/target.ts';
import { infoOf } from '../../state/operation.ts';
import { progressOf, type WaveProgress } from '../../state/progress.ts';
import { hasFailed, isPending } from '../../state/results.ts';
import { initiatorOf, kindOfOperation } from './describe.ts';

export interface TimelineWave extends Omit<WaveProgress, 'phase' | 'label' | 'sent'> {
  readonly phase: string;
  /** There may be fewer than `size`, if the status had no room for all of them. */
  readonly results: readonly ResourceResult[];
}

/** An app's newest operation, wave by wave. */
export interface Timeline {
  readonly kind: string;
  readonly phase: string;
  readonly message: string;
  readonly by: string;
  readonly reason: string | undefined;
  readonly revision: string;
  readonly startedAt: string;
  readonly finishedAt: string | undefined;
  readonly retries: number;
  readonly waves: readonly TimelineWave[];
}

/**
 * Assigns each result of the operation to a wave. This takes some guessing: a result records its phase but not
 * its wave, and pruned resources and deleted hooks are no longer in `status.resources`.
 */
function wavesOf(app: Application): TimelineWave[] {
  const numbers = new Map(app.status?.resources?.map((it) => [keyText(it), it.syncWave ?? 0]));
  const waves = progressOf(app).waves.map((wave) => ({
    ...wave,
    phase: wave.phase as string,
    results: [] as ResourceResult[],
  }));
  for (const result of app.status?.operationState?.syncResult?.resources ?? []) {
    const [phase, number] = [result.syncPhase ?? 'Sync', numbers.get(keyText(result))];
    const inPhase = waves.filter((wave) => wave.phase === phase);
    const names = ({ changes = {} }: TimelineWave): boolean =>
      Object.values(changes).some((change) => change.names.includes(describeKey(result)));
    const home =
      inPhase.find(names) ??
      inPhase.find(({ wave }) => wave === number) ??
      inPhase.find(({ results, size }) => results.length < size);
    // No waves are recorded for an operation that Argo CD ran, or one that failed before it had a plan.
    if (home) home.results.push(result);
    else waves.push({ phase, wave: number ?? 0, label: '', size: 0, state: 'done', results: [result] });
  }
  return waves
    .filter(({ phase, state }) => phase !== 'SyncFail' || state !== 'pending')
    .map(({ label, ...wave }) => {
      const isWaiting = label === '' && wave.results.some(isPending);
      const state = wave.results.some(hasFailed) ? 'failed' : isWaiting ? 'applied' : wave.state;
      return { ...wave, state, size: Math.max(wave.size, wave.results.length) };
    });
}

export function timelineOf(app: Application): Timeline | undefined {
  const state = app.status?.operationState;
  if (state === undefined) return undefined;
  const { operation, syncResult } = state;
  return {
    kind: kindOfOperation(operation),
    phase: state.phase,
    message: state.message ?? '',
    by: initiatorOf(operation),
    reason: infoOf(operation, OperationInfo.reason),
    revision: shortRevisions(revisionsOf(syncResult)),
    startedAt: state.startedAt,
    finishedAt: state.finishedAt,
    retries: state.retryCount ?? 0,
    waves: wavesOf(app),
  };
}
