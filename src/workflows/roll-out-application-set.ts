import { continueAsNew } from '@temporalio/workflow';
import type { NamespacedName } from '../model/object.ts';
import type { Wake } from '../model/wake.ts';
import { workflowId } from '../model/workflows.ts';
import { label } from './labels.ts';
import { step } from './steps.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

const SAFETY_MS = 60_000;
/** For a rollout that only a person or a commit can move on. */
const LONG_SAFETY_MS = 600_000;

/**
 * Syncs a set's Applications step by step, and ends when all are Healthy at the target or the rollout is aborted.
 * Each pass reads all that it needs from the cluster, so a new commit or spec simply makes step 1 the one to do.
 */
export async function rollOutApplicationSet(
  set: NamespacedName,
  carried?: Wake,
): Promise<{ readonly summary: string }> {
  const wakes = collectWakes(carried);
  const lane = workflowId('rollout', set);
  const wait = async (waitingFor: string, timeoutMs: number): Promise<void> => {
    if (!(await wakes.wait(waitingFor, timeoutMs))) wakes.add({ reason: 'timer', checkSource: true });
  };
  for (;;) {
    const wake = wakes.take();
    const input = { ...set, checkSource: wake?.checkSource === true };
    const pass = await step('advanceRollout', `advance the rollout: ${wake?.reason ?? 'start'}`, input, {
      lane,
    });
    if (pass.kind === 'none') {
      if (!wakes.isPending()) return { summary: `Nothing to roll out: ${pass.reason}.` };
    } else if (pass.kind === 'outdated') {
      await wait(`Waiting for the Applications to be generated: ${pass.reason}`, SAFETY_MS);
    } else if (pass.kind === 'moved') {
      wakes.add({ reason: 'the set changed meanwhile', checkSource: input.checkSource });
    } else if (pass.again) {
      wakes.add({ reason: 'a second look before any sync' });
    } else {
      const { phase, message } = pass.state;
      const isOver = phase === 'Complete' || phase === 'Aborted';
      label({ revision: pass.revisions[0], outcome: isOver && !wakes.isPending() ? phase : undefined });
      if (isOver && !wakes.isPending()) return { summary: `${message}.` };
      const safetyMs = phase === 'Progressing' ? SAFETY_MS : LONG_SAFETY_MS;
      await wait(message, Math.min(pass.waitMs ?? Infinity, safetyMs));
    }
    if (historyIsLong()) return continueAsNew<typeof rollOutApplicationSet>(set, wakes.take());
  }
}
