import { mayRecreate } from '../../apply/recreate.ts';
import { isTransient } from '../../kube/errors.ts';
import { keyOf, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import type { StepContext } from '../context.ts';
import { resourceRequest } from '../source/last-synced.ts';
import { eachOf, readLive } from '../destination/live.ts';
import type { Plan } from '../plan/rules/plan.ts';
import type { Attempt } from '../sync/attempt.ts';
import { type JudgedPrune, judgePrunes } from '../sync/prune.ts';
import { isHook } from '../sync/rules/hooks.ts';
import { deletionOf, effectOn, inOrder, type Limit, type PlannedEffect } from './rules/effects.ts';
import { withRecreateGate } from '../removal/recreation.ts';
import { changesRole } from '../../apply/role-bindings.ts';
import type { ApplyRequest } from '../../apply/types.ts';

const MAY_RECREATE = 'if it cannot be changed in place';

function pruneEffect({ task, live, outcome, objection }: JudgedPrune): PlannedEffect[] {
  if (live !== undefined) return [deletionOf(live, objection)];
  return outcome?.status === 'PruneSkipped' ? [effectOn(task, 'keep', outcome.message)] : [];
}

function hookEffects({ waves, onFailure }: Plan): PlannedEffect[] {
  return [...waves, ...onFailure].flatMap(({ phase, apply }) =>
    apply.filter(isHook).map((hook) => {
      const { name, generateName } = hook.metadata;
      const key = {
        ...keyOf(hook),
        name: generateName && name.startsWith(generateName) ? generateName : name,
      };
      return effectOn(key, 'run', phase === 'SyncFail' ? 'only if the sync fails' : `a ${phase} hook`);
    }),
  );
}

async function applyEffect(
  context: StepContext,
  { dest }: Attempt,
  { plan, limit }: { readonly plan: Plan; readonly limit: Limit },
  wanted: KubeObject,
): Promise<PlannedEffect[]> {
  const key = versionedKeyOf(wanted);
  const live = await readLive(dest, key);
  const request: ApplyRequest = await withRecreateGate(
    context,
    dest,
    resourceRequest(context, dest, plan, wanted, live),
  );
  const isForced = mayRecreate(request);
  if (limit(key) === 'unread')
    return [effectOn(key, isForced ? 'recreate' : 'change', 'if it differs; you lack permission to read it')];
  if (live === undefined) return [effectOn(key, 'create')];
  const recreate = async (why: string): Promise<PlannedEffect[]> => {
    const asks = (await request.objectionToRecreate?.(live)) !== undefined;
    return [effectOn(key, 'recreate', asks ? `${why}; after a confirmation` : why)];
  };
  if (changesRole(request)) return recreate('its roleRef cannot be changed');
  if (isForced && request.options.replace) return recreate('it has Replace=true and Force=true');
  if (live.apiVersion === wanted.apiVersion && (await context.applier.compare({ ...request, live })).synced)
    return [];
  if (!isForced) return [effectOn(key, 'change')];
  if (limit(key) === 'estimated') return recreate(MAY_RECREATE);
  const tried = await context.applier.dryRun(request).catch((error: unknown) => {
    if (isTransient(error)) throw error;
  });
  if (tried === undefined) return recreate(MAY_RECREATE);
  return tried.action === 'replaced' ? recreate('it cannot be changed in place') : [effectOn(key, 'change')];
}

/** What a plan would do to the cluster now, judged by the same gate and comparison as a sync. It writes nothing. */
export async function effectsOfPlan(
  context: StepContext,
  attempt: Attempt,
  planned: { readonly plan: Plan; readonly project: Project },
  limit: Limit = () => undefined,
): Promise<PlannedEffect[]> {
  const { plan } = planned;
  const prunes = await judgePrunes(
    context,
    attempt,
    planned,
    plan.waves.flatMap((wave) => wave.prune),
  );
  const resources = plan.waves.flatMap((wave) => wave.apply).filter((object) => !isHook(object));
  const applies = await eachOf(resources, (object) => applyEffect(context, attempt, { plan, limit }, object));
  return inOrder([...prunes.flatMap(pruneEffect), ...applies.flat(), ...hookEffects(plan)]);
}
