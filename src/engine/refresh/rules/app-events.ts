import type { Application } from '../../../model/application.ts';
import { isTrueText } from '../../../formats/booleans.ts';
import { canonicalJson } from '../../../formats/json.ts';
import { Annotation } from '../../../model/names.ts';
import { isEarlierVersion } from '../../../model/object.ts';
import { hasOperation, revisionsOf, statusMatchesSpec } from '../../../model/target.ts';
import type { Wake } from '../../../model/wake.ts';
import { ConditionType } from '../../../state/conditions.ts';
import { stagesOf } from '../../finalize/rules/stages.ts';
import { isRollback, isRunning } from '../../../state/operation.ts';
import { progressOf } from '../../../state/progress.ts';
import { isAnswered } from '../../sync/rules/later-request.ts';

const STEERING: readonly string[] = [
  Annotation.skipReconcile,
  Annotation.deletionApproved,
  Annotation.manifestGeneratePaths,
];

export function steeringOf({ metadata }: Application): string {
  const entries = Object.entries(metadata.annotations ?? {});
  return canonicalJson(entries.filter(([name]) => name.startsWith('tiphys.io/') || STEERING.includes(name)));
}

export function skipsReconciling(app: Application): boolean {
  return isTrueText(app.metadata.annotations?.[Annotation.skipReconcile]);
}

/** Returns a wake if this change to an Application needs a refresh. The controller's own writes need none. */
export function wakeForChange(before: Application | undefined, after: Application): Wake | undefined {
  const { metadata, operation, status } = after;
  const refresh = metadata.annotations?.[Annotation.refresh];
  const isNew = operation !== undefined && canonicalJson(operation) !== canonicalJson(before?.operation);
  // A refresh that starts an automated sync writes `operation` and its state together. That is not a new
  // request.
  const asked = isNew && !(isRunning(status?.operationState) && isAnswered(after));
  const urgent = asked && operation.initiatedBy?.automated !== true;
  const checkSource = refresh !== undefined || before?.metadata.uid !== metadata.uid;
  const wake = (reason: string): Wake => ({
    reason,
    ...(checkSource && { checkSource }),
    ...(urgent && { urgent }),
  });
  if (isEarlierVersion(metadata.resourceVersion, before?.metadata.resourceVersion))
    return { ...wake('the cluster was restored from a backup'), checkSource: true, checkLive: true };
  if (metadata.deletionTimestamp && !before?.metadata.deletionTimestamp)
    return wake('the Application is being deleted');
  if (asked)
    return wake(
      `a ${isRollback(operation) ? 'rollback' : 'sync'} was asked for${operation.initiatedBy?.username ? ` by ${operation.initiatedBy.username}` : ''}`,
    );
  if (before === undefined || before.metadata.uid !== metadata.uid)
    return wake(status?.sync ? 'a worker started' : 'the Application was created');
  if (
    status?.operationState?.phase === 'Terminating' &&
    before.status?.operationState?.phase !== 'Terminating'
  )
    return { reason: 'the operation is to be terminated', urgent: true };
  if (canonicalJson(after.spec) !== canonicalJson(before.spec)) return wake('the spec changed');
  if (refresh !== undefined && refresh !== before.metadata.annotations?.[Annotation.refresh])
    return wake('a refresh was asked for');
  if (steeringOf(after) !== steeringOf(before))
    return { ...wake('an annotation changed'), checkSource: true };
  if (before.metadata.annotations?.[Annotation.record] && !metadata.annotations?.[Annotation.record])
    return wake('the record was erased');
  return before.status?.sync && !status?.sync ? wake('the status was erased') : undefined;
}

/** Serializes everything that an app's dependents wait on, so that a change can be detected. */
export function readinessOf(app: Application | undefined): string {
  const { sync, health } = app?.status ?? {};
  const dependsOn = app?.metadata.annotations?.[Annotation.dependsOn];
  return app ? canonicalJson([sync, health?.status, hasOperation(app), dependsOn]) : '';
}

export function comparedRevisions(app: Application | undefined): string {
  return canonicalJson([revisionsOf(app?.status?.sync), app?.status?.sync?.comparedTo]);
}

export function hasCondition({ status }: Application, type: string): boolean {
  return status?.conditions?.some((condition) => condition.type === type) === true;
}

export function isMarkedStale(app: Application): boolean {
  return hasCondition(app, ConditionType.staleStatus);
}

/** Whether the Application shows pending or failed work that must be retried even if no event arrives. */
export function isUnfinished(app: Application): boolean {
  if (skipsReconciling(app)) return false;
  if (hasOperation(app)) return true;
  if (app.metadata.deletionTimestamp !== undefined) return stagesOf(app).length > 0;
  const { comparison, waitingForDependency, staleStatus } = ConditionType;
  return (
    app.metadata.annotations?.[Annotation.refresh] !== undefined ||
    !statusMatchesSpec(app) ||
    [comparison, waitingForDependency, staleStatus].some((type) => hasCondition(app, type))
  );
}

/** Whether the app's sync or deletion may be waiting for one of its resources to change. */
export function awaitsResources(app: Application): boolean {
  if (!isRunning(app.status?.operationState)) return app.metadata.deletionTimestamp !== undefined;
  const { waiting, problem } = progressOf(app);
  return waiting === 'resources' || problem !== undefined;
}
