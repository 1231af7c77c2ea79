import { keyText, type VersionedKey, versionedKeyOf } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import { revisionsOf } from '../../model/target.ts';
import { advanced } from '../../state/advance.ts';
import { inventoryOf } from '../../state/inventory.ts';
import { keepLocalManifests } from '../../state/local-manifests.ts';
import { planName } from '../../state/plan-secrets.ts';
import { hasBegun, progressOf, type WaveProgress } from '../../state/progress.ts';
import { rememberValue, type Stored, storeValue } from '../../state/stored-values.ts';
import type { StepContext } from '../context.ts';
import { entryOf } from '../refresh/rules/findings.ts';
import { type Attempt, openAttempt } from '../sync/attempt.ts';
import { giveWayToNewerChange } from '../sync/give-way.ts';
import { checkAllowed, dependencyHold, projectRefusal } from '../sync/holds.ts';
import { attemptIdOf, loadPlan, requirePlan } from './load-plan.ts';
import type { PlanInput } from './gather-facts.ts';
import { isDerivable, type Plan, wipeOutRefusal } from './rules/plan.ts';
import { isHook } from '../sync/rules/hooks.ts';
import { revisionFields } from '../sync/rules/start-operation.ts';
import { pendingWaves } from '../sync/rules/wave-progress.ts';
import { requirePlanAsShown } from '../preview/as-shown.ts';
import { draftPlan } from './draft-plan.ts';

export type WaveSummary = Pick<WaveProgress, 'phase' | 'wave' | 'label' | 'size'>;

/** The part of a plan that the workflow sees. It has no manifests, which must stay out of Temporal's history (G6). */
export interface PlanSummary {
  readonly digest: string;
  readonly revisions: readonly string[];
  /** The waves that are not done yet. */
  readonly waves: readonly WaveSummary[];
  readonly onFailure: readonly WaveSummary[];
  readonly hooks: readonly VersionedKey[];
  /** True if an earlier workflow run got past the dry run. */
  readonly begun: boolean;
  readonly dryRunOnly: boolean;
  readonly createsNamespace: boolean;
  /** Why the attempt failed, if an earlier workflow run recorded a failure. */
  readonly failure?: string;
}

/** The project forbids the plan, or the API server refuses it. Nothing has been applied. */
export interface Refused {
  readonly refusal: string;
}

type KeptPlan = Stored<Plan> & { readonly isStored: boolean };

async function makePlan(
  context: StepContext,
  attempt: Attempt,
  input: PlanInput,
  project: Project,
): Promise<KeptPlan> {
  const { plan, manifests, reproducible } = await draftPlan(context, attempt, input, project);
  await keepLocalManifests(context, attempt.dest.app, manifests);
  if (reproducible && isDerivable(plan)) return { ...rememberValue(context, plan), isStored: false };
  const name = planName(input.operation, attemptIdOf(input.operation));
  return { ...(await storeValue(context, name, plan)), isStored: true };
}

/** Records the plan, and lists its resources in the status before any is applied, so that a crash loses none (G5). */
async function recordPlan(attempt: Attempt, { digest, value: plan, isStored }: KeptPlan): Promise<void> {
  const { state, dest } = attempt;
  const objects = state.operation.sync?.dryRun
    ? []
    : [...plan.waves, ...plan.onFailure].flatMap((wave) => wave.apply);
  const entries = objects.map((object) => ({
    ...entryOf(versionedKeyOf(object)),
    ...(isHook(object) ? { hook: true } : { status: 'OutOfSync' }),
  }));
  const listed = new Set(dest.app.status?.resources?.map(keyText));
  const namesRevisions = revisionsOf(state.syncResult).join() === plan.revisions.join();
  // Usually the refresh has listed these resources already. Skip this write, and let the first wave record the plan.
  if (!isStored && namesRevisions && entries.every((entry) => listed.has(keyText(entry)))) return;
  const syncResult = {
    revision: '',
    ...state.syncResult,
    ...revisionFields(state.syncResult?.sources !== undefined, plan.revisions),
  };
  await attempt.record((app) => {
    requirePlan(progressOf(app), digest);
    if (progressOf(app).plan === digest) return {};
    const status = advanced(app, {
      message: '',
      progress: { plan: digest, waves: pendingWaves(plan) },
      state: { syncResult },
    });
    return { status: { ...status, resources: inventoryOf([...entries, ...(status.resources ?? [])]) } };
  });
}

function summarize({ state, progress }: Attempt, { digest, value: plan }: Stored<Plan>): PlanSummary {
  const remaining = (progress.plan ? progress.waves : pendingWaves(plan))
    .filter((wave) => wave.state !== 'done')
    .map(({ phase, wave, label, size }) => ({ phase, wave, label, size }));
  return {
    digest,
    revisions: plan.revisions,
    waves: remaining.filter(({ phase }) => phase !== 'SyncFail'),
    onFailure: remaining.filter(({ phase }) => phase === 'SyncFail'),
    hooks: [...plan.waves, ...plan.onFailure].flatMap((wave) =>
      wave.apply.filter(isHook).map(versionedKeyOf),
    ),
    begun: hasBegun(progress),
    dryRunOnly: state.operation.sync?.dryRun === true,
    createsNamespace: plan.createsNamespace,
    failure: progress.failure,
  };
}

/**
 * Makes the attempt's plan, or loads the one that it already has. An attempt has exactly one plan (G3), made from one
 * rendering and the options that the operation began with.
 */
export async function planSync(context: StepContext, input: PlanInput): Promise<PlanSummary | Refused> {
  const attempt = await openAttempt(context, input, hasBegun);
  const digest = attempt.progress.plan;
  if (digest !== undefined)
    return summarize(attempt, {
      digest,
      value: await loadPlan(context, attempt, { ...input, plan: digest }),
    });

  const { project, hold: blocked } = await checkAllowed(context, attempt, input);
  const hold = blocked ?? (await dependencyHold(context, attempt));
  if (hold) {
    await attempt.advance({ message: hold.message, progress: { waiting: hold.waiting } });
    await giveWayToNewerChange(context, attempt, hold);
    throw attempt.waitFor(hold);
  }
  const plan = await makePlan(context, attempt, input, project);
  const refusal =
    wipeOutRefusal(attempt.dest.app, attempt.state.operation, plan.value) ??
    (await projectRefusal(attempt, project, [...plan.value.waves, ...plan.value.onFailure]));
  if (refusal !== undefined) return { refusal };
  await requirePlanAsShown(context, attempt, { plan: plan.value, project });
  await recordPlan(attempt, plan);
  return summarize(attempt, plan);
}
