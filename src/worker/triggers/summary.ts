import { readinessOf } from '../../engine/refresh/rules/app-events.ts';
import { type AppMarks, marksOf } from '../../engine/sets/rules/wakes.ts';
import { owningSetName } from '../../engine/sets/rules/ownership.ts';
import { digestOf } from '../../formats/digest.ts';
import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { sourcesOf } from '../../model/target.ts';
import { isHardRefresh } from '../../model/wake.ts';
import { hasFailed } from '../../state/results.ts';

/**
 * All that a worker keeps of another shard's app. Its size does not depend on the number of the app's
 * resources.
 */
export interface AppSummary {
  readonly metadata: Pick<Application['metadata'], 'namespace' | 'name' | 'resourceVersion'>;
  /**
   * Only the project (for its finalizer), the cluster (for sharding) and the sources' revisions (for
   * webhooks).
   */
  readonly spec: Application['spec'];
  readonly awaitsHardRefresh: boolean;
  /** A digest of the state that the app's dependents wait on. */
  readonly readiness: string;
  /** The ApplicationSet that owns the app, and the parts of the app's state whose changes wake that set. */
  readonly set: { readonly name: string; readonly marks: AppMarks } | undefined;
}

export type SummaryListener = (before: AppSummary | undefined, after: AppSummary | undefined) => void;

export function summaryOf(app: Application): AppSummary {
  const { namespace, name, resourceVersion, annotations } = app.metadata;
  const { project, destination } = app.spec;
  const sources = sourcesOf(app.spec).map(({ repoURL, targetRevision, tagPrefix, chart }) => ({
    repoURL,
    targetRevision,
    tagPrefix,
    chart,
  }));
  const setName = owningSetName(app);
  return {
    metadata: { namespace, name, resourceVersion },
    spec: { project, destination: { server: destination.server, name: destination.name }, sources },
    awaitsHardRefresh: isHardRefresh(annotations?.[Annotation.refresh]),
    readiness: digestOf(readinessOf(app)),
    set: setName === undefined ? undefined : { name: setName, marks: marksOf(app) },
  };
}

/**
 * Shrinks an app for the triggers' cache. It drops the history, managed fields, kubectl's last-applied
 * annotation and the sync results that did not fail, which are most of an app's size. Steps read the full app
 * from the cluster.
 */
export function abridged({ metadata, status, ...rest }: Application): Application {
  const { [Annotation.lastApplied]: _, ...annotations } = metadata.annotations ?? {};
  const state = status?.operationState;
  const result = state?.syncResult;
  const syncResult = result && {
    ...result,
    source: undefined,
    sources: undefined,
    resources: result.resources?.filter(hasFailed),
  };
  return {
    ...rest,
    metadata: { ...metadata, annotations, managedFields: undefined },
    status: status && { ...status, history: undefined, operationState: state && { ...state, syncResult } },
  };
}
