import { continueAsNew } from '@temporalio/workflow';
import type { DeletionReading, StageInput } from '../engine/finalize/deletion.ts';
import type { HeldHooks } from '../engine/sync/interruptions.ts';
import type { DeletePhase } from '../engine/sync/rules/hooks.ts';
import { failureOf } from '../model/failure.ts';
import type { AppRef } from '../state/applications.ts';
import { abandonHooks } from './abandon-hooks.ts';
import { label } from './labels.ts';
import type { RunResult } from './run-result.ts';
import { createPauses } from './pauses.ts';
import { step } from './steps.ts';
import { collectWakes, historyIsLong } from './wakes.ts';

/**
 * Deletes an Application in stages: the PreDelete hooks, its resources in reverse order, then the PostDelete
 * hooks. Each stage ends by removing its finalizer, so the remaining finalizers tell a new run where to
 * resume. A stage that fails is reported as a condition and retried, never skipped.
 */
export async function finalizeApplication(app: AppRef, carried?: HeldHooks): Promise<RunResult> {
  const wakes = collectWakes();
  const pauses = createPauses(wakes, (message) =>
    step('recordDeletionProblem', 'record the DeletionError', { app, message }),
  );
  const done = new Set<string>();
  let held = carried;
  let server: string | undefined;

  async function finalize({
    stages,
    resolved,
    destination,
    repositories,
  }: Extract<DeletionReading, { kind: 'due' }>): Promise<void> {
    if (resolved.cluster === undefined) {
      await step('letGo', 'remove the finalizers', app);
      return void done.add(`did not delete the resources: ${resolved.reason}`);
    }
    server = resolved.cluster.server;
    const input: StageInput = { app, cluster: resolved.cluster };
    const onCluster = { server: destination };

    async function runHooks(phase: DeletePhase): Promise<void> {
      if (stages.includes(phase)) {
        const plan = await step('planDeletePhase', `plan the ${phase} hooks`, { ...input, phase }, onCluster);
        ({ held } = plan);
        const waves = plan.waves.length > 0 ? plan.waves : [{ wave: undefined, label: `no ${phase} hook` }];
        for (const { wave, label: name } of waves)
          await pauses.until(() => step('runDeleteHooks', name, { ...input, phase, wave }, onCluster));
        done.add(`ran the ${phase} hooks`);
      }
      if (stages.includes(`${phase} clean-up`))
        await step('cleanUpDeleteHooks', `clean up the ${phase} hooks`, { ...input, phase }, onCluster);
      held = undefined;
    }

    /** Returns true if Namespaces remain, which are deleted after the PostDelete hooks have run. */
    async function deleteResources(): Promise<boolean> {
      const revisions = await step('resolveDeletionSource', 'check the source for deletion guards', input, {
        server: repositories,
      });
      const { summary, leftNamespaces } = await pauses.until(() =>
        step('deleteResources', 'delete the resources', { ...input, revisions }, onCluster),
      );
      if (!leftNamespaces) done.add(summary);
      return leftNamespaces;
    }

    await runHooks('PreDelete');
    const leftNamespaces = stages.includes('cascade') && (await deleteResources());
    await runHooks('PostDelete');
    if (leftNamespaces) await deleteResources();
  }

  while (!historyIsLong()) {
    try {
      wakes.take();
      const found = await step('readDeletion', 'read the app, and resolve its destination', app);
      if (found.kind === 'due') await finalize(found);
      else if (found.kind === 'gone' && held) await abandonHooks(held);
      label({ cluster: server, outcome: found.kind === 'skipped' ? 'Skipped' : 'Deleted' });
      return {
        summary:
          [...done].join('; ') || (found.kind === 'skipped' ? 'the finalization is not due' : 'deleted'),
      };
    } catch (error) {
      await pauses.after(failureOf(error));
    }
  }
  return continueAsNew<typeof finalizeApplication>(app, held);
}
