import { operationProblems } from '../../../state/advance.ts';
import type {
  Application,
  ApplicationStatus,
  HealthStatus,
  ResourceStatus,
  SyncStatus,
} from '../../../model/application.ts';
import { canonicalJson } from '../../../formats/json.ts';
import { comparedToOf, hasMultipleSources } from '../../../model/target.ts';
import { nextConditions, type Problem } from '../../../state/conditions.ts';
import { inventoryOf } from '../../../state/inventory.ts';
import { isRunning } from '../../../state/operation.ts';
import { revisionFields } from '../../sync/rules/start-operation.ts';

/** The result of one comparison. An omitted optional field keeps its current value in the status. */
export interface Assessment {
  readonly sync: SyncStatus;
  readonly health: HealthStatus;
  readonly revisions: readonly string[];
  readonly resources: readonly ResourceStatus[];
  readonly problems: readonly Problem[];
  readonly sourceTypes?: readonly string[];
  readonly summary?: ApplicationStatus['summary'];
}

/**
 * Builds the status for a comparison. `reconciledAt` is updated only if the status changes, the repository
 * was queried or a sync has just ended, so that an idle refresh writes nothing.
 */
export function assessedStatus(
  app: Application,
  found: Assessment,
  stamp: { readonly now: string; readonly controllerNamespace: string; readonly checkedSource: boolean },
): ApplicationStatus {
  const old = app.status ?? {};
  const multiple = hasMultipleSources(app.spec);
  const types = found.sourceTypes;
  // A running sync lists resources before it applies them. Keep those, because this comparison may not
  // include them.
  const kept = isRunning(old.operationState) ? (old.resources ?? []) : [];
  const conditions = nextConditions(
    old.conditions ?? [],
    [...found.problems, ...operationProblems(app)],
    stamp.now,
  );
  const since = old.health?.status === found.health ? old.health.lastTransitionTime : undefined;
  const status: ApplicationStatus = {
    ...old,
    sync: {
      status: found.sync,
      ...revisionFields(multiple, found.revisions),
      comparedTo: comparedToOf(app.spec),
    },
    health: { status: found.health, lastTransitionTime: since ?? stamp.now },
    resources: inventoryOf([...kept, ...found.resources]),
    conditions: conditions.length > 0 ? conditions : undefined,
    summary: found.summary ?? old.summary,
    ...(types && {
      sourceType: multiple ? undefined : types[0],
      sourceTypes: multiple ? [...types] : undefined,
    }),
    controllerNamespace: stamp.controllerNamespace,
    // Clearing this field tells Argo CD's clients that each resource's health is in `resources`.
    resourceHealthSource: undefined,
  };
  // Both `tiphys app wait` and `argocd app wait` treat a sync as unfinished until a comparison has followed
  // it.
  const behindSync = (old.reconciledAt ?? '') < (old.operationState?.finishedAt ?? '');
  const unchanged = !stamp.checkedSource && !behindSync && canonicalJson(status) === canonicalJson(old);
  return unchanged ? old : { ...status, reconciledAt: stamp.now };
}
