import { ApplicationFailure, continueAsNew } from '@temporalio/workflow';
import type { AppRef } from '../activities/stores/applications.ts';
import { haltOf } from '../model/halt.ts';
import { label } from './labels.ts';
import { step } from './steps.ts';
import { runAttempt } from './sync-attempt.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

/**
 * Carries one operation to its end, attempt by attempt. How far it has come is in the Application's status, so a
 * new run, on any worker and even on a new Temporal database, goes on where the last one stopped.
 */
export async function syncApplication(app: AppRef, operationId?: string): Promise<{ summary: string }> {
  const wakes = collectWakes();
  let id = operationId;
  while (!historyIsLong()) {
    wakes.take();
    const found = await step('readOperation', 'read the operation', { ...app, id }).catch(haltOf);
    if (found.kind === 'backoff') {
      id = found.id;
      await wakes.wait(found.message, found.untilMs - Date.now());
      continue;
    }
    if (found.kind !== 'found') return { summary: 'the operation has ended' };
    const { operation } = found;
    id = operation.operation;
    const { verdict, cluster, revisions, pinned } = await runAttempt(found, wakes);
    if (verdict === undefined) continue;
    const input = { operation, verdict, revisions, pinned };
    const conclusion = await step('concludeAttempt', `record: ${verdict.phase}`, input).catch(haltOf);
    if (conclusion.kind !== 'ended') continue;
    label({ cluster: cluster?.server, revision: revisions.join(), outcome: conclusion.phase });
    if (conclusion.phase === 'Succeeded') return { summary: conclusion.summary };
    throw ApplicationFailure.nonRetryable(conclusion.summary, `Sync${conclusion.phase}`);
  }
  return continueAsNew<typeof syncApplication>(app, id);
}
