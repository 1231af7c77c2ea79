import type { Application, HealthStatus } from '../../../model/application.ts';
import { hasSameInputs } from '../../../state/app-record.ts';
import type { AppRecord, RecordChange } from '../../../state/record-schema.ts';
import type { Finding } from './findings.ts';
import { rollsBackOnFailure } from './rollback.ts';

/**
 * Returns the new `lastHealthy`: the deployed target if it is intact and Healthy, or else the previous value.
 * The sync status and the newest commit do not matter.
 */
export function provenHealthy(
  app: Application,
  { attempted, deployed, compared, lastHealthy }: AppRecord,
  found: { readonly health: HealthStatus; readonly findings: readonly Finding[] },
): AppRecord['lastHealthy'] {
  const isIntact = attempted?.phase === 'Succeeded' && hasSameInputs(attempted, deployed);
  // A missing resource does not count against health, but it may be the one that was failing.
  const lacksResources = hasSameInputs(compared, deployed) && found.findings.some(({ exists }) => !exists);
  if (!rollsBackOnFailure(app) || !deployed || !isIntact || lacksResources || found.health !== 'Healthy')
    return lastHealthy;
  return { spec: deployed.spec, revisions: deployed.revisions, inputs: deployed.inputs };
}

/**
 * Returns `rolledBackFrom` if it still applies. After a rollback, automated sync stays off until the app's
 * inputs change, or until someone successfully syncs the rolled-back inputs.
 */
export function remainingHold({
  rolledBackFrom,
  compared,
  attempted,
}: AppRecord): RecordChange['rolledBackFrom'] {
  if (rolledBackFrom === undefined || compared === undefined) return rolledBackFrom;
  // A rollback that began before any comparison has no revisions recorded, so use those of the first
  // comparison.
  const { spec, revisions, inputs } = rolledBackFrom.revisions.length > 0 ? rolledBackFrom : compared;
  const hold = { spec, revisions, inputs, reason: rolledBackFrom.reason };
  const wasOverridden = attempted?.phase === 'Succeeded' && hasSameInputs(attempted, hold);
  return hasSameInputs(hold, compared) && !wasOverridden ? hold : undefined;
}
