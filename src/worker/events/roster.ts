import { isDeepStrictEqual } from 'node:util';
import type { Dependencies } from '../../engine/context.ts';
import { eachOf } from '../../engine/destination/live.ts';
import type { Told } from '../../engine/events/rules/entries.ts';
import { missedDeletion } from '../../engine/events/rules/of-deletion.ts';
import { compareText } from '../../formats/compare-text.ts';
import { lostRace, retryConflicts } from '../../kube/conflicts.ts';
import { isForbidden } from '../../kube/errors.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { findApp } from '../../state/applications.ts';
import { type Listed, readRoster, replaceRoster } from '../../state/trail/roster.ts';
import type { Relay } from './relay.ts';

/** The more apps a roster lists, the less often it is written. */
const REST_MS_PER_APP = 5;
const RETRY_MS = 10_000;

/** Keeps a shard's roster up to date, and audits the deletions that no worker saw. */
export interface RosterKeeper {
  onApp(before: Application | undefined, after: Application | undefined): void;
  /** Call it regularly. It makes no request unless an app has come, gone or been relabelled. */
  update(apps: () => readonly Application[]): Promise<void>;
}

function listed({ metadata: { namespace, name, uid, labels, ownerReferences } }: Application): Listed {
  return { namespace, name, uid, labels, ownerReferences };
}

export function createRosterKeeper(dependencies: Dependencies, shard: number, trail: Relay): RosterKeeper {
  let [isStale, restedAt] = [true, 0];

  /** An app may also be missing from the watch because that lags or the app moved to another shard, so ask the API server. */
  async function auditIfGone(app: Listed): Promise<void> {
    const deletion = (atMs: number): Told => missedDeletion(app, atMs);
    if (trail.hasTaken(deletion(0).event.id)) return;
    let live: Application | undefined;
    try {
      live = await findApp(dependencies, { namespace: app.namespace ?? '', name: app.name });
    } catch (error) {
      if (isForbidden(error)) return;
      throw error;
    }
    if (live?.metadata.uid === app.uid) return;
    // It was deleted before a new app took its name.
    const error = await trail.add([
      deletion(Date.parse(live?.metadata.creationTimestamp ?? '') || Date.now()),
    ]);
    if (error) throw new Error(messageOf(error));
  }

  async function replaceWith(apps: readonly Listed[]): Promise<void> {
    const roster = await readRoster(dependencies, shard);
    const present = new Set(apps.map(({ uid }) => uid));
    await eachOf(
      roster.apps.filter(({ uid }) => !present.has(uid)),
      auditIfGone,
    );
    await replaceRoster(dependencies, roster, apps);
  }

  return {
    onApp(before, after) {
      isStale ||= !before || !after || !isDeepStrictEqual(listed(before), listed(after));
    },
    async update(apps) {
      if (!isStale || performance.now() < restedAt) return;
      isStale = false;
      const current = (): Listed[] =>
        apps()
          .map(listed)
          .toSorted((a, b) => compareText(a.name, b.name) || compareText(a.uid ?? '', b.uid ?? ''));
      try {
        await retryConflicts(() => replaceWith(current()), lostRace);
        restedAt = performance.now() + REST_MS_PER_APP * apps().length;
      } catch (error) {
        [isStale, restedAt] = [true, performance.now() + RETRY_MS];
        dependencies.logger.warn({ error: messageOf(error) }, "cannot update the audit trail's list of apps");
      }
    },
  };
}
