import { continueAsNew } from '@temporalio/workflow';
import type { RolloutPass } from '../engine/rollout/advance.ts';
import { failureOf } from '../model/failure.ts';
import type { NamespacedName } from '../model/object.ts';
import type { Wake } from '../model/wake.ts';
import { workflowId } from '../model/workflows.ts';
import { label } from './labels.ts';
import type { RunResult } from './run-result.ts';
import { createPauses } from './pauses.ts';
import { step } from './steps.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

const FALLBACK_MS = 60_000;
/** The fallback timer for a rollout that cannot proceed until a person acts or a commit arrives. */
const LONG_FALLBACK_MS = 600_000;
const FINAL_PHASES: readonly string[] = ['Complete', 'Aborted', 'Undone'];

/**
 * Takes each release through an ApplicationSet's RollingSync steps, and ends when the newest release is
 * complete, aborted or undone. Each pass reads the rollout's state from the cluster, so a new run can resume
 * it.
 */
export async function rollOutApplicationSet(set: NamespacedName, carried?: Wake): Promise<RunResult> {
  const wakes = collectWakes(carried);
  const pauses = createPauses(wakes, (message) =>
    step('recordSetBackoff', 'record the error in the status', { ...set, message }),
  );

  /** Starts the syncs that are due, and records the rollout's state. */
  async function advance(name: string): Promise<RolloutPass> {
    const wake = wakes.take() ?? { reason: 'start' };
    const input = { ...set, checkSource: wake.checkSource === true };
    try {
      const pass = await step('advanceRollout', `${name}: ${wake.reason}`, input, {
        server: workflowId('rollout', set),
      });
      pauses.reset();
      if (pass.kind === 'moved') wakes.add({ ...wake, reason: 'the set changed meanwhile' });
      if (pass.kind === 'advanced' && pass.again)
        wakes.add({ reason: 'confirming the revisions before the first sync' });
      return pass;
    } catch (error) {
      await pauses.after(failureOf(error));
      wakes.add(wake);
      return { kind: 'moved' };
    }
  }

  async function wait(waitingFor: string, timeoutMs: number): Promise<void> {
    if (!(await wakes.wait(waitingFor, timeoutMs))) wakes.add({ reason: 'timer', checkSource: true });
    if (historyIsLong()) await continueAsNew<typeof rollOutApplicationSet>(set, wakes.take());
  }

  for (
    let pass = await advance('find the step that is due');
    ;
    pass = await advance('find the step that is due')
  ) {
    // For each RollingSync step: sync up to maxUpdate apps, and wait until they are Healthy at the release.
    while (pass.kind === 'advanced' && !FINAL_PHASES.includes(pass.state.phase)) {
      const { step: number, message } = pass.state;
      label({ revision: pass.revisions[0] });
      await wait(message, Math.min(pass.waitMs ?? Infinity, pass.moves ? FALLBACK_MS : LONG_FALLBACK_MS));
      pass = await advance(`step ${number}`);
    }
    if (pass.kind === 'none' && !wakes.isPending())
      return { summary: `Nothing to roll out: ${pass.reason}.` };
    if (pass.kind === 'advanced' && !wakes.isPending()) {
      label({ revision: pass.revisions[0], outcome: pass.state.phase });
      return { summary: `${pass.state.message}.` };
    }
    await wait(
      `Waiting for the Applications to be generated: ${'reason' in pass ? pass.reason : ''}`,
      FALLBACK_MS,
    );
  }
}
