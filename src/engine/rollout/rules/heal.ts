import type { Application, HealthStatus } from '../../../model/application.ts';
import type { InheritedSettings } from '../../../model/settings.ts';
import { hasOperation, revisionsOf, sourcesOf } from '../../../model/target.ts';
import {
  hasSameInputs,
  isSameTarget,
  recordedTarget,
  recordOf,
  wentToDestination,
} from '../../../state/app-record.ts';
import type { AppRecord, RecordedTarget } from '../../../state/record-schema.ts';
import { ConditionType } from '../../../state/conditions.ts';
import { holdOf } from '../../../state/hold.ts';
import { isPartial } from '../../../state/operation.ts';
import { type AutoSyncDecision, isAutomated, selfHeal } from '../../refresh/rules/auto-sync.ts';
import type { Finding } from '../../refresh/rules/findings.ts';
import { owningSetName } from '../../sets/rules/ownership.ts';
import type { SyncTarget } from '../../sync/rules/start-operation.ts';

// An app's status compares it with the newest commit, as in Argo CD. During a rollout the app often runs an older
// release, so it is also compared with that release. This "release check" drives self-heal, and tells a queued
// rollout or an undo that the app has reached its release.

export function isCheckedAgainstRelease(app: Application): boolean {
  if (owningSetName(app) === undefined || isAutomated(app)) return false;
  return app.spec.syncPolicy?.automated?.selfHeal === true || recordOf(app).rolloutRun !== undefined;
}

/** The release that is deployed. Undefined after a failed sync, which may have left a mix of two releases. */
export function releaseOfApp(
  app: Application,
  record: AppRecord = recordOf(app),
): RecordedTarget | undefined {
  const { attempted, releaseCheck } = record;
  if (releaseCheck && releaseCheck.after === attempted?.id) return releaseCheck;
  return attempted?.phase === 'Succeeded' || attempted?.kind === 'heal' ? attempted : undefined;
}

/** The release check to record for a Synced app. Such an app has the newest release, even if it needed no sync. */
export function checkOfSynced(
  app: Application,
  record: AppRecord,
  health: HealthStatus,
): AppRecord['releaseCheck'] {
  const { attempted, compared } = record;
  const had = releaseOfApp(app, record);
  if (!compared || (attempted && !had) || hasOperation(app) || !isCheckedAgainstRelease(app))
    return record.releaseCheck;
  const { spec, revisions } = had?.spec === compared.spec && hasSameInputs(had, compared) ? had : compared;
  return { spec, revisions, inputs: compared.inputs, after: attempted?.id, synced: true, health };
}

export function needsReleaseCheck(app: Application): boolean {
  if (app.status?.sync?.status === 'Synced' || hasOperation(app) || !isCheckedAgainstRelease(app))
    return false;
  return releaseOfApp(app) !== undefined;
}

/**
 * Finds the sources of a recorded target, which stores only their digest, in the app's spec, last operation or
 * history. Undefined if none match, or if the app's destination has changed since.
 */
export function sourcesAt(app: Application, target: RecordedTarget): SyncTarget | undefined {
  const { spec, status } = app;
  const { revisions } = target;
  const sources = [spec, status?.operationState?.syncResult, ...(status?.history ?? [])]
    .map(sourcesOf)
    .find((some) =>
      isSameTarget(recordedTarget({ sources: some, revisions }, spec.destination.namespace), target),
    );
  return sources && wentToDestination(app) ? { sources, revisions } : undefined;
}

/**
 * Decides whether to self-heal an app to its deployed release. A heal restores missing and changed resources. It
 * never prunes: only the sync of a release removes resources.
 */
export function decideHeal(
  app: Application,
  target: RecordedTarget,
  found: {
    readonly drifted: readonly Finding[];
    readonly nowMs: number;
    readonly inherited?: InheritedSettings;
  },
): AutoSyncDecision | undefined {
  const { automated, syncOptions } = app.spec.syncPolicy ?? {};
  // Do not take back a resource that a later release has moved to another app.
  const isOwn = ({ problems = [] }: Finding): boolean =>
    problems.every(({ type }) => type !== ConditionType.sharedResource);
  const actionable = found.drifted
    .filter((finding) => finding.mendable && isOwn(finding))
    .map(({ resource }) => resource);
  const last = app.status?.operationState;
  const revisions = revisionsOf(last?.syncResult).join();
  // Someone has deliberately synced selected resources from another release. A heal would revert that.
  const isMixed =
    last !== undefined &&
    isPartial(last.operation) &&
    !last.operation.initiatedBy?.automated &&
    !last.operation.sync?.dryRun &&
    revisions !== '' &&
    revisions !== target.revisions.join() &&
    !hasSameInputs(recordOf(app).compared, target);
  if (!automated?.selfHeal || actionable.length === 0 || isMixed || holdOf(app, found.nowMs))
    return undefined;
  const attempt = recordOf(app).attempted ?? { finishedAt: app.metadata.creationTimestamp ?? '' };
  return selfHeal({ ...found, actionable }, attempt, {
    sync: { syncOptions },
    initiatedBy: { automated: true },
  });
}
