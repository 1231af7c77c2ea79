import { ConditionType, type Problem } from '../decide/conditions.ts';
import { isExcluded } from '../decide/exclusions.ts';
import { isHook } from '../decide/hooks.ts';
import { kindDefinedBy, kindText } from '../decide/sync-plan.ts';
import { InputError } from '../model/errors.ts';
import { describeKey, fieldAt, keyOf, keyText, type KubeObject } from '../model/object.ts';
import type { Site } from './policy.ts';

export interface Settled {
  /** Each with a namespace if its kind has one, and each key once. */
  readonly manifests: readonly KubeObject[];
  readonly warnings: readonly Problem[];
}

/** Which kinds are namespaced: by discovery, else by a CRD among the manifests. An unknown kind counts as one. */
async function namespacedKinds({ client }: Site, manifests: readonly KubeObject[]): Promise<Set<string>> {
  const samples = new Map(manifests.map((object) => [kindText(object), object]));
  const namespaced = new Set<string>();
  await Promise.all(
    [...samples].map(async ([kind, sample]) => {
      const served = await client.resourceOf({ group: keyOf(sample).group, kind: sample.kind });
      const definition = served ? undefined : manifests.find((object) => kindDefinedBy(object) === kind);
      if (served?.namespaced ?? fieldAt(definition, 'spec', 'scope') !== 'Cluster') namespaced.add(kind);
    }),
  );
  return namespaced;
}

/** Makes rendered manifests into what one cluster gets. */
export async function settle(
  site: Site,
  rendered: readonly KubeObject[],
  defaultNamespace: string,
): Promise<Settled> {
  const warnings: Problem[] = [];
  const included = rendered.filter((object) => {
    if (!isExcluded(site.settings, keyOf(object), site.cluster.server)) return true;
    const message = `Resource ${describeKey(keyOf(object))} is excluded in the settings`;
    warnings.push({ type: ConditionType.excludedResource, message });
    return false;
  });
  const namespaced = await namespacedKinds(site, included);
  const byKey = new Map<string | number, KubeObject>();
  for (const [index, object] of included.entries()) {
    const { namespace: own, ...metadata } = object.metadata;
    const namespace = namespaced.has(kindText(object)) ? own || defaultNamespace : undefined;
    if (namespace === '')
      throw new InputError(
        `${describeKey(keyOf(object))} has no namespace, and neither has spec.destination`,
      );
    if (!metadata.name && !isHook(object))
      throw new InputError(
        `${object.kind} ${metadata.generateName ?? ''} needs a name: only a hook may use generateName`,
      );
    const settled = { ...object, metadata: namespace ? { ...metadata, namespace } : metadata };
    const id = metadata.name ? keyText(keyOf(settled)) : index;
    if (byKey.has(id)) {
      const message = `Resource ${describeKey(keyOf(settled))} appears more than once; the last one is used`;
      warnings.push({ type: ConditionType.repeatedResource, message });
    }
    byKey.set(id, settled);
  }
  return { manifests: [...byKey.values()], warnings };
}
