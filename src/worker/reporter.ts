import type { Reporter } from '../activities/dependencies.ts';
import type { Logger } from '../model/logger.ts';
import { revisionsOf } from '../model/target.ts';
import { nameOfApp } from './fleet.ts';

/** Logs each change of an app's status and of its operation's phase. */
export function createReporter(logger: Logger): Reporter {
  return {
    written(before, after) {
      const app = nameOfApp(after);
      const { sync, health, operationState: state } = after.status ?? {};
      const old = before.status ?? {};
      if (sync?.status !== old.sync?.status || health?.status !== old.health?.status)
        logger.info(
          { app, sync: sync?.status, health: health?.status, revisions: revisionsOf(sync) },
          'status',
        );
      if (state && state.phase !== old.operationState?.phase)
        logger.info(
          { app, phase: state.phase, revisions: revisionsOf(state.syncResult), detail: state.message },
          'sync',
        );
    },
    refreshed: (app, server, seconds) => logger.debug({ app: nameOfApp(app), server, seconds }, 'refreshed'),
  };
}
