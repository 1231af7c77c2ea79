import { superseded } from '../../model/failure.ts';
import type { KubeObject } from '../../model/object.ts';
import { ConditionType } from '../../state/conditions.ts';
import { attemptId, planName } from '../../state/plan-secrets.ts';
import type { OperationProgress } from '../../state/progress.ts';
import { loadValue, recallValue, rememberValue } from '../../state/stored-values.ts';
import type { StepContext } from '../context.ts';
import { final } from '../failures.ts';
import type { AttemptHandle } from '../handles.ts';
import { readPolicy } from '../project/policy.ts';
import type { Attempt } from '../sync/attempt.ts';
import { manifestsOf, type PlanInput } from './gather-facts.ts';
import { type Plan, planAttempt, type PlanFacts } from './rules/plan.ts';

/** The input of the steps that run after planning. */
export interface PlannedInput extends PlanInput {
  /** The plan's digest. */
  readonly plan: string;
}

export function attemptIdOf({ operation, attempt }: AttemptHandle): string {
  return attemptId(operation, attempt);
}

/** The facts for a plan that prunes nothing and ignores no fields. `draftPlan` adds those parts. */
export function planFacts(attempt: Attempt, input: PlanInput, manifests: readonly KubeObject[]): PlanFacts {
  return {
    attemptId: attemptIdOf(input.operation),
    operation: attempt.state.operation,
    options: attempt.progress.options,
    namespace: attempt.namespace,
    revisions: input.revisions,
    manifests,
    extraneous: [],
    ignoreDifferences: [],
  };
}

/** Throws `superseded` if another run of the step has already recorded a different plan. */
export function requirePlan(progress: OperationProgress, digest: string): void {
  if ((progress.plan ?? digest) !== digest) throw superseded();
}

/** Loads the attempt's plan from memory or from its Secret. Failing that, it plans again and checks the digest. */
export async function loadPlan(context: StepContext, attempt: Attempt, input: PlannedInput): Promise<Plan> {
  requirePlan(attempt.progress, input.plan);
  const stored =
    recallValue<Plan>(context, input.plan) ??
    (await loadValue<Plan>(context, planName(input.operation, attemptIdOf(input.operation))));
  if (stored?.digest === input.plan) return stored.value;
  const { project } = await readPolicy(context, attempt.dest.app, 'recent');
  const { manifests } = await manifestsOf(context, attempt, input, project);
  const again = rememberValue(context, planAttempt(planFacts(attempt, input, manifests)));
  if (again.digest === input.plan) return again.value;
  // No plan has been recorded yet, so the workflow can plan again.
  if (attempt.progress.plan === undefined) throw superseded();
  throw final(ConditionType.sync, 'the plan that this attempt began with is lost and cannot be rebuilt');
}
