import { changedPaths, pathText } from '../apply/difference.ts';
import type { StepContext } from '../engine/context.ts';
import { isRolling } from '../engine/rollout/rules/steps.ts';
import { namespaceRefusal } from '../engine/sets/inspect.ts';
import { expandAndPlan } from '../engine/sets/plan.ts';
import type { Change } from '../engine/sets/rules/changes.ts';
import { effectiveSet } from '../engine/sets/rules/dormant.ts';
import { withManaged } from '../engine/sets/rules/managed.ts';
import { appsOwnedBy } from '../engine/sets/rules/ownership.ts';
import { messageOf } from '../messages/errors.ts';
import type { Application } from '../model/application.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import { keyOf } from '../model/object.ts';
import { publicMessage, someOf } from '../state/conditions.ts';

function describeChange(change: Change): string[] {
  const { name } = change.app.metadata;
  if (change.kind === 'create') return [`Tiphys would create Application ${name}`];
  if (change.kind !== 'update') return [];
  const { live, app } = change;
  const paths = changedPaths(withManaged(live, live), withManaged(live, app)).map(pathText);
  return [`Tiphys would change Application ${name}: ${someOf(paths)}`];
}

export interface SetDifferences {
  /** The set would fail, or lose an app. */
  readonly harmful: readonly string[];
  readonly others: readonly string[];
}

const NONE: SetDifferences = { harmful: [], others: [] };

/** What a worker would do to a set's Applications now. `apps` are those of every namespace that is served. */
export async function setDifferences(
  context: StepContext,
  stored: ApplicationSet,
  apps: readonly Application[],
): Promise<SetDifferences> {
  const set = effectiveSet(stored, context.sets.progressiveSyncs);
  if (set.metadata.deletionTimestamp) return NONE;
  const live = apps.filter(({ metadata }) => metadata.namespace === set.metadata.namespace);
  const hasFailed = set.status?.conditions?.some(
    ({ type, status }) => type === 'ErrorOccurred' && status === 'True',
  );
  const failure = (message: string): string[] =>
    hasFailed ? [] : [`Tiphys cannot generate it: ${publicMessage(message)}`];
  const refusal = namespaceRefusal(context, keyOf(set));
  // Argo CD leaves a set of a namespace that it does not serve without a status.
  if (refusal !== undefined) return set.status ? { ...NONE, harmful: failure(refusal) } : NONE;
  try {
    const { expansion, plan } = await expandAndPlan(context, set, live);
    const behind = appsOwnedBy(set, live).filter(({ status }) => status?.sync?.status === 'OutOfSync');
    const harmful = [
      ...expansion.problems.flatMap(({ message }) => failure(message)),
      ...plan.changes.flatMap((change) => (change.kind === 'refuse' ? failure(change.message) : [])),
      ...(plan.deletesMore ? plan.retired : plan.deletions).map(
        ({ metadata }) => `Tiphys would delete Application ${metadata.name}`,
      ),
    ];
    const others = [
      ...plan.changes.flatMap((change) => (change.kind === 'refuse' ? [] : describeChange(change))),
      ...(isRolling(set) && behind.length > 0
        ? [`Tiphys would roll out to ${someOf(behind.map(({ metadata }) => metadata.name))}`]
        : []),
    ];
    return { harmful, others };
  } catch (error) {
    context.scope.signal?.throwIfAborted();
    return { ...NONE, harmful: failure(messageOf(error)) };
  }
}
