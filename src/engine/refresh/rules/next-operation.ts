import { shortRevisions } from '../../../messages/phrases.ts';
import type { Application, HealthStatus } from '../../../model/application.ts';
import { OperationInfo } from '../../../model/names.ts';
import type { InheritedSettings } from '../../../model/settings.ts';
import { hasMultipleSources, sourcesOf } from '../../../model/target.ts';
import { hasSameInputs, wentToDestination } from '../../../state/app-record.ts';
import type { AppRecord, RecordedAttempt } from '../../../state/record-schema.ts';
import { ConditionType, publicMessage } from '../../../state/conditions.ts';
import {
  namespaceMetadataChanged,
  revisionFields,
  type SyncTarget,
  targetOf,
} from '../../sync/rules/start-operation.ts';
import { type AutoSyncDecision, decideAutoSync, isAutomated } from './auto-sync.ts';
import { type Finding, healthOf } from './findings.ts';
import { provenHealthy, remainingHold } from './remember.ts';
import { decideRollback } from './rollback.ts';

export interface NextOperationFacts {
  readonly app: Application;
  /** The app's record, with this comparison as `compared`. */
  readonly record: AppRecord;
  /** The revisions that were rendered. */
  readonly revisions: readonly string[];
  readonly outOfSync: boolean;
  readonly health: HealthStatus;
  readonly findings: readonly Finding[];
  readonly nowMs: number;
  readonly inherited?: InheritedSettings;
}

export interface NextOperation {
  readonly decision: AutoSyncDecision;
  /** The sources and revisions to deploy if the decision is `sync`. */
  readonly target: SyncTarget;
  /** The app's updated record. */
  readonly record: AppRecord;
}

/**
 * Returns the last attempt if it was for the current target. A successful attempt also covers later commits
 * with the same inputs. A failed one does not, so any new commit retries it.
 */
function attemptAtTarget({ app, record, revisions }: NextOperationFacts): RecordedAttempt | undefined {
  const { attempted, compared } = record;
  if (attempted === undefined || compared === undefined || namespaceMetadataChanged(app)) return undefined;
  if (!wentToDestination(app, record)) return undefined;
  if (attempted.spec === compared.spec && attempted.revisions.join() === revisions.join()) return attempted;
  return attempted.phase === 'Succeeded' && compared.exact && hasSameInputs(attempted, compared)
    ? attempted
    : undefined;
}

function automaticRollback(facts: NextOperationFacts, record: AppRecord): NextOperation | undefined {
  const { app } = facts;
  const { attempted, compared } = record;
  const wasDegradedBeforeSync = (finding: Finding): boolean =>
    finding.health === 'Degraded' && finding.healthPredatesSync === true;
  const health = facts.findings.some(wasDegradedBeforeSync)
    ? healthOf(facts.findings.filter((it) => !wasDegradedBeforeSync(it)))
    : facts.health;
  const rollback = decideRollback(app, record, health);
  if (rollback === undefined || attempted === undefined) return undefined;
  const isCurrent = !facts.outOfSync || hasSameInputs(attempted, compared);
  // A newer change is about to be synced, and may be the fix.
  if (!isCurrent && isAutomated(app)) return undefined;
  const target = targetOf(rollback.to);
  const { automated, syncOptions } = app.spec.syncPolicy ?? {};
  const operation = {
    sync: { prune: automated?.prune ?? attempted.prune, syncOptions },
    initiatedBy: { automated: true },
    info: [{ name: OperationInfo.rollback, value: String(rollback.to.id) }],
  };
  const reason = publicMessage(
    `Rolled back from ${shortRevisions(attempted.revisions)} to ${shortRevisions(target.revisions)} because ${rollback.cause}`,
  );
  const { spec, revisions, inputs } = (isCurrent && compared) || attempted;
  return {
    decision: { kind: 'sync', reason, operation },
    target,
    record: { ...record, rolledBackFrom: { spec, revisions, inputs, reason } },
  };
}

function heldDecision({ attempted }: AppRecord, why: string): AutoSyncDecision {
  const failed = attempted?.message ? ` The last operation did not succeed: ${attempted.message}.` : '';
  const reason = `${why}.${failed} Automated sync stays off until the app's files or source change, or someone syncs it.`;
  return { kind: 'none', reason, problem: { type: ConditionType.rolledBack, message: reason } };
}

/**
 * Decides what an app with no running operation does next: roll back, stay rolled back, sync, self-heal or
 * nothing.
 */
export function decideNextOperation(facts: NextOperationFacts): NextOperation {
  const { app, revisions, findings } = facts;
  const target = { sources: sourcesOf(app.spec), revisions };
  const record = {
    ...facts.record,
    lastHealthy: provenHealthy(app, facts.record, facts),
    rolledBackFrom: remainingHold(facts.record),
  };
  const rollback = automaticRollback(facts, record);
  if (rollback) return rollback;
  if (record.rolledBackFrom)
    return { decision: heldDecision(record, record.rolledBackFrom.reason), target, record };

  const prunes = app.spec.syncPolicy?.automated?.prune === true;
  const decision = decideAutoSync({
    ...facts,
    attempt: attemptAtTarget(facts),
    resources: findings.map((finding) => finding.resource),
    actionable: findings
      .filter(({ mendable, resource }) => mendable && (prunes || !resource.requiresPruning))
      .map((finding) => finding.resource),
  });
  if (decision.kind !== 'sync') return { decision, target, record };
  const sync = { ...decision.operation.sync, ...revisionFields(hasMultipleSources(app.spec), revisions) };
  return { decision: { ...decision, operation: { ...decision.operation, sync } }, target, record };
}
