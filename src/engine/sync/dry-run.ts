import type { Applied } from '../../apply/types.ts';
import { isAlreadyExists, isNotFound, isTransient, KubeError, UnknownKindError } from '../../kube/errors.ts';
import { InputError, messageOf } from '../../messages/errors.ts';
import { describeKey, keyOf, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { ownerOf } from '../../model/tracking.ts';
import { hasFailed } from '../../state/results.ts';
import type { StepContext } from '../context.ts';
import { applyRequest } from '../destination/apply-options.ts';
import { eachOf, readLive } from '../destination/live.ts';
import { readPolicy } from '../project/policy.ts';
import { resourceRequest } from '../source/last-synced.ts';
import { appliedMessage, cachedCopyOf } from './apply.ts';
import { type Attempt, openAttempt } from './attempt.ts';
import { loadPlan, type PlannedInput } from '../plan/load-plan.ts';
import type { Refused } from '../plan/plan-sync.ts';
import { judgePrunes, PRUNED } from './prune.ts';
import { isRefusal, type LastTry, onDestination } from './refusals.ts';
import type { Plan } from '../plan/rules/plan.ts';
import {
  type DryRunRefusal,
  type Effect,
  mayBeFixedFirst,
  type Precedents,
  precedentsOf,
} from './rules/dry-run.ts';
import { isHook } from './rules/hooks.ts';
import { syncOption } from './rules/sync-options.ts';
import {
  failure,
  failureMessage,
  resultOf,
  resultOfKey,
  type TaskOutcome,
  type TaskResult,
} from './rules/task-results.ts';

/** The namespace in which an object is dry-run if its own namespace does not exist yet. */
const STAND_IN_NAMESPACE = 'default';

interface Trial {
  readonly effect: Effect;
  readonly applied?: Applied;
  readonly error?: unknown;
}

/**
 * Classifies a dry run's error. The API server has no reason codes for most of these cases, so this matches the text.
 */
function refusalOf(error: unknown): DryRunRefusal | undefined {
  if (error instanceof UnknownKindError) return 'unknown kind';
  if (error instanceof InputError) return 'invalid';
  if (!(error instanceof KubeError)) return undefined;
  if (isNotFound(error)) return error.subject?.kind === 'namespaces' ? 'missing namespace' : 'denied';
  if (/webhook|ValidatingAdmissionPolicy|already allocated/.test(error.message)) return 'denied';
  if (/immutable|may not change|updates to .* are forbidden/.test(error.message)) return 'immutable';
  return isTransient(error) || [403, 409].includes(error.status) ? 'denied' : 'invalid';
}

function passed(message: string): TaskOutcome {
  return { status: 'Synced', hookPhase: 'Succeeded', message: `${message} (dry run)` };
}

async function tryObject(
  context: StepContext,
  { dest }: Attempt,
  plan: Plan,
  object: KubeObject,
): Promise<Trial> {
  let live: KubeObject | undefined;
  try {
    const key = versionedKeyOf(object);
    const known = isHook(object) ? { object: undefined } : cachedCopyOf(context, dest, key);
    live = known ? known.object : await readLive(dest, key);
    const applied = await context.applier.dryRun(resourceRequest(context, dest, plan, object, live));
    return { applied, effect: applied.action === 'unchanged' ? 'none' : live ? 'changes' : 'creates' };
  } catch (error) {
    if (refusalOf(error) === undefined) throw error;
    return { error, effect: live ? 'changes' : 'creates' };
  }
}

async function tryPlan(
  context: StepContext,
  attempt: Attempt,
  plan: Plan,
  tries: LastTry,
): Promise<TaskResult[]> {
  const entries = plan.waves.flatMap(({ phase, apply }) => apply.map((object) => ({ phase, object })));
  const trials = new Map(
    await eachOf(
      entries,
      async ({ object }) => [object, await tryObject(context, attempt, plan, object)] as const,
    ),
  );
  const precedents = precedentsOf(plan.waves, (object) => trials.get(object)?.effect ?? 'none');
  const plannedNamespaces = new Set(
    entries.flatMap(({ object }) => (object.kind === 'Namespace' ? [object.metadata.name] : [])),
  );
  if (plan.createsNamespace) plannedNamespaces.add(attempt.namespace);

  async function judge(
    object: KubeObject,
    before: Precedents,
    { applied, error }: Trial,
  ): Promise<TaskOutcome> {
    if (applied) return passed(appliedMessage(applied));
    if (isAlreadyExists(error)) return passed('exists');
    const refusal = refusalOf(error) ?? 'denied';
    // An admission webhook may treat a dry run differently, or be down until this sync fixes it. So a denial does not
    // fail a real sync here: the actual write decides.
    if (refusal === 'denied' && !attempt.state.operation.sync?.dryRun) return passed('not checked');
    const fixable = mayBeFixedFirst(refusal, object, before, plan.options);
    if (!isRefusal(error, tries) && !(fixable && messageOf(error).includes('webhook'))) throw error;
    const namespaceIsPlanned =
      refusal === 'missing namespace' && plannedNamespaces.has(object.metadata.namespace ?? '');
    if (!namespaceIsPlanned && !fixable) return failure(messageOf(error));
    if (refusal !== 'missing namespace') return passed('not checked');
    // The sync will create the namespace. Until then, the manifest can still be validated in another one.
    const moved = { ...object, metadata: { ...object.metadata, namespace: STAND_IN_NAMESPACE } };
    return context.applier.dryRun(applyRequest(attempt.dest, plan, moved, undefined)).then(
      (elsewhere) => passed(appliedMessage(elsewhere)),
      (second: unknown) => {
        if (refusalOf(second) === undefined) throw second;
        const counts =
          refusalOf(second) === 'invalid' && !mayBeFixedFirst('invalid', object, before, plan.options);
        return counts ? failure(messageOf(second)) : passed('not checked');
      },
    );
  }

  const judged = await eachOf([...entries.entries()], async ([index, { phase, object }]) => {
    const [before, trial] = [precedents[index], trials.get(object)];
    return before && trial ? [resultOf(object, phase, await judge(object, before, trial))] : [];
  });
  return judged.flat();
}

async function sharedResource({ dest }: Attempt, plan: Plan): Promise<string | undefined> {
  if (syncOption('FailOnSharedResource', plan.options) !== 'true') return undefined;
  const shared = await eachOf(
    plan.waves.flatMap((wave) => wave.apply),
    async (object) => {
      const live = await readLive(dest, versionedKeyOf(object));
      const owner = (live && ownerOf(live, dest.settings.tracking)) ?? dest.instance;
      return owner === dest.instance
        ? undefined
        : `${describeKey(keyOf(object))} is part of applications ${dest.instance} and ${owner}`;
    },
  );
  return shared.find((message) => message !== undefined);
}

async function wouldPrune(context: StepContext, attempt: Attempt, plan: Plan): Promise<TaskResult[]> {
  const { project } = await readPolicy(context, attempt.dest.app, 'recent');
  const judged = await judgePrunes(
    context,
    attempt,
    { plan, project },
    plan.waves.flatMap((wave) => wave.prune),
  );
  return judged.map(({ task, outcome }) =>
    resultOfKey(
      task,
      'Sync',
      outcome?.status === 'PruneSkipped' ? outcome : { ...PRUNED, message: 'pruned (dry run)' },
    ),
  );
}

/** Dry-runs every manifest on the API server first, so that a sync with an invalid manifest applies nothing. */
export async function dryRunSync(
  context: StepContext,
  input: PlannedInput & LastTry,
): Promise<Partial<Refused>> {
  const attempt = await openAttempt(context, input);
  const plan = await loadPlan(context, attempt, input);
  return onDestination(input, async () => {
    const shared = await sharedResource(attempt, plan);
    if (shared !== undefined) return { refusal: `Shared resource found: ${shared}` };
    const results = (await tryPlan(context, attempt, plan, input)).map(({ result }) => result);
    if (results.some(hasFailed)) {
      await attempt.advance({ results: results.filter(hasFailed) });
      return { refusal: failureMessage(results, 'one or more objects failed to apply (dry run)') };
    }
    if (attempt.state.operation.sync?.dryRun) {
      const pruned = await wouldPrune(context, attempt, plan);
      await attempt.advance({ results: [...results, ...pruned.map(({ result }) => result)] });
    }
    return {};
  });
}
