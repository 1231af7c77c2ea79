import { setTimeout as sleep } from 'node:timers/promises';
import { canonicalJson } from '../../formats/json.ts';
import { keyOf, keyText, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { revisionsOf, sourcesOf, statusMatchesSpec } from '../../model/target.ts';
import type { Rendering, RenderRequest } from '../../render/types.ts';
import { recordedTarget, recordOf, withKnownInputs } from '../../state/app-record.ts';
import type { RecordedTarget } from '../../state/record-schema.ts';
import { appRefOf } from '../../state/applications.ts';
import { isRunning } from '../../state/operation.ts';
import { attemptId, planName } from '../../state/plan-secrets.ts';
import { progressOf } from '../../state/progress.ts';
import { loadValue } from '../../state/stored-values.ts';
import type { StepContext } from '../context.ts';
import { eachOf, isOwn, readLive } from '../destination/live.ts';
import type { SyncPlan } from '../plan/rules/waves.ts';
import type { AppDestination } from '../destination/open.ts';
import { keyRefusal, readPolicy } from '../project/policy.ts';
import { targetOf } from '../sync/rules/start-operation.ts';
import { withInputs } from './inputs.ts';
import { keepDeployed } from './rules/keep-deployed.ts';

/** The pause between two renderings, long enough for a template's `now` to return a different second. */
const TICK_MS = 1000;

interface Wanted {
  readonly inputs: string;
  readonly request: RenderRequest;
}

/**
 * Returns undefined if these inputs are not the ones deployed. Otherwise returns the objects that a running
 * sync of these inputs is about to apply, which take precedence over the live objects. The list is empty if
 * no such sync runs.
 */
async function pendingAtInputs(
  context: StepContext,
  { app }: AppDestination,
  inputs: string,
): Promise<readonly KubeObject[] | undefined> {
  const record = recordOf(app);
  const { sync, operationState: state } = app.status ?? {};
  const { namespace } = app.spec.destination;
  const hasInputs = async (target: RecordedTarget): Promise<boolean> =>
    (await withInputs(context, app, withKnownInputs(record, target))).inputs === inputs;
  const { id, plan } = progressOf(app);
  const isApplying =
    isRunning(state) && !state?.operation.sync?.dryRun && plan !== undefined && !context.readOnly;
  if (isApplying && (await hasInputs(recordedTarget(targetOf(state?.syncResult), namespace)))) {
    const name = planName(appRefOf(app), attemptId(id, state?.retryCount ?? 0));
    return (await loadValue<SyncPlan>(context, name))?.value.waves.flatMap((wave) => wave.apply) ?? [];
  }
  // An app that was recreated or lost its status has no record. Assume that its current inputs are deployed.
  if (record.deployed === undefined && record.attempted === undefined) return [];
  const isSynced = sync?.status === 'Synced' && statusMatchesSpec(app);
  const synced =
    isSynced && recordedTarget({ sources: sourcesOf(app.spec), revisions: revisionsOf(sync) }, namespace);
  for (const target of [synced, record.deployed, record.attempted])
    if (target && (await hasInputs(target))) return [];
  return undefined;
}

/**
 * Copies generated values (passwords, certificates, timestamps) from the deployed objects into a new
 * rendering. While the app's inputs are unchanged, all of them are kept. When the inputs change, only those
 * that the chart finds with `lookup` are kept, as in `helm upgrade`.
 *
 * `sibling` is the stored rendering of the same inputs for other cluster API versions.
 */
export async function asDeployed(
  context: StepContext,
  dest: AppDestination,
  { inputs, request }: Wanted,
  { manifests, callsLookup }: Rendering,
  sibling: readonly KubeObject[] | undefined,
): Promise<readonly KubeObject[]> {
  const pending = request.refetchCharts
    ? undefined
    : (sibling ?? (await pendingAtInputs(context, dest, inputs)));
  if (pending === undefined && !callsLookup) return manifests;
  const { signal } = context.scope;
  const namespaceOf = (object: KubeObject): string =>
    object.metadata.namespace || request.app.destinationNamespace;
  const idOf = (object: KubeObject): string => keyText({ ...keyOf(object), namespace: namespaceOf(object) });
  const byId = (objects: readonly KubeObject[]): Map<string, KubeObject> =>
    new Map(objects.map((object) => [idOf(object), object]));
  const renderAgain = async (lookups?: readonly KubeObject[]): Promise<Map<string, KubeObject>> =>
    byId((await context.renderer.render({ ...request, refetchCharts: false, lookups, signal })).manifests);

  const { project } = await readPolicy(context, dest.app, 'recent');
  const planned = byId(pending ?? []);
  async function readDeployed(object: KubeObject): Promise<KubeObject | undefined> {
    const served = await dest.client.resourceOf({ group: keyOf(object).group, kind: object.kind });
    const key = { ...versionedKeyOf(object), namespace: served?.namespaced ? namespaceOf(object) : '' };
    const isReadable = served && key.name && keyRefusal(project, dest.cluster, key) === undefined;
    return planned.get(idOf(object)) ?? (isReadable ? readLive(dest, key) : undefined);
  }
  const deployed = byId((await eachOf(manifests, readDeployed)).filter((object) => object !== undefined));
  if (deployed.size === 0) return manifests;

  if (pending) await sleep(TICK_MS, undefined, { signal });
  const seconds = await renderAgain();
  const varies = (first: KubeObject): boolean =>
    first.metadata.name !== '' && canonicalJson(first) !== canonicalJson(seconds.get(idOf(first)) ?? first);
  if (!manifests.some(varies)) return manifests;
  // A chart can copy looked-up data into any object, so `lookup` sees only the app's own resources.
  const own = [...deployed.values()].filter((object) => planned.has(idOf(object)) || isOwn(dest, object));
  const lookedUp = pending ? undefined : await renderAgain(own);
  return manifests.map((first) => {
    // A chart may omit an object that `lookup` found, so fall back to the deployed one.
    const kept = lookedUp?.get(idOf(first)) ?? deployed.get(idOf(first));
    const second = seconds.get(idOf(first));
    return kept && second && varies(first) ? keepDeployed(first, second, kept) : first;
  });
}
