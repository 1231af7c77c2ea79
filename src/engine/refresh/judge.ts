import { ConditionType, type Problem } from '../../state/conditions.ts';
import { entryOf, type Finding, imagesOf, urlsOf } from './rules/findings.ts';
import { isHook, isSkipped, waveOf } from '../sync/rules/hooks.ts';
import { isOwn } from '../destination/live.ts';
import { judgeRemoval } from '../removal/judge.ts';
import { objectionTo } from '../removal/rules/gate.ts';
import { hasCompareOption, unknownOptions } from '../sync/rules/sync-options.ts';
import type { ResourceStatus } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import {
  annotationList,
  describeKey,
  keyOf,
  type KubeObject,
  type ResourceKey,
  type VersionedKey,
  versionedKeyOf,
} from '../../model/object.ts';
import { ownerOf } from '../../model/tracking.ts';
import { resourceRequest } from '../source/last-synced.ts';
import type { KubeError } from '../../kube/errors.ts';
import { LIVE_STATE_FAILED } from '../destination/resolve.ts';
import type { StepContext } from '../context.ts';
import { lastRanBeforeSync } from '../health/rules/cron-job.ts';
import { liveHealth } from '../health/live.ts';
import type { AppDestination } from '../destination/open.ts';

type LivePart = Pick<
  Finding,
  'resource' | 'health' | 'healthChangesAtMs' | 'healthPredatesSync' | 'exists' | 'images' | 'urls'
>;

function optionsOf({ app }: AppDestination): readonly string[] {
  return app.spec.syncPolicy?.syncOptions ?? [];
}

function entryFor(object: KubeObject): ResourceStatus {
  return { ...entryOf(versionedKeyOf(object)), syncWave: waveOf(object) || undefined };
}

async function livePart(
  context: StepContext,
  dest: AppDestination,
  shown: KubeObject,
  live: KubeObject,
): Promise<LivePart> {
  const health = await liveHealth(context, dest, live);
  const ignored =
    isHook(live) ||
    live.metadata.annotations?.[Annotation.ignoreHealthCheck] === 'true' ||
    live.metadata.uid === dest.app.metadata.uid;
  const cascade = {
    cause: 'cascade',
    app: dest.app,
    live,
    options: optionsOf(dest),
    confirmed: () => false,
  } as const;
  const [now, soon] = [objectionTo(cascade), objectionTo({ ...cascade, target: shown })];
  // The status has no field for a deletion guard that is in Git but not yet synced, so show it as needing confirmation.
  const confirms = soon !== undefined && now?.kind !== 'keep';
  return {
    resource: {
      ...entryFor(shown),
      health: health && { status: health.status, message: health.message },
      requiresDeletionConfirmation: confirms || undefined,
    },
    health: ignored ? undefined : health?.status,
    healthChangesAtMs: health?.changesAtMs,
    healthPredatesSync: lastRanBeforeSync(live, dest.app),
    exists: true,
    images: imagesOf(live),
    urls: urlsOf(live),
  };
}

/** Compares a desired resource with its live object. */
export async function judgeWanted(
  context: StepContext,
  dest: AppDestination,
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
      ? await context.applier.compare(
          resourceRequest(context, dest, { options: optionsOf(dest) }, wanted, live),
        )
      : { synced: false, warnings: [`the cluster does not serve ${wanted.apiVersion}`] };
  problems.push(...warnings.map((message) => warn(ConditionType.manifest, message)));
  const owner = ownerOf(live, dest.settings.tracking);
  if (owner !== undefined && owner !== dest.instance) {
    const message = `${name} is part of applications ${dest.instance} and ${owner}`;
    problems.push({ type: ConditionType.sharedResource, message });
  }
  const part = await livePart(context, dest, wanted, live);
  const resource = { ...part.resource, status: synced ? 'Synced' : 'OutOfSync' };
  return { ...part, resource, differs: !synced, mendable: !synced, problems };
}

/** Assesses a live object that is not in the source. Returns undefined if the app does not manage it. */
export async function judgeUnwanted(
  context: StepContext,
  dest: AppDestination,
  live: KubeObject,
  wanted: readonly ResourceKey[],
): Promise<Finding | undefined> {
  const { app } = dest;
  if (!isOwn(dest, live) || isSkipped(live)) return undefined;
  const managesNamespace = app.spec.syncPolicy?.managedNamespaceMetadata !== undefined;
  if (managesNamespace && live.kind === 'Namespace' && live.metadata.name === app.spec.destination.namespace)
    return undefined;
  const part = await livePart(context, dest, live, live);
  if (isHook(live))
    return { ...part, resource: { ...part.resource, hook: true }, differs: false, mendable: false };
  const differs = !hasCompareOption(live, 'IgnoreExtraneous');
  const removal = {
    cause: 'prune',
    options: optionsOf(dest),
    confirmed: () => true,
    wanted,
    includes: () => true,
    forReport: true,
  } as const;
  const objection = await judgeRemoval(context, dest, live, removal);
  const kept = objection?.kind === 'keep';
  const message = `${describeKey(keyOf(live))} is no longer in the source, but is not pruned: ${objection?.message}`;
  return {
    ...part,
    resource: { ...part.resource, status: 'OutOfSync', requiresPruning: true },
    differs,
    mendable: differs && !kept && live.metadata.deletionTimestamp === undefined,
    problems: kept && objection.reason !== 'option' ? [{ type: ConditionType.keptResource, message }] : [],
  };
}

/** The finding for a desired resource that the project forbids. The live object is not read. */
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

/**
 * The finding for a resource that could not be read. It stays listed, and does not block the other resources.
 */
export function judgeUnreadable(key: VersionedKey, error: KubeError): Finding {
  const message = `${LIVE_STATE_FAILED}: ${describeKey(key)}: ${error.message}`;
  return {
    resource: { ...entryOf(key), status: 'Unknown' },
    differs: false,
    mendable: false,
    exists: true,
    health: 'Unknown',
    unreadable: true,
    problems: [{ type: ConditionType.comparison, message }],
  };
}
