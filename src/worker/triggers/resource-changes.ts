import type { Dependencies } from '../../engine/context.ts';
import type { Seen } from '../../engine/destination/live-view.ts';
import { awaitsResources } from '../../engine/refresh/rules/app-events.ts';
import type { Application } from '../../model/application.ts';
import { describeKey } from '../../model/object.ts';
import { instanceName } from '../../model/tracking.ts';
import type { Wake } from '../../model/wake.ts';
import { isRunning } from '../../state/operation.ts';
import { type Fleet, nameOfApp } from './fleet.ts';

/**
 * Events are batched this long. They arrive in bursts, and the event for a write can arrive before the
 * write's response.
 */
export const GATHER_MS = 10;
/**
 * During a sync, resource events for the refresh are delayed this long, and dropped if this worker has read
 * that version by then.
 */
const DURING_SYNC_MS = 2000;

interface Change {
  readonly server: string;
  readonly id: string;
  readonly owners: readonly (string | undefined)[];
}

export interface ChangeRouter {
  add(change: Change): void;
  /** Sends a withheld wake if the app's sync or deletion is now waiting for its resources. */
  passOn(app: Application): void;
  forget(app: Application): void;
}

interface Claims {
  readonly appsFor: (server: string, ids: readonly string[], owners: Change['owners']) => Application[];
  readonly isStillLeaving: (app: Application) => boolean;
}

function describeId(id: string): string {
  const [, kind, namespace, ...name] = id.split('/');
  return describeKey({ kind, namespace, name: name.join('/') });
}

/** Wakes an app when one of its resources changes in a way that this worker has not seen yet. */
export function routeChanges(
  { namespace, live }: Dependencies,
  fleet: Fleet,
  { appsFor, isStillLeaving }: Claims,
): ChangeRouter {
  const withheld = new Map<string, Wake>();
  const postponed = new Map<string, Map<string, Change>>();
  let changes: Change[] = [];

  /**
   * Only a waiting sync is signalled, because a signal to a sync that is closing makes Temporal run its last
   * steps again.
   */
  function passOn(app: Application): void {
    const wake = withheld.get(nameOfApp(app));
    if (wake === undefined || !awaitsResources(app) || isStillLeaving(app)) return;
    withheld.delete(nameOfApp(app));
    fleet.nudge(app, wake);
  }

  /** The version that a step last read or wrote for this app, if the watch still shows that version. */
  function seenIfCurrent({ metadata }: Application, { server, id }: Change): Seen | undefined {
    const seen = live(server).seen(id);
    const instance = instanceName({ namespace: metadata.namespace ?? '', name: metadata.name }, namespace);
    const isCurrent = seen?.resourceVersion === live(server).watched.get(id)?.resourceVersion;
    return seen?.app === instance && isCurrent ? seen : undefined;
  }

  function wakeFor({ server, id }: Change): Wake {
    return {
      reason: `${describeId(id)} ${live(server).watched.has(id) ? 'changed' : 'is gone'}`,
      changed: [id],
    };
  }

  function refreshUnlessSeen(name: string, change: Change): void {
    const app = fleet.known.apps.get(name);
    if (app && app.metadata.deletionTimestamp === undefined && !seenIfCurrent(app, change))
      fleet.refresh(app, wakeFor(change));
  }

  function refreshLater(name: string, change: Change): void {
    const earlier = postponed.get(name);
    if (earlier) return void earlier.set(change.id, change);
    postponed.set(name, new Map([[change.id, change]]));
    setTimeout(() => {
      for (const each of postponed.get(name)?.values() ?? []) refreshUnlessSeen(name, each);
      postponed.delete(name);
    }, DURING_SYNC_MS).unref();
  }

  function flush(): void {
    const batch = changes;
    changes = [];
    for (const change of batch) {
      for (const app of appsFor(change.server, [change.id], change.owners)) {
        const name = nameOfApp(app);
        const seen = seenIfCurrent(app, change);
        // Notify a waiting sync even if a refresh already saw this version.
        if (!seen?.written) withheld.set(name, wakeFor(change));
        passOn(app);
        if (!seen) (isRunning(app.status?.operationState) ? refreshLater : refreshUnlessSeen)(name, change);
      }
    }
  }

  return {
    add(change) {
      if (changes.push(change) === 1) setTimeout(flush, GATHER_MS);
    },
    passOn,
    forget: (app) => void withheld.delete(nameOfApp(app)),
  };
}
