import { whyGenerate } from './rules/why-generate.ts';
import { generationConditions } from './rules/status.ts';
import { matchesNamespacePattern } from '../project/rules/permissions.ts';
import { deletesInReverse } from '../rollout/rules/steps.ts';
import { Finalizer } from '../../model/names.ts';
import type { NamespacedName } from '../../model/object.ts';
import type { Dependencies, StepContext } from '../context.ts';
import { appsOf, findSet, writeWithRetry, writeMetadata, writeStatus } from './store.ts';
import { markOn } from '../removal/rules/marks.ts';

export type Inspection =
  | { readonly kind: 'gone' | 'deleting' }
  | { readonly kind: 'refused' | 'outdated'; readonly reason: string }
  | { readonly kind: 'current'; readonly applications: number };

/**
 * Refuses sets in namespaces that the operator has not allowed. Generators read Secrets and call external
 * services with the controller's permissions.
 */
export function namespaceRefusal(
  { namespace: own, sets }: Pick<Dependencies, 'namespace' | 'sets'>,
  { namespace }: NamespacedName,
): string | undefined {
  if (namespace === own || sets.namespaces.some((pattern) => matchesNamespacePattern(pattern, namespace)))
    return undefined;
  return `ApplicationSets in namespace ${namespace} are not honoured: the worker's --applicationset-namespaces does not name it`;
}

/** Decides whether a set's apps must be generated again. If not, only updates their entries in the set's status. */
export async function inspectApplicationSet(context: StepContext, name: NamespacedName): Promise<Inspection> {
  const set = await findSet(context, name);
  if (set === undefined) return { kind: 'gone' };
  const owned = await appsOf(context, set);
  const refusal = namespaceRefusal(context, name);
  if (refusal !== undefined) {
    const conditions = generationConditions([{ stage: 'generate', message: refusal }]);
    await writeWithRetry(context, set, (now) => writeStatus(context, now, { owned, conditions }));
    return { kind: 'refused', reason: refusal };
  }
  if (set.metadata.deletionTimestamp) return { kind: 'deleting' };
  // Without the finalizer, the garbage collector would delete the apps with the set, ignoring `deletionOrder` and
  // their `Delete=false` and `Delete=confirm` options.
  if (deletesInReverse(set) || owned.some(markOn)) {
    await writeWithRetry(context, set, async (now) => {
      const { finalizers = [] } = now.metadata;
      return finalizers.includes(Finalizer.resources)
        ? now
        : writeMetadata(context, now, { finalizers: [...finalizers, Finalizer.resources] });
    });
  }
  const reason = whyGenerate(set, owned);
  if (reason !== undefined) return { kind: 'outdated', reason };
  await writeWithRetry(context, set, (now) => writeStatus(context, now, { owned, conditions: [] }));
  return { kind: 'current', applications: owned.length };
}
