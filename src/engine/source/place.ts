import { ConditionType } from '../../state/conditions.ts';
import { inventoryProblem } from '../../state/inventory.ts';
import type { StepContext } from '../context.ts';
import { final, orFinal } from '../failures.ts';
import { entryOf } from '../refresh/rules/findings.ts';
import { isHook } from '../sync/rules/hooks.ts';
import { TARGET_STATE_FAILED } from './revision.ts';
import { isExcluded } from '../destination/rules/exclusions.ts';
import { type Placed, placeManifests } from './rules/placement.ts';
import { kindDefinedBy, kindText } from '../plan/rules/waves.ts';
import { isAboutResource } from '../../kube/errors.ts';
import { InputError } from '../../messages/errors.ts';
import { type GroupKind, keyOf, keyText, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { fieldAt } from '../../formats/fields.ts';
import type { AppDestination } from '../destination/open.ts';

/**
 * Finds which kinds are namespaced, from API discovery or else from a CRD among the manifests. An unknown
 * kind is treated as namespaced.
 */
async function namespacedKinds(
  { app, client }: AppDestination,
  manifests: readonly KubeObject[],
): Promise<Set<string>> {
  const samples = new Map(manifests.map((object) => [kindText(object), object]));
  const namespaced = new Set<string>();
  await Promise.all(
    [...samples].map(async ([kind, sample]) => {
      const { group } = keyOf(sample);
      const served = await client.resourceOf({ group, kind: sample.kind }).catch((error: unknown) => {
        // While an aggregated API is down, take the scope of its kinds from the app's status.
        const listed = app.status?.resources?.find((it) => it.group === group && it.kind === sample.kind);
        if (listed === undefined || !isAboutResource(error)) throw error;
        return { namespaced: Boolean(listed.namespace) };
      });
      const definition = served ? undefined : manifests.find((object) => kindDefinedBy(object) === kind);
      if (served?.namespaced ?? fieldAt(definition, 'spec', 'scope') !== 'Cluster') namespaced.add(kind);
    }),
  );
  return namespaced;
}

/**
 * Runs `placeManifests` with the scopes from the cluster's discovery. Throws an `InputError` for an invalid
 * manifest.
 */
export async function place(
  dest: AppDestination,
  rendered: readonly KubeObject[],
  defaultNamespace: string,
): Promise<Placed> {
  const {
    settings,
    instance,
    cluster: { server },
  } = dest;
  const included = rendered.filter((object) => !isExcluded(settings, keyOf(object), server));
  const namespaced = await namespacedKinds(dest, included);
  const isNamespaced = ({ group, kind }: GroupKind): boolean => namespaced.has(keyText({ group, kind }));
  const placed = placeManifests(rendered, {
    settings,
    instance,
    server,
    namespace: defaultNamespace,
    isNamespaced,
  });
  if (placed.faults[0] !== undefined) throw new InputError(placed.faults[0]);
  return placed;
}

/** Like `place`, but also fails if there are more resources than an Application's status can list. */
export async function placeWithinLimits(
  context: StepContext,
  dest: AppDestination,
  rendered: readonly KubeObject[],
  namespace: string,
): Promise<Placed> {
  const placed = await orFinal(context, ConditionType.comparison, TARGET_STATE_FAILED, () =>
    place(dest, rendered, namespace),
  );
  const wanted = placed.manifests.map((object) => ({
    ...entryOf(versionedKeyOf(object)),
    hook: isHook(object),
  }));
  // The current resources stay listed until they are pruned, so the old and the new must fit together.
  const tooMany =
    inventoryProblem(wanted, 'split the app') ??
    inventoryProblem(
      [...(dest.app.status?.resources ?? []), ...wanted],
      'the current resources count until they are pruned, so replace them in smaller steps',
    );
  if (tooMany !== undefined) throw final(ConditionType.comparison, tooMany);
  return placed;
}
