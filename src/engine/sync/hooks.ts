import type { Application } from '../../model/application.ts';
import {
  describeKey,
  keyOf,
  type KubeObject,
  type VersionedKey,
  versionedKeyOf,
} from '../../model/object.ts';
import { ownerOf } from '../../model/tracking.ts';
import { namesAnObject } from '../../state/inventory.ts';
import type { StepContext } from '../context.ts';
import { applyRequest, type ApplySettings } from '../destination/apply-options.ts';
import { readLive } from '../destination/live.ts';
import { liveHealth, type LiveHealth } from '../health/live.ts';
import type { AppDestination } from '../destination/open.ts';
import { keyOfEntry } from '../refresh/rules/findings.ts';
import { deleteExactly } from '../removal/delete.ts';
import { HOOK_REMOVAL, judgeRemoval } from '../removal/judge.ts';
import { releaseHook, stampOf } from './release-hook.ts';
import { type DeletePolicy, deletePolicies, isHook } from './rules/hooks.ts';
import { withRecreateGate } from '../removal/recreation.ts';
import { mayTakeHook } from './hook-owner.ts';

export interface HookState {
  readonly phase: 'Running' | 'Succeeded' | 'Failed';
  readonly message?: string;
  /** Set only while the hook is running. */
  readonly health?: LiveHealth;
}

/** The hooks that an app's `status.resources` lists. */
export function listedHooks({ status }: Application): VersionedKey[] {
  return (status?.resources ?? []).filter((entry) => entry.hook && namesAnObject(entry)).map(keyOfEntry);
}

/** Asks the deletion gate. A hook may hold data, be protected by an annotation, or be a Namespace or CRD in use. */
async function mayDelete(context: StepContext, dest: AppDestination, live: KubeObject): Promise<boolean> {
  const objection = await judgeRemoval(context, dest, live, HOOK_REMOVAL);
  if (objection) {
    const fields = { app: dest.instance, hook: describeKey(keyOf(live)), reason: objection.message };
    context.logger.warn(fields, 'keeping a hook that would otherwise be deleted');
  }
  return objection === undefined;
}

/**
 * Creates a hook, unless the live object's stamp shows that this attempt already did (G4). Returns undefined while
 * the hook of an earlier sync is still being deleted. `confirm` runs between the read and the write, so that an
 * attempt that has been superseded stops there.
 */
export async function ensureHook(
  context: StepContext,
  dest: AppDestination,
  wanted: KubeObject,
  { confirm, ...settings }: ApplySettings & { readonly confirm: () => Promise<unknown> },
): Promise<KubeObject | undefined> {
  const key = versionedKeyOf(wanted);
  let live = await readLive(dest, key);
  if (live !== undefined && stampOf(live) === stampOf(wanted)) return live;
  await confirm();
  const owner = live && ownerOf(live, dest.settings.tracking);
  if (live && !(await mayTakeHook(context, dest, live))) return undefined;
  const replaces = deletePolicies(wanted).includes('BeforeHookCreation') && live && (owner || isHook(live));
  if (
    live !== undefined &&
    (live.metadata.deletionTimestamp || (replaces && (await mayDelete(context, dest, live))))
  ) {
    await deleteExactly(dest, live, 'Background');
    live = await readLive(dest, key);
    if (live !== undefined) return stampOf(live) === stampOf(wanted) ? live : undefined;
  }
  // Create a new hook without Replace or Force. With them, a repeat of this step would run the hook a second time.
  const request = applyRequest(dest, settings, wanted, live);
  const options = live ? request.options : { ...request.options, replace: false, force: false };
  return (await context.applier.apply(await withRecreateGate(context, dest, { ...request, options }))).object;
}

export async function hookState(
  context: StepContext,
  dest: AppDestination,
  live: KubeObject | undefined,
): Promise<HookState> {
  if (live === undefined) return { phase: 'Failed', message: 'the hook was deleted before it ended' };
  const health = await liveHealth(context, dest, live);
  const { status = 'Healthy', message } = health ?? {};
  if (status === 'Healthy') return { phase: 'Succeeded', message };
  if (status === 'Degraded' || status === 'Unknown') return { phase: 'Failed', message };
  return live.metadata.deletionTimestamp
    ? hookState(context, dest, undefined)
    : { phase: 'Running', message, health };
}

/** Removes our finalizer from a hook. Also deletes it if `outcome` is `always` or is among its delete policies. */
export async function retireHook(
  context: StepContext,
  dest: AppDestination,
  live: KubeObject,
  outcome: DeletePolicy | 'always',
): Promise<void> {
  const isDue = outcome === 'always' || deletePolicies(live).includes(outcome);
  if (isDue && (await mayDelete(context, dest, live))) await deleteExactly(dest, live, 'Background');
  else await releaseHook(dest, live);
}
