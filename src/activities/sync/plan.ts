import { ConditionType } from '../../decide/conditions.ts';
import type { HookIdentity } from '../../decide/hook-tasks.ts';
import { isHook, isSkipped } from '../../decide/hooks.ts';
import { belongsTo } from '../../decide/inventory.ts';
import { destinationOf, infoOf, isPartial } from '../../decide/operation.ts';
import { planSync, type SyncPlan } from '../../decide/sync-plan.ts';
import { digestOf } from '../../model/digest.ts';
import { InputError } from '../../model/errors.ts';
import { Annotation, OperationInfo } from '../../model/names.ts';
import { keyOf, type KubeObject, type ResourceKey, versionedKeyOf } from '../../model/object.ts';
import type { Operation, OperationState } from '../../model/operation.ts';
import type { Project } from '../../model/project.ts';
import { markAsOwned } from '../../model/tracking.ts';
import { readManifests } from '../../render/manifests.ts';
import type { StepContext } from '../dependencies.ts';
import { eachOf, inventoryKeys, readListed } from '../live.ts';
import { keyRefusal } from '../policy.ts';
import { orProblem, problem, superseded } from '../problems.ts';
import { LIVE_STATE_FAILED, settleWithinLimits } from '../refresh/assess.ts';
import { renderingOf } from '../render.ts';
import { TARGET_STATE_FAILED } from '../revision.ts';
import { loadPin, type PinnedRendering, savePin } from '../stores/pins.ts';
import { aimOf, type OperationHandle } from '../subject.ts';
import type { Attempt, AttemptInput } from './operation.ts';

/** An attempt whose rendering is pinned. */
export interface PreparedInput extends AttemptInput {
  readonly revisions: readonly string[];
  readonly rendering: string;
}

/** Halts if another run has recorded its rendering first, and that one differs. */
export function requireRendering({ operation }: OperationState, rendering: string): void {
  if ((infoOf(operation, OperationInfo.rendering) ?? rendering) !== rendering) throw superseded();
}

export function attemptId({ operation, attempt }: OperationHandle): string {
  return `${operation}.${attempt}`;
}

export function hookIdentity(id: string, revisions: readonly string[]): HookIdentity {
  return { attemptId: id, attemptTag: digestOf(id).slice(0, 8), revision: revisions[0] ?? '' };
}

function selector({ sync }: Operation): (key: ResourceKey) => boolean {
  const chosen = sync?.resources ?? [];
  return (key) =>
    chosen.length === 0 ||
    chosen.some(
      ({ group = '', kind, name, namespace }) =>
        group === key.group &&
        kind === key.kind &&
        name === key.name &&
        (!namespace || namespace === key.namespace),
    );
}

export function planOf(
  attempt: Attempt,
  input: Omit<PreparedInput, 'rendering'>,
  pinned: PinnedRendering,
): SyncPlan {
  const { operation } = attempt.state;
  const hooksOff = isPartial(operation) || operation.sync?.syncStrategy?.apply !== undefined;
  return planSync({
    ...pinned,
    ...hookIdentity(attemptId(input.operation), input.revisions),
    options: attempt.wishes.options,
    runHooks: !hooksOff,
    selects: selector(operation),
  });
}

/** Manifests that came with the request, as `argocd app sync --local` sends them. */
async function localManifests(
  { site, namespace }: Attempt,
  project: Project | undefined,
): Promise<KubeObject[]> {
  if (project?.spec.signatureKeys?.length)
    throw new InputError(
      `project ${project.metadata.name} has signatureKeys, so local manifests cannot be synced`,
    );
  const texts = site.app.operation?.sync?.manifests;
  if (!texts?.length) throw new InputError('operation.sync.manifests was taken away before the sync began');
  const read = texts.map((text, index) => readManifests(text, `operation.sync.manifests[${index}]`));
  return (await Promise.all(read))
    .flat()
    .map((object) => markAsOwned(object, site.instance, namespace, site.settings.tracking));
}

async function manifestsOf(
  context: StepContext,
  attempt: Attempt,
  input: Omit<PreparedInput, 'rendering'>,
  project?: Project,
): Promise<{ manifests: readonly KubeObject[]; reproducible: boolean }> {
  const rendering = attempt.state.operation.sync?.manifests?.length
    ? await orProblem(context, ConditionType.comparison, TARGET_STATE_FAILED, async () => ({
        manifests: await localManifests(attempt, project),
        sourceTypes: ['local'],
      }))
    : await renderingOf(context, await aimOf(context, input.operation), input);
  const { manifests } = await settleWithinLimits(
    context,
    attempt.site,
    rendering.manifests,
    attempt.namespace,
  );
  return { manifests, reproducible: rendering.sourceTypes.every((type) => type === 'Directory') };
}

/** What the app has in the cluster and the source no longer has, with just what a plan needs to know of it. */
async function findExtraneous(
  context: StepContext,
  { site, state }: Attempt,
  project: Project,
  manifests: readonly KubeObject[],
): Promise<KubeObject[]> {
  const keys = inventoryKeys(context, site, manifests.map(versionedKeyOf)).filter(
    (key) => keyRefusal(project, site.cluster, key) === undefined,
  );
  const managed = state.syncResult?.managedNamespaceMetadata && destinationOf(site.app, state).namespace;
  const found = (await eachOf(keys, (key) => readListed(site, key))).filter((live) => live !== undefined);
  return found
    .filter(
      (live) => belongsTo(site.instance, live, site.settings.tracking) && !isHook(live) && !isSkipped(live),
    )
    .filter((live) => !(live.kind === 'Namespace' && keyOf(live).name === managed))
    .map(({ apiVersion, kind, metadata: { name, namespace, uid, annotations = {} } }) => {
      const kept = [Annotation.syncWave, Annotation.helmHookWeight, Annotation.syncOptions];
      const entries = Object.entries(annotations).filter(([key]) => kept.some((known) => known === key));
      return {
        apiVersion,
        kind,
        metadata: { name, namespace, uid, annotations: Object.fromEntries(entries) },
      };
    });
}

/** What an operation is about to pin. A plain directory of one wave needs no copy: its commit is one. */
export async function gather(
  context: StepContext,
  attempt: Attempt,
  input: Omit<PreparedInput, 'rendering'>,
  project: Project,
): Promise<{ pinned: PinnedRendering; durable: boolean }> {
  const { manifests, reproducible } = await manifestsOf(context, attempt, input, project);
  const extraneous = await orProblem(context, ConditionType.comparison, LIVE_STATE_FAILED, () =>
    findExtraneous(context, attempt, project, manifests),
  );
  const pinned = { manifests, extraneous };
  const simple =
    extraneous.length === 0 && !manifests.some(isHook) && planOf(attempt, input, pinned).waves.length <= 1;
  return { pinned, durable: !(reproducible && simple) };
}

/** The operation's one rendering: from memory, from its Secrets, or rendered again to the same digest. */
export async function pinnedOf(
  context: StepContext,
  attempt: Attempt,
  input: PreparedInput,
): Promise<PinnedRendering> {
  const kept = await loadPin(context, input.operation, input.rendering);
  if (kept) return kept;
  const again = { manifests: (await manifestsOf(context, attempt, input)).manifests, extraneous: [] };
  if ((await savePin(context, input.operation, again, false)) === input.rendering) return again;
  throw problem(
    ConditionType.sync,
    'the rendering that this sync began with is lost, and its source now renders another',
  );
}
