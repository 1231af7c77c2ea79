import type { Dependencies } from '../../engine/context.ts';
import { skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { hasOperation } from '../../model/target.ts';
import { recordOf } from '../../state/app-record.ts';
import { appRefOf, changeApp, getApp } from '../../state/applications.ts';

const QUIET_MS = 600_000;

/**
 * Removes the events that were handed on from the records of quiet apps, so that a starting worker has few to check
 * against the trail. A busy app needs no sweep: each new event replaces the old ones.
 */
export async function sweepEvents(
  dependencies: Dependencies,
  apps: readonly Application[],
  nowMs: number,
): Promise<void> {
  const isDue = (app: Application): boolean => {
    const { events = [] } = recordOf(app);
    const isQuiet = nowMs - Date.parse(events.at(-1)?.time ?? '') > QUIET_MS && !hasOperation(app);
    return isQuiet && !skipsReconciling(app) && events.every(dependencies.events.isTold);
  };
  for (const app of apps.filter(isDue)) {
    try {
      const whole = await getApp(dependencies, appRefOf(app));
      await changeApp(dependencies, whole, (latest) =>
        isDue(latest) ? { record: { events: undefined } } : {},
      );
    } catch (error) {
      dependencies.logger.debug({ app: app.metadata.name, error: messageOf(error) }, 'cannot sweep events');
    }
  }
}
