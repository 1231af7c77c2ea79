import { isAboutResource } from '../../kube/errors.ts';
import { InputError } from '../../messages/errors.ts';
import { keyOf, keyText, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import { signaturePolicyOf } from '../../model/signature-policy.ts';
import { sourcesOf } from '../../model/target.ts';
import { markAsOwned } from '../../model/tracking.ts';
import { readManifests } from '../../render/manifests.ts';
import { ConditionType } from '../../state/conditions.ts';
import { newBudget } from '../../yaml/budget.ts';
import type { StepContext } from '../context.ts';
import { eachOf, inventoryKeys, isOwn, readListed, readLive } from '../destination/live.ts';
import { LIVE_STATE_FAILED } from '../destination/resolve.ts';
import { orFinal } from '../failures.ts';
import { deploySpecOf } from '../handles.ts';
import { keyRefusal } from '../project/policy.ts';
import { placeWithinLimits } from '../source/place.ts';
import { renderingOf } from '../source/render.ts';
import { TARGET_STATE_FAILED } from '../source/revision.ts';
import type { Attempt, AttemptInput } from '../sync/attempt.ts';
import { isHook, isSkipped } from '../sync/rules/hooks.ts';

export interface PlanInput extends AttemptInput {
  readonly revisions: readonly string[];
  /** The digest of the rendering, from the `render` step. */
  readonly rendering?: string;
}

/** Manifests that came with the request, as `argocd app sync --local` sends them. */
async function localManifests({ dest, namespace }: Attempt, project: Project): Promise<KubeObject[]> {
  if (sourcesOf(dest.app.spec).some((source) => signaturePolicyOf(project, source)))
    throw new InputError(
      `project ${project.metadata.name} requires signed commits, so local manifests cannot be synced`,
    );
  const texts = dest.app.operation?.sync?.manifests;
  if (!texts?.length) throw new InputError('operation.sync.manifests was removed before the sync began');
  const budget = newBudget();
  const read = texts.map((text, index) => readManifests(text, `operation.sync.manifests[${index}]`, budget));
  return (await Promise.all(read))
    .flat()
    .map((object) => markAsOwned(object, dest.instance, namespace, dest.settings.tracking));
}

/** The manifests that an attempt applies, with their namespaces resolved for its cluster. */
export async function manifestsOf(
  context: StepContext,
  attempt: Attempt,
  input: PlanInput,
  project: Project,
): Promise<{ manifests: readonly KubeObject[]; reproducible: boolean }> {
  const { manifests, reproducible } = attempt.state.operation.sync?.manifests?.length
    ? await orFinal(context, ConditionType.comparison, TARGET_STATE_FAILED, async () => ({
        manifests: await localManifests(attempt, project),
        reproducible: false,
      }))
    : await renderingOf(context, await deploySpecOf(context, input.operation), input);
  const placed = await placeWithinLimits(context, attempt.dest, manifests, attempt.namespace);
  return { manifests: placed.manifests, reproducible };
}

/** A resource that cannot be read is not pruned, and stays listed for a later sync. */
function unlessUnreadable(error: unknown): undefined {
  if (!isAboutResource(error)) throw error;
}

/** The app's live resources that its source no longer has: the candidates for pruning. */
export async function findExtraneous(
  context: StepContext,
  { dest, state, namespace }: Attempt,
  project: Project,
  manifests: readonly KubeObject[],
): Promise<KubeObject[]> {
  const keys = inventoryKeys(context, dest, manifests.map(versionedKeyOf)).filter(
    (key) => keyRefusal(project, dest.cluster, key) === undefined,
  );
  const found = await orFinal(context, ConditionType.comparison, LIVE_STATE_FAILED, () =>
    eachOf(keys, (key) => readListed(dest, key).catch(unlessUnreadable)),
  );
  const managed = state.syncResult?.managedNamespaceMetadata && namespace;
  return found
    .filter((live) => live !== undefined)
    .filter((live) => isOwn(dest, live) && !isHook(live) && !isSkipped(live))
    .filter((live) => !(live.kind === 'Namespace' && live.metadata.name === managed));
}

/** The UIDs of these objects before the attempt, by `keyText`. An object that does not exist has an empty UID. */
export async function findReplaced(
  context: StepContext,
  { dest }: Attempt,
  objects: readonly KubeObject[],
): Promise<Record<string, string>> {
  const uidOf = async (object: KubeObject): Promise<[string, string]> => [
    keyText(keyOf(object)),
    (await readLive(dest, versionedKeyOf(object)))?.metadata.uid ?? '',
  ];
  return Object.fromEntries(
    await orFinal(context, ConditionType.comparison, LIVE_STATE_FAILED, () => eachOf(objects, uidOf)),
  );
}
