import { StepFailure } from '../../model/failure.ts';
import { hasFailed } from '../../state/results.ts';
import type { StepContext } from '../context.ts';
import { recordVerdict } from './await-wave.ts';
import { giveWayToNewerChange } from './give-way.ts';
import { checkAllowed, projectRefusal } from './holds.ts';
import { openWave, type WaveInput, type WaveOutcome } from './open-wave.ts';
import { destinationFailure } from './refusals.ts';
import { sendWave } from './send-wave.ts';

/**
 * Prunes and applies one wave, unless a window, a hold or the project blocks it. It records the writes that it has
 * made even if it cannot finish, so that the next call continues with the remaining entries.
 */
export async function applyWave(context: StepContext, input: WaveInput): Promise<WaveOutcome> {
  const open = await openWave(context, input);
  const { attempt, wave, before } = open;
  const { failure } = attempt.progress;
  if (failure !== undefined && wave.phase !== 'SyncFail') return { state: 'failed', message: failure };
  if (before.state !== 'pending' && before.state !== 'applying') return open.outcome();

  const { project, hold: blocked } = await checkAllowed(context, attempt, input);
  if (blocked) {
    await open.record({ ...before, tasks: [], hold: blocked });
    await giveWayToNewerChange(context, attempt, blocked);
    throw attempt.waitFor(blocked);
  }
  const refusal = await projectRefusal(attempt, project, [wave]);
  if (refusal !== undefined) return { state: 'failed', message: refusal };

  const sending = await sendWave(context, open, project, input);
  const { hold, error } = sending;
  const numbered = [...sending.tasks].toSorted(([a], [b]) => a - b);
  const tasks = numbered.map(([, task]) => task);
  const sent = [...(before.sent ?? []), ...numbered.map(([entry]) => entry)];
  if (numbered.some(([entry, { result }]) => entry < wave.prune.length && hasFailed(result)))
    return open.record({ state: 'failed', tasks });
  if (tasks.length === before.size) {
    const verdict = await recordVerdict(context, open, tasks);
    return verdict.hold ? { state: 'applied', wait: attempt.waitFor(verdict.hold).failure } : verdict.outcome;
  }
  // Earlier calls sent part of the wave, so their results may be stale. `awaitWave` reads them before the wave is
  // done.
  if (sent.length === before.size) return open.record({ state: 'applied', tasks });

  if (tasks.length > 0 || hold) await open.record({ state: 'applying', sent, tasks, hold });
  if (error !== undefined) throw destinationFailure(error, input);
  if (hold) await giveWayToNewerChange(context, attempt, hold, tasks);
  throw hold
    ? attempt.waitFor(hold)
    : new StepFailure({ kind: 'wait', message: 'continuing with the rest of the wave', untilMs: 0 });
}
