import { canonicalJson } from '../../formats/json.ts';
import { failureOf } from '../../model/failure.ts';
import { keyOf, keyText, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { sourcesOf } from '../../model/target.ts';
import { appRefOf } from '../../state/applications.ts';
import { type DeletionPlan, deletionPlanName } from '../../state/plan-secrets.ts';
import { loadValue, storeValue } from '../../state/stored-values.ts';
import type { StepContext } from '../context.ts';
import { readLive } from '../destination/live.ts';
import { liveHealth } from '../health/live.ts';
import { hookIdentity } from '../plan/rules/plan.ts';
import { planDeleteHooks, type Wave } from '../plan/rules/waves.ts';
import type { AppDestination } from '../destination/open.ts';
import { lastSyncedManifests } from '../source/last-synced.ts';
import { revisionsNow } from '../source/revision.ts';
import { retireHook } from '../sync/hooks.ts';
import { stampOf } from '../sync/release-hook.ts';
import { type DeletePhase, hookPhases, isHook } from '../sync/rules/hooks.ts';
import { deletionId, stagesOf } from './rules/stages.ts';
import { comparedRevisions, manifestsAt } from './source.ts';

async function hooksAt(
  context: StepContext,
  dest: AppDestination,
  requested: readonly string[],
): Promise<KubeObject[]> {
  const revisions = await revisionsNow(context, dest.app, sourcesOf(dest.app.spec), requested);
  return (await manifestsAt(context, dest, revisions)).filter(isHook);
}

/**
 * The hooks that a deletion starts with, from the revisions that the app was last compared at. People often remove an
 * app's folder and the app in one commit, so that the source no longer renders. The hooks then come from the last
 * sync, provided that it has hooks for every phase that is due.
 */
export async function firstHooks(context: StepContext, dest: AppDestination): Promise<KubeObject[]> {
  try {
    return await hooksAt(context, dest, comparedRevisions(dest));
  } catch (error) {
    const synced = failureOf(error).kind === 'final' ? await lastSyncedManifests(context, dest) : undefined;
    const phases: readonly string[] = synced?.flatMap(hookPhases) ?? [];
    const due = stagesOf(dest.app).filter((stage) => stage === 'PreDelete' || stage === 'PostDelete');
    if (synced === undefined || !due.every((phase) => phases.includes(phase))) throw error;
    return synced.filter(isHook);
  }
}

function wavesIn(hooks: readonly KubeObject[], { app }: AppDestination, phase: DeletePhase): Wave[] {
  return planDeleteHooks(hooks, phase, hookIdentity(deletionId(app), []));
}

/** A phase's waves. The hooks are stored on first use, so that all steps and workers run the same ones (G3). */
export async function wavesOf(
  context: StepContext,
  dest: AppDestination,
  phase: DeletePhase,
): Promise<Wave[]> {
  const name = deletionPlanName(appRefOf(dest.app));
  const plan =
    (await loadValue<DeletionPlan>(context, name)) ??
    (await storeValue(context, name, { hooks: await firstHooks(context, dest) }));
  return wavesIn(plan.value.hooks, dest, phase);
}

/**
 * Lets a commit fix a failed hook. If the hooks at the newest commit differ from the stored ones, this stores the new
 * hooks and returns true. It deletes the failed hook so that it runs again. It also deletes changed hooks that have
 * no health check, such as a ConfigMap, so that they are recreated. No other hook runs twice.
 */
export async function adoptFixedHooks(
  context: StepContext,
  dest: AppDestination,
  phase: DeletePhase,
  failed: KubeObject,
): Promise<boolean> {
  const hooks = await hooksAt(context, dest, []).catch(() => undefined);
  if (hooks === undefined) return false;
  const old = (await wavesOf(context, dest, phase)).flatMap((wave) => wave.apply);
  const newest = new Set(wavesIn(hooks, dest, phase).flatMap((wave) => wave.apply.map(canonicalJson)));
  const changed = old.filter((hook) => !newest.has(canonicalJson(hook)));
  if (changed.length === 0 && newest.size === old.length) return false;
  for (const hook of [...changed, failed]) {
    const live = await readLive(dest, versionedKeyOf(hook));
    if (live === undefined || stampOf(live) !== stampOf(hook)) continue;
    const isFailed = keyText(keyOf(hook)) === keyText(keyOf(failed));
    if (isFailed || (await liveHealth(context, dest, live)) === undefined)
      await retireHook(context, dest, live, 'always');
  }
  await storeValue(context, deletionPlanName(appRefOf(dest.app)), { hooks }, { replace: true });
  return true;
}
