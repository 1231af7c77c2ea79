import type { Comparison } from '../engine/refresh/compare-again.ts';
import type { FoundApplication } from '../engine/refresh/read-application.ts';
import { countOf, shortRevisions } from '../messages/phrases.ts';
import type { ClusterInfo } from '../model/cluster.ts';
import { failureOf, StepFailure } from '../model/failure.ts';
import type { NamespacedName } from '../model/object.ts';
import { isHardRefresh, type Wake } from '../model/wake.ts';
import type { Children } from './children.ts';
import type { Labels } from './labels.ts';
import { MOST_LOCAL_RESOURCES, step } from './steps.ts';

/** The result of one reconciliation. */
export interface Reconciled {
  readonly summary: string;
  readonly labels?: Labels;
  /** The time at which to reconcile again even if no wake arrives. */
  readonly againAtMs?: number;
  /** The condition type or health status that makes the run show as Failed in Temporal. */
  readonly failed?: string;
  /** True if a repository or cluster did not answer, so the refresh should retry. */
  readonly outage?: boolean;
  readonly comparison?: Comparison;
}

/**
 * Whether the request needs a comparison now, even though a sync has just started. The pass that follows the
 * sync is no substitute, because it does not query the repository and it trusts cached resources.
 */
function needsComparisonNow(
  { refresh }: FoundApplication,
  { checkSource, checkLive, changed }: Wake,
): boolean {
  return refresh !== undefined || checkSource === true || checkLive === true || changed !== undefined;
}

/**
 * One pass of a refresh. It reads the app, and starts the sync or the deletion that was requested, if any.
 * Otherwise it compares the app with its cluster, which may start an automated sync.
 *
 * `last` is the comparison of the previous pass in this run. The first pass has none, so it skips the
 * `reconcileAgain` shortcut.
 */
export async function reconcile(
  target: NamespacedName,
  wake: Wake,
  children: Children,
  last: Comparison | undefined,
): Promise<Reconciled> {
  const again = last && (await reconcileAgain(target, wake, children, last));
  if (again) return actOnComparison(again, wake, children);
  const found = await step('readApplication', `read the app: ${wake.reason}`, {
    ...target,
    checkPlans: wake.checkPlans,
    pushed: wake.pushed,
  });
  if (found.kind === 'none') return { summary: found.reason, labels: { outcome: 'Skipped' } };
  // Start the sync even if the app is being deleted. The sync then ends the operation, and the finalization
  // follows.
  if (found.hasOperation && (await children.start('sync', found, wake)) && !needsComparisonNow(found, wake))
    return { summary: 'started the requested sync' };
  if (found.deleting) {
    if (!found.hasOperation) await children.start('finalize', found, wake);
    const { app, refresh, destination: server } = found;
    const pass = { app, refresh, checkedSource: false, startedAtMs: Date.now() };
    if (refresh !== undefined)
      await step('answerRefresh', 'publish the remaining resources', pass, { server });
    return { summary: 'the Application is being deleted' };
  }
  return compareAndDecide(found, wake, children);
}

/** Renders the app and compares it with its cluster. A final failure is recorded as a condition of the app. */
async function compareAndDecide(
  found: FoundApplication,
  wake: Wake,
  children: Children,
): Promise<Reconciled> {
  const { app, refresh, project, invalid } = found;
  const anew = isHardRefresh(refresh);
  let cluster: ClusterInfo | undefined;
  const known = wake.checkSource ? found.pushed : found.revisions;
  let revisions = refresh === undefined ? known : undefined;
  const checkedSource = wake.checkSource === true || revisions === undefined;
  const pass = { app, refresh, checkedSource, startedAtMs: Date.now() };
  const onCluster = { server: found.destination };
  try {
    if (invalid) throw new StepFailure({ kind: 'final', condition: invalid.type, message: invalid.message });
    cluster = await step(
      'resolveDestination',
      'resolve the destination',
      { handle: app, probe: true },
      onCluster,
    );
    if (cluster.skipReconcile)
      return {
        summary: 'skipped, because the cluster Secret has the skip-reconcile annotation',
        labels: labelsOf({ project, cluster, revisions }, 'Skipped'),
      };
    const source = await step(
      'render',
      revisions ? 'render' : 'resolve the revision, and render',
      { handle: app, cluster, revisions, anew },
      { server: found.repositories },
    );
    ({ revisions } = source);
    const { resources } = source.rendered;
    const recheck = { changed: wake.changed, checkLive: wake.checkLive || anew };
    const compared = await step(
      'compare',
      `compare ${countOf(resources, 'resource')}, and decide`,
      { ...pass, ...source, cluster, recheck },
      { ...onCluster, slow: resources > MOST_LOCAL_RESOURCES },
    );
    return await actOnComparison({ found, cluster, ...source, compared }, wake, children);
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind !== 'final') throw error;
    const { condition: type, message, cause } = failure;
    revisions ??= failure.revisions;
    // Pass no server if the step will not contact the cluster, or this fast call would clear the cluster's
    // slow flag.
    const answers = cluster !== undefined && cause !== 'live state';
    const input = { ...pass, problem: { type, message }, cluster, answers, revisions };
    const { checksRelease } = await step(
      'recordProblem',
      `record the ${type}`,
      input,
      answers ? onCluster : {},
    );
    // Even if the newest commit fails to render, an app in a rollout is still self-healed to its assigned
    // release.
    const againAtMs =
      checksRelease && cluster ? await healToRelease({ found, cluster }, wake, children) : undefined;
    return {
      againAtMs,
      summary: `${type}: ${message}`,
      labels: labelsOf({ project, cluster, revisions }, type),
      failed: type,
      outage: failure.outage,
    };
  }
}

/**
 * A shortcut for the pass after a sync or a change in the cluster. The source is unchanged, so a single step
 * can do the whole reconciliation. Returns undefined if the full sequence of steps is needed.
 */
async function reconcileAgain(
  target: NamespacedName,
  { reason, changed, checkLive, checkSource, checkPlans, urgent }: Wake,
  children: Children,
  { found, revisions, rendered: { rendering, resources } }: Comparison,
): Promise<Comparison | undefined> {
  if (checkSource || checkPlans || urgent) return undefined;
  const { comparison } = await step(
    'compareAgain',
    `compare again: ${reason}`,
    {
      ...target,
      earlier: { spec: found.spec, revisions, rendering },
      syncIsOpen: children.isSyncing(),
      recheck: { changed, checkLive },
      startedAtMs: Date.now(),
    },
    { server: found.destination, slow: resources > MOST_LOCAL_RESOURCES },
  );
  return comparison;
}

/**
 * Compares an app in a rollout with its assigned release, which may be older than the newest commit, and
 * starts a self-heal if it has drifted. Returns the time at which to check again.
 */
async function healToRelease(
  { found, cluster }: Pick<Comparison, 'found' | 'cluster'>,
  wake: Wake,
  children: Children,
): Promise<number | undefined> {
  const input = { app: found.app, cluster, recheck: { changed: wake.changed, checkLive: wake.checkLive } };
  const { heal, untilMs } = await step('checkRelease', 'compare with the assigned release', input, {
    server: found.destination,
  });
  const labels = labelsOf({ project: found.project, cluster }, '');
  if (heal !== undefined) await children.start('sync', found, { ...wake, reason: heal }, labels);
  return untilMs;
}

/**
 * Acts on a comparison. If `compare` has set the app's `operation` field for an automated sync, this starts
 * `syncApplication` to run it.
 */
async function actOnComparison(comparison: Comparison, wake: Wake, children: Children): Promise<Reconciled> {
  const { found, cluster, revisions, compared } = comparison;
  const { sync, health, decision, reason, untilMs, failure } = compared;
  const names = { project: found.project, cluster, revisions };
  if (decision === 'sync') await children.start('sync', found, { ...wake, reason }, labelsOf(names, ''));
  const healAtMs = compared.checksRelease ? await healToRelease(comparison, wake, children) : undefined;
  return {
    summary: `${sync} and ${health} at ${shortRevisions(revisions)}: ${failure?.message ?? reason}`,
    labels: labelsOf(names, sync),
    againAtMs: healAtMs === undefined ? untilMs : Math.min(healAtMs, untilMs ?? Infinity),
    failed: failure?.type,
    comparison,
  };
}

function labelsOf(
  { project, cluster, revisions }: Pick<FoundApplication, 'project'> & Partial<Comparison>,
  outcome: string,
): Labels {
  return { project, cluster: cluster?.server, revision: revisions?.join(), outcome };
}
