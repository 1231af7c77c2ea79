import type { Application, HealthStatus, HistoryEntry } from '../../../model/application.ts';
import { Annotation } from '../../../model/names.ts';
import { hasSameInputs, isSameTarget, targetOfEntry } from '../../../state/app-record.ts';
import type { AppRecord } from '../../../state/record-schema.ts';

export function rollsBackOnFailure(app: Application): boolean {
  return app.metadata.annotations?.[Annotation.rollbackOnFailure] === 'true';
}

/** The newest history entry of the deployment that was last seen Healthy. */
export function lastHealthyEntry(app: Application, { lastHealthy }: AppRecord): HistoryEntry | undefined {
  return app.status?.history?.findLast((entry) => isSameTarget(targetOfEntry(app, entry), lastHealthy));
}

/**
 * Returns the history entry to roll back to after the last attempt, and why. Inputs that were recorded as
 * `lastHealthy` are never rolled back.
 */
export function decideRollback(
  app: Application,
  record: AppRecord,
  health: HealthStatus,
): { readonly to: HistoryEntry; readonly cause: string } | undefined {
  const { attempted, lastHealthy } = record;
  if (!rollsBackOnFailure(app) || attempted === undefined || attempted.kind === 'rollback') return undefined;
  const to = lastHealthyEntry(app, record);
  if (to === undefined || hasSameInputs(attempted, lastHealthy)) return undefined;
  if (attempted.phase === 'Succeeded')
    return health === 'Degraded' ? { to, cause: 'it turned Degraded' } : undefined;
  if (attempted.terminated || attempted.kind === 'heal') return undefined;
  return { to, cause: `its sync failed: ${attempted.message ?? ''}` };
}
