import { CancellationScope, CancelledFailure, continueAsNew, workflowInfo } from '@temporalio/workflow';
import type { HeldHooks } from '../engine/sync/interruptions.ts';
import type { Ending } from '../engine/sync/rules/end-operation.ts';
import { failureOf } from '../model/failure.ts';
import type { AppRef } from '../state/applications.ts';
import { abandonHooks } from './abandon-hooks.ts';
import { label } from './labels.ts';
import { failRun, type RunResult } from './run-result.ts';
import { createPauses } from './pauses.ts';
import { step } from './steps.ts';
import { runAttempt, type SyncRun } from './sync-attempt.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

/** The state that is passed on by continue-as-new. */
interface Carried {
  readonly id?: string;
  readonly hooks?: HeldHooks;
}

/**
 * Runs an Application's operation to completion, with one attempt for each retry. Progress is stored in the
 * Application's status, so a new run can resume the operation on any worker, even with a new Temporal
 * database.
 */
export function syncApplication(app: AppRef, carried: Carried = {}): Promise<RunResult> {
  const wakes = collectWakes();
  const pauses = createPauses(wakes, (message) =>
    step('recordBackoff', 'record the error in the status', { app, message }),
  );
  const run: SyncRun = { pauses, hooks: carried.hooks };
  const sinceMs = workflowInfo().startTime.getTime();
  let { id } = carried;
  let cancelled = false;
  const terminate = (): Promise<unknown> =>
    step('terminateOperation', 'terminate the operation', { app, id }).catch(failureOf);
  // Cancelling the run in Temporal's UI terminates the operation, exactly as `tiphys app terminate` does.
  CancellationScope.current().cancelRequested.catch(async () => {
    cancelled = true;
    await CancellationScope.nonCancellable(terminate);
    wakes.add({ reason: 'the run was cancelled' });
  });

  function report({ phase, summary, revisions }: Ending): RunResult {
    label({ cluster: run.server, revision: revisions.join(), outcome: phase });
    if (phase === 'Succeeded') return { summary };
    throw cancelled ? new CancelledFailure(summary) : failRun(`Sync${phase}`, summary);
  }

  return CancellationScope.nonCancellable(async () => {
    while (!historyIsLong()) {
      let stopAtMs: number | undefined;
      try {
        wakes.take();
        const found = await step('readOperation', 'read the operation', { ...app, id, sinceMs });
        // If a wake arrives while the run is closing, Temporal discards the last steps' results, and the loop
        // finds the operation already ended.
        if (found.kind === 'ended') return report(found.ending);
        if (found.kind === 'gone' && run.hooks) await abandonHooks(run.hooks);
        if (found.kind !== 'running') return { summary: 'the operation has ended' };
        ({ operation: id } = found.operation);
        ({ stopAtMs } = found);
        if (cancelled) await terminate();

        const verdict = found.verdict ?? (await runAttempt(found, run));
        const input = { operation: found.operation, verdict };
        const { ending } = await step('endAttempt', `record: ${verdict.phase}`, input);
        if (ending) return report(ending);
        pauses.reset();
      } catch (error) {
        await pauses.after(failureOf(error), stopAtMs);
      }
    }
    return continueAsNew<typeof syncApplication>(app, { id, hooks: run.hooks });
  });
}
