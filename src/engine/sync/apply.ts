import type { Applied } from '../../apply/types.ts';
import { Annotation } from '../../model/names.ts';
import { keyOf, keyText, type KubeObject, type VersionedKey, versionedKeyOf } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import type { Seen } from '../destination/live-view.ts';
import { readLive } from '../destination/live.ts';
import { liveHealth } from '../health/live.ts';
import { lastRanBeforeSync } from '../health/rules/cron-job.ts';
import type { AppDestination } from '../destination/open.ts';
import { resourceRequest } from '../source/last-synced.ts';
import { hookState } from './hooks.ts';
import type { Plan } from '../plan/rules/plan.ts';
import { syncOption } from './rules/sync-options.ts';
import type { TaskOutcome } from './rules/task-results.ts';
import { withRecreateGate } from '../removal/recreation.ts';
import { askingIfNotShown } from '../preview/unshown-recreate.ts';

/** This worker's cached copy of an object, unless that copy is of another API version. */
export function cachedCopyOf(context: StepContext, dest: AppDestination, key: VersionedKey): Seen['content'] {
  const recent = context.live(dest.cluster.server).seen(keyText(key))?.content;
  return recent?.object === undefined || versionedKeyOf(recent.object).version === key.version
    ? recent
    : undefined;
}

/** Describes an apply in kubectl's words, such as `deployment.apps/web configured`. */
export function appliedMessage({ action, object, warnings }: Applied): string {
  const { group, kind, name } = keyOf(object);
  return [`${kind.toLowerCase()}${group ? `.${group}` : ''}/${name} ${action}`, ...warnings].join('. ');
}

/** The result of an applied resource, by its health: Succeeded, Failed, or Running while the wave must wait for it. */
export async function resourceOutcome(
  context: StepContext,
  dest: AppDestination,
  live: KubeObject | undefined,
  message: string,
): Promise<TaskOutcome> {
  if (live === undefined)
    return { status: 'Synced', hookPhase: 'Failed', message: 'it was deleted before it was healthy' };
  const ignored =
    live.metadata.annotations?.[Annotation.ignoreHealthCheck] === 'true' ||
    live.metadata.uid === dest.app.metadata.uid;
  const health = ignored ? undefined : await liveHealth(context, dest, live);
  const isOldFailure = health?.status === 'Degraded' && lastRanBeforeSync(live, dest.app);
  if (health === undefined || health.status === 'Healthy' || isOldFailure)
    return { status: 'Synced', hookPhase: 'Succeeded', message };
  return health.status === 'Degraded'
    ? { status: 'Synced', hookPhase: 'Failed', message: health.message ?? 'Degraded' }
    : { status: 'Synced', hookPhase: 'Running', message, health };
}

export async function hookOutcome(
  context: StepContext,
  dest: AppDestination,
  live: KubeObject | undefined,
): Promise<TaskOutcome> {
  const { phase, message, health } = await hookState(context, dest, live);
  const created = live ? appliedMessage({ action: 'created', object: live, warnings: [] }) : '';
  return { status: 'Synced', hookPhase: phase, message: (phase !== 'Running' && message) || created, health };
}

/** Applies one resource. Returns undefined if an object of this name is still being deleted, and the wave must wait. */
export async function applyResource(
  context: StepContext,
  dest: AppDestination,
  wanted: KubeObject,
  { plan, awaits }: { readonly plan: Plan; readonly awaits: boolean },
): Promise<Applied | undefined> {
  const key = versionedKeyOf(wanted);
  const skipsIfSynced = syncOption('ApplyOutOfSyncOnly', plan.options) === 'true';

  async function applyOver(live: KubeObject | undefined): Promise<Applied | undefined> {
    // A change to an object that is being deleted would be lost.
    if (live?.metadata.deletionTimestamp !== undefined && awaits) return undefined;
    const request = resourceRequest(context, dest, plan, wanted, live);
    const replaced = plan.replaces?.[keyText(key)];
    const wasRecreated = live !== undefined && replaced !== undefined && live.metadata.uid !== replaced;
    // An earlier run of this step already recreated the object, but stopped before it could record that.
    if (wasRecreated && (await context.applier.compare({ ...request, live })).synced)
      return { action: replaced === '' ? 'created' : 'replaced', object: live, warnings: [] };
    return live && skipsIfSynced && (await context.applier.compare({ ...request, live })).synced
      ? { action: 'unchanged', object: live, warnings: [] }
      : context.applier.apply(askingIfNotShown(dest.app, await withRecreateGate(context, dest, request)));
  }

  // A write can safely start from the cached object, because it has a resourceVersion precondition. A result of
  // "unchanged" sends no write, so it must be checked against a fresh read.
  const remembered =
    plan.replaces?.[keyText(key)] === undefined ? cachedCopyOf(context, dest, key) : undefined;
  let applied = remembered && (await applyOver(remembered.object));
  if (applied === undefined || applied.action === 'unchanged') {
    const live = await readLive(dest, key);
    if (!applied || live?.metadata.resourceVersion !== applied.object.metadata.resourceVersion)
      applied = await applyOver(live);
  }
  if (applied && applied.action !== 'unchanged')
    context.live(dest.cluster.server).note(dest.instance, key, { object: applied.object, written: true });
  return applied;
}
