import type { Dependencies } from '../../engine/context.ts';
import { appsWithPlans } from '../../state/plan-secrets.ts';
import { skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { messageOf } from '../../messages/errors.ts';
import { hasOperation } from '../../model/target.ts';
import type { Fleet } from './fleet.ts';

/**
 * Wakes idle apps that still have a stored plan. That happens if a sync was lost between its end and its
 * clean-up, which the status does not show.
 */
export async function wakeForLeftoverPlans(dependencies: Dependencies, fleet: Fleet): Promise<void> {
  try {
    const uids = await appsWithPlans(dependencies);
    for (const app of fleet.apps()) {
      const isIdle = !hasOperation(app) && !app.metadata.deletionTimestamp && !skipsReconciling(app);
      if (isIdle && uids.has(app.metadata.uid ?? ''))
        fleet.refresh(app, { reason: 'a sync has left its plan behind', checkPlans: true });
    }
  } catch (error) {
    dependencies.logger.warn({ error: messageOf(error) }, 'cannot search for leftover plans');
  }
}
