import { isMarkedStale } from '../../engine/refresh/rules/app-events.ts';
import { someOf } from '../../state/conditions.ts';
import { isRunning } from '../../state/operation.ts';
import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { describeKey, keyText } from '../../model/object.ts';
import { statusMatchesSpec } from '../../model/target.ts';
import { chooseResources, resourceViews, type ResourceView } from '../inspect/resources.ts';

export interface WaitFor {
  readonly sync?: boolean;
  readonly health?: boolean;
  readonly suspended?: boolean;
  readonly degraded?: boolean;
  readonly operation?: boolean;
  readonly resource?: readonly string[];
}

export function operationUnderWay(app: Application): string | undefined {
  const state = app.status?.operationState;
  if (!isRunning(state)) return app.operation && 'waits for a worker to start its sync';
  return `is ${state?.phase === 'Running' ? 'syncing' : 'terminating its sync'}${state?.message ? `: ${state.message}` : ''}`;
}

function staleness(app: Application): string | undefined {
  if (app.metadata.annotations?.[Annotation.refresh] !== undefined) return 'has not been refreshed';
  if (isMarkedStale(app)) return 'has a status that may be old: the workers cannot reach Temporal';
  if (!statusMatchesSpec(app)) return 'has not compared its newest spec yet';
  const { operationState: state, reconciledAt = '' } = app.status ?? {};
  const behind = !state?.operation.sync?.dryRun && reconciledAt < (state?.finishedAt ?? '');
  return behind ? 'has not been compared since its sync' : undefined;
}

function viewsOf(app: Application, { resource }: WaitFor): ResourceView[] {
  return resource ? chooseResources(app, resource) : resourceViews(app, false).filter((view) => !view.hook);
}

/** Why the app is not yet in the state that `app wait` asks for; undefined once it is. */
export function stillAwaited(app: Application, wanted: WaitFor): string | undefined {
  const busy = wanted.operation ? operationUnderWay(app) : undefined;
  const healths = [
    wanted.health && 'Healthy',
    wanted.suspended && 'Suspended',
    wanted.degraded && 'Degraded',
  ].filter(Boolean);
  if (busy !== undefined || (!wanted.sync && healths.length === 0)) return busy;
  const stale = staleness(app);
  if (stale !== undefined) return stale;

  const views = viewsOf(app, wanted);
  const explain = (
    whole: string | undefined,
    fits: boolean,
    lagging: readonly string[],
  ): string | undefined => {
    if (wanted.resource) return lagging.length > 0 ? `waits for ${someOf(lagging)}` : undefined;
    const error = app.status?.conditions?.find(({ type }) => type.endsWith('Error'))?.message;
    const cause = error ?? someOf(lagging);
    return fits ? undefined : `is ${whole ?? 'Unknown'}${cause && `: ${cause}`}`;
  };
  const [sync, health] = [app.status?.sync?.status, app.status?.health?.status];
  const unsynced = views.filter((view) => view.status !== 'Synced').map(describeKey);
  const unwell = views
    .filter((view) => !healths.includes(view.health || 'Healthy'))
    .map((view) => `${describeKey(view)}${view.message && ` (${view.message})`}`);
  return (
    (wanted.sync ? explain(sync, sync === 'Synced', unsynced) : undefined) ??
    (healths.length > 0 ? explain(health, healths.includes(health), unwell) : undefined)
  );
}

/**
 * A resource that became Degraded between two states. One that was already Degraded does not count: it may still
 * recover.
 */
export function newlyDegraded(
  before: Application,
  after: Application,
  wanted: WaitFor,
): ResourceView | undefined {
  const earlier = new Map(resourceViews(before, false).map((view) => [keyText(view), view.health]));
  if (!wanted.health || wanted.degraded || after.status?.health?.status !== 'Degraded') return undefined;
  return viewsOf(after, wanted).find(
    (view) =>
      view.health === 'Degraded' &&
      !['Degraded', 'Unknown'].includes(earlier.get(keyText(view)) ?? 'Unknown'),
  );
}
