import type { Dependencies } from '../../engine/context.ts';
import { eachOf } from '../../engine/destination/live.ts';
import { isMarkedStale, skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { timestamp } from '../../formats/duration.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { sourcesOf } from '../../model/target.ts';
import { appRefOf, changeApp, getApp } from '../../state/applications.ts';
import { ConditionType, withConditions } from '../../state/conditions.ts';
import type { Fleet } from './fleet.ts';
import type { Waker } from './waker.ts';

/** Shorter outages, such as a restart of Temporal, are not worth a write to every app. */
const OUTAGE_MS = 15_000;

/**
 * While Temporal is unreachable, sets a `StaleStatusWarning` on each app that has an undelivered wake. No
 * workflow can do this, so the trigger writes to the Application itself. The next comparison removes the
 * condition.
 */
export async function markUnanswered(dependencies: Dependencies, fleet: Fleet, waker: Waker): Promise<void> {
  const outage = waker.outage();
  if (outage === undefined || outage.lastedMs < OUTAGE_MS) return;

  async function mark(known: Application): Promise<void> {
    const ref = appRefOf(known);
    const repositories = sourcesOf(known.spec).flatMap((source) => fleet.repositoryOf(source) ?? []);
    const wake = [
      ...(['refresh', 'sync', 'finalize'] as const).map((kind) => waker.undelivered(kind, ref)),
      ...repositories.map((name) =>
        waker.undelivered('repository', { namespace: dependencies.namespace, name }),
      ),
    ].find((each) => each !== undefined);
    if (wake === undefined) return;
    const type = ConditionType.staleStatus;
    const message = `This status may be old. Temporal cannot be reached, so this change has not been handled: ${wake.reason}. (${outage?.cause})`;
    await changeApp(dependencies, await getApp(dependencies, ref), ({ status }) => ({
      status: withConditions(status, type, [{ type, message }], timestamp(Date.now())),
    }));
    // Wake the app again: Temporal may have recovered and finished the comparison before the condition was
    // written.
    fleet.refresh(known, { reason: wake.reason });
  }

  const apps = fleet
    .apps()
    .filter(
      (app) => !isMarkedStale(app) && !skipsReconciling(app) && !fleet.clusterNamedBy(app)?.skipReconcile,
    );
  await eachOf(apps, (app) =>
    mark(app).catch((error: unknown) =>
      dependencies.logger.debug({ error: messageOf(error) }, 'cannot mark a status as stale'),
    ),
  );
}
