import { ConditionType, type Problem } from '../../decide/conditions.ts';
import { entryOf, type Finding, imagesOf, urlsOf } from '../../decide/findings.ts';
import { isHook, isSkipped, waveOf } from '../../decide/hooks.ts';
import { belongsTo } from '../../decide/inventory.ts';
import { deleteVerdict, pruneVerdict } from '../../decide/removal.ts';
import { hasCompareOption, unknownOptions } from '../../decide/sync-options.ts';
import type { ResourceStatus } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { annotationList, describeKey, keyOf, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { ownerOf } from '../../model/tracking.ts';
import { applyRequest } from '../apply-options.ts';
import type { StepContext } from '../dependencies.ts';
import type { Site } from '../policy.ts';

type LivePart = Pick<Finding, 'resource' | 'health' | 'exists' | 'images' | 'urls'>;

function optionsOf({ app }: Site): readonly string[] {
  return app.spec.syncPolicy?.syncOptions ?? [];
}

function entryFor(object: KubeObject): ResourceStatus {
  return { ...entryOf(versionedKeyOf(object)), syncWave: waveOf(object) || undefined };
}

async function livePart(
  context: StepContext,
  site: Site,
  shown: KubeObject,
  live: KubeObject,
): Promise<LivePart> {
  const health = await context.health.healthOf(live, site.settings);
  const ignored =
    isHook(live) ||
    live.metadata.annotations?.[Annotation.ignoreHealthCheck] === 'true' ||
    live.metadata.uid === site.app.metadata.uid;
  const confirms =
    deleteVerdict(live, site.app) === 'confirm' || pruneVerdict(live, optionsOf(site)) === 'confirm';
  return {
    resource: { ...entryFor(shown), health, requiresDeletionConfirmation: confirms || undefined },
    health: ignored ? undefined : health?.status,
    exists: true,
    images: imagesOf(live),
    urls: urlsOf(live),
  };
}

/** A resource that the source has, against its live object. */
export async function judgeWanted(
  context: StepContext,
  site: Site,
  wanted: KubeObject,
  live: KubeObject | undefined,
): Promise<Finding> {
  const name = describeKey(keyOf(wanted));
  const warn = (type: string, message: string): Problem => ({ type, message: `${name}: ${message}` });
  const problems = unknownOptions(annotationList(wanted, Annotation.syncOptions)).map((message) =>
    warn(ConditionType.unsupported, message),
  );
  if (live === undefined) {
    const resource = { ...entryFor(wanted), status: 'OutOfSync', health: { status: 'Missing' } };
    return { resource, differs: true, mendable: true, exists: false, problems };
  }
  const { synced, warnings } =
    live.apiVersion === wanted.apiVersion
      ? await context.applier.compare(applyRequest(site, { options: optionsOf(site) }, wanted, live))
      : { synced: false, warnings: [`the cluster does not serve ${wanted.apiVersion}`] };
  problems.push(...warnings.map((message) => warn(ConditionType.manifest, message)));
  const owner = ownerOf(live, site.settings.tracking);
  if (owner !== undefined && owner !== site.instance) {
    const message = `${name} is part of applications ${site.instance} and ${owner}`;
    problems.push({ type: ConditionType.sharedResource, message });
  }
  const part = await livePart(context, site, wanted, live);
  const resource = { ...part.resource, status: synced ? 'Synced' : 'OutOfSync' };
  return { ...part, resource, differs: !synced, mendable: !synced, problems };
}

/** A live object that the source does not have. Undefined if it is not the app's. */
export async function judgeUnwanted(
  context: StepContext,
  site: Site,
  live: KubeObject,
): Promise<Finding | undefined> {
  const { app, instance, settings } = site;
  if (!belongsTo(instance, live, settings.tracking) || isSkipped(live)) return undefined;
  const managesNamespace = app.spec.syncPolicy?.managedNamespaceMetadata !== undefined;
  if (managesNamespace && live.kind === 'Namespace' && live.metadata.name === app.spec.destination.namespace)
    return undefined;
  const part = await livePart(context, site, live, live);
  if (isHook(live))
    return { ...part, resource: { ...part.resource, hook: true }, differs: false, mendable: false };
  const differs = !hasCompareOption(live, 'IgnoreExtraneous');
  const prunable =
    live.metadata.deletionTimestamp === undefined && pruneVerdict(live, optionsOf(site)) !== 'keep';
  const resource = { ...part.resource, status: 'OutOfSync', requiresPruning: true };
  return { ...part, resource, differs, mendable: differs && prunable };
}

/** A resource that the source has and the project forbids. It is not read. */
export function judgeForbidden(wanted: KubeObject, refusal: string): Finding {
  const problems = [{ type: ConditionType.manifest, message: refusal }];
  return {
    resource: { ...entryFor(wanted), status: 'Unknown' },
    differs: true,
    mendable: true,
    exists: false,
    problems,
  };
}
