import type { KubeObject } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import type { StepContext } from '../context.ts';
import type { Attempt } from '../sync/attempt.ts';
import { findExtraneous, findReplaced, manifestsOf, type PlanInput } from './gather-facts.ts';
import { planFacts } from './load-plan.ts';
import { type Plan, planAttempt, recreatesAlways } from './rules/plan.ts';
import { addedBy } from '../removal/rules/successors.ts';

export interface DraftPlan {
  readonly plan: Plan;
  readonly manifests: readonly KubeObject[];
  readonly reproducible: boolean;
}

/** Renders the sources, reads the cluster and makes a plan. It stores nothing, so previews use it too. */
export async function draftPlan(
  context: StepContext,
  attempt: Attempt,
  input: PlanInput,
  project: Project,
): Promise<DraftPlan> {
  const { manifests, reproducible } = await manifestsOf(context, attempt, input, project);
  const facts = planFacts(attempt, input, manifests);
  const extraneous = await findExtraneous(context, attempt, project, manifests);
  const plan = planAttempt({
    ...facts,
    extraneous,
    added: extraneous.length > 0 ? addedBy(attempt.dest.app, manifests) : undefined,
    ignoreDifferences: attempt.dest.app.spec.ignoreDifferences ?? [],
    replaces: await findReplaced(
      context,
      attempt,
      manifests.filter((object) => recreatesAlways(facts, object)),
    ),
  });
  return { plan, manifests, reproducible };
}
