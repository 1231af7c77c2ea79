import { type Failure, failureOf, superseded } from '../model/failure.ts';
import { historyIsLong, type Wakes } from './wakes.ts';

const BRIEF_PAUSE_MS = 100;
/** A watch event usually ends a wait early. These timers are a fallback in case its wake is lost. */
const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;
/**
 * After this many server errors in a row (about six seconds), the step is called with `lastTry`. It then
 * treats another server error as a final refusal.
 */
const MOST_SERVER_ERRORS = 6;

/** Waits or backs off before a workflow retries a step. Any wake ends a pause early. */
export interface Pauses {
  /**
   * Repeats a step while it fails with `wait`. Any other failure is thrown, so that the workflow reads the
   * app again.
   */
  until<Result>(run: (lastTry: boolean) => Promise<Result>, onWait?: () => void): Promise<Result>;
  /**
   * Pauses after a failure, at most until `untilMs`. A failure is first passed to `report` if it is final,
   * was slow, or is not the first in a row. A `superseded` failure causes no pause.
   */
  after(failure: Failure, untilMs?: number): Promise<void>;
  /** Call it after progress, so that the next failure starts with the shortest pause. */
  reset(): void;
}

export function createPauses(wakes: Wakes, report: (message: string) => Promise<unknown>): Pauses {
  let waits = 0;
  let backoffs = 0;
  let serverErrors = 0;

  async function pause(message: string, firstMs: number, times: number, untilMs = Infinity): Promise<void> {
    const pauseMs = Math.min(firstMs * 2 ** times, LONGEST_PAUSE_MS, untilMs - Date.now());
    if (untilMs > 0) await wakes.wait(message, pauseMs);
  }

  async function after(failure: Failure, untilMs?: number): Promise<void> {
    if (failure.kind === 'superseded') return;
    if (failure.kind === 'wait')
      return pause(
        failure.message,
        failure.brief ? BRIEF_PAUSE_MS : FIRST_PAUSE_MS,
        waits++,
        failure.untilMs,
      );
    if (failure.kind === 'backoff' && failure.cause === 'server error') serverErrors++;
    if (failure.kind === 'final' || failure.slow || backoffs > 0)
      await report(failure.message).catch(failureOf);
    const firstMs = failure.kind === 'final' ? FIRST_PAUSE_MS : BRIEF_PAUSE_MS;
    await pause(
      failure.message,
      firstMs,
      backoffs++,
      untilMs !== undefined && untilMs > Date.now() ? untilMs : undefined,
    );
  }

  return {
    after,
    reset() {
      [waits, backoffs, serverErrors] = [0, 0, 0];
    },
    async until(run, onWait) {
      for (waits = 0; !historyIsLong();) {
        wakes.take();
        try {
          return await run(serverErrors >= MOST_SERVER_ERRORS);
        } catch (error) {
          const failure = failureOf(error);
          if (failure.kind !== 'wait') throw error;
          [backoffs, serverErrors] = [0, 0];
          onWait?.();
          await after(failure);
        }
      }
      throw superseded();
    },
  };
}
