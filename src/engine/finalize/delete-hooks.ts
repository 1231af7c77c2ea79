import { superseded } from '../../model/failure.ts';
import { describeKey, keyOf, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { changeApp } from '../../state/applications.ts';
import { ConditionType } from '../../state/conditions.ts';
import { inventoryOf } from '../../state/inventory.ts';
import type { StepContext } from '../context.ts';
import { eachOf, readListed } from '../destination/live.ts';
import { final, orFinal } from '../failures.ts';
import type { AppDestination } from '../destination/open.ts';
import { keyRefusal, readPolicy } from '../project/policy.ts';
import { entryOf } from '../refresh/rules/findings.ts';
import { ensureHook, hookState, listedHooks, retireHook } from '../sync/hooks.ts';
import type { HeldHooks } from '../sync/interruptions.ts';
import { releaseHook, stampOf } from '../sync/release-hook.ts';
import { hookStamp } from '../sync/rules/hook-tasks.ts';
import { type DeletePhase } from '../sync/rules/hooks.ts';
import { describeWave } from '../plan/rules/waves.ts';
import { finishStage, openStage, type StageInput, waitFor } from './deletion.ts';
import { adoptFixedHooks, wavesOf } from './hook-plan.ts';
import { deletionId } from './rules/stages.ts';

export type HookInput = StageInput & { readonly phase: DeletePhase };

/**
 * Plans the PreDelete or PostDelete hooks. It lists them in `status.resources` before any is created, so that the
 * clean-up can find them after a crash.
 */
export async function planDeletePhase(
  context: StepContext,
  input: HookInput,
): Promise<{ readonly waves: readonly { wave: number; label: string }[]; readonly held: HeldHooks }> {
  const dest = await openStage(context, input, input.phase);
  const { app, cluster } = dest;
  const waves = await wavesOf(context, dest, input.phase);
  const keys = waves.flatMap((wave) => wave.apply.map(versionedKeyOf));
  const { project } = await readPolicy(context, app, 'fresh');
  const refusal = keys.map((key) => keyRefusal(project, cluster, key)).find((text) => text !== undefined);
  if (refusal !== undefined) throw final(ConditionType.deletion, refusal);
  await changeApp(context, app, ({ status }) => {
    const entries = keys.map((key) => ({ ...entryOf(key), hook: true }));
    return { status: { ...status, resources: inventoryOf([...entries, ...(status?.resources ?? [])]) } };
  });
  return {
    waves: waves.map((wave) => ({ wave: wave.wave, label: describeWave(wave) })),
    held: { cluster, attempt: deletionId(app), keys },
  };
}

/**
 * Creates a hook if necessary. Returns true if it has succeeded and false if it is still running, and throws if it
 * has failed. The hook's finalizer keeps the object until the clean-up, which stops it from being run twice.
 */
async function runHook(
  context: StepContext,
  dest: AppDestination,
  input: HookInput,
  hook: KubeObject,
): Promise<boolean> {
  const confirm = (): Promise<unknown> => openStage(context, input, input.phase);
  const live = await ensureHook(context, dest, hook, { options: [], confirm });
  const { phase, message = '' } = live ? await hookState(context, dest, live) : { phase: 'Running' };
  if (phase !== 'Failed') return phase === 'Succeeded';
  if (await adoptFixedHooks(context, dest, input.phase, hook)) throw superseded();
  if (live?.metadata.deletionTimestamp !== undefined) await releaseHook(dest, live);
  const name = `${input.phase} hook ${describeKey(keyOf(hook))}`;
  throw final(
    ConditionType.deletion,
    `the ${name} failed: ${message} (fix it in the source, or delete the hook to run it again)`,
  );
}

/** Starts one wave's hooks and waits for them. After the last wave, it removes the phase's finalizer from the app. */
export async function runDeleteHooks(
  context: StepContext,
  input: HookInput & { readonly wave?: number },
): Promise<void> {
  const dest = await openStage(context, input, input.phase);
  const waves = await wavesOf(context, dest, input.phase);
  const wave = waves.find((each) => each.wave === input.wave);
  const running: KubeObject[] = [];
  await orFinal(context, ConditionType.deletion, `Failed to run the ${input.phase} hooks`, async () => {
    // Create the hooks one by one, because a Job may need a ServiceAccount that comes before it.
    for (const hook of wave?.apply ?? [])
      if (!(await runHook(context, dest, input, hook))) running.push(hook);
  });
  if (running[0])
    throw await waitFor(
      context,
      dest.app,
      `waiting for the ${input.phase} hook ${describeKey(keyOf(running[0]))}`,
    );
  if (wave === waves.at(-1)) await finishStage(context, dest.app, input.phase);
}

/** Releases the phase's hooks, deletes those whose policy is HookSucceeded, and removes the clean-up finalizer. */
export async function cleanUpDeleteHooks(context: StepContext, input: HookInput): Promise<void> {
  const stage = `${input.phase} clean-up` as const;
  const dest = await openStage(context, input, stage);
  await orFinal(context, ConditionType.deletion, `Failed to clean up the ${input.phase} hooks`, () =>
    eachOf(listedHooks(dest.app), async (key) => {
      const live = await readListed(dest, key);
      if (live && stampOf(live) === hookStamp(deletionId(dest.app), input.phase))
        await retireHook(context, dest, live, 'HookSucceeded');
    }),
  );
  await finishStage(context, dest.app, stage);
}
