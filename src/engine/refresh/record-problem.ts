import { ConditionType, type Problem, withConditions } from '../../state/conditions.ts';
import { type Finding, healthOf } from './rules/findings.ts';
import { assessedStatus } from './rules/status.ts';
import type { Application, HealthStatus } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { timestamp } from '../../formats/duration.ts';
import { changeApp, findApp } from '../../state/applications.ts';
import { keyText, type NamespacedName } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { permittedCluster } from '../destination/resolve.ts';
import { openDestination } from '../destination/open.ts';
import { readPolicy } from '../project/policy.ts';
import { recallHandle } from '../handles.ts';
import { type ReconcileInput, recordFindings } from './compare.ts';
import { hasOperation } from '../../model/target.ts';
import { recordOf } from '../../state/app-record.ts';
import { needsReleaseCheck } from '../rollout/rules/heal.ts';
import { holdProblems } from './rules/hold.ts';
import { provenHealthy } from './rules/remember.ts';
import { survey } from './survey.ts';

export interface ProblemInput extends ReconcileInput {
  readonly problem: Problem;
  readonly cluster?: ClusterInfo;
  /** False if the cluster is unresolved or is itself the cause of the failure, so it must not be queried. */
  readonly answers: boolean;
  readonly revisions?: readonly string[];
}

/** Reads the health of the live resources while the source cannot be rendered. Undefined if the cluster does not answer. */
async function liveFindings(
  context: StepContext,
  app: Application,
  cluster: ClusterInfo | undefined,
): Promise<Finding[] | undefined> {
  if (cluster === undefined) return undefined;
  try {
    const { project } = await readPolicy(context, app, 'recent');
    return await survey(context, await openDestination(context, app, cluster), project, [], {
      checkLive: true,
    });
  } catch {
    context.scope.signal?.throwIfAborted();
    return undefined;
  }
}

/** Records why the app could not be compared. Every resource stays listed, and none is marked for pruning. */
export async function recordProblem(
  context: StepContext,
  input: ProblemInput,
): Promise<{ health: HealthStatus; checksRelease?: boolean }> {
  const read = await recallHandle(context, input.app);
  const mayAsk = input.answers && input.problem.type === ConditionType.comparison;
  const findings = await liveFindings(context, read, mayAsk ? input.cluster : undefined);
  const health = findings?.length ? healthOf(findings) : 'Unknown';
  const healthByKey = new Map(findings?.map(({ resource }) => [keyText(resource), resource.health]));
  const isRefused = input.problem.type === ConditionType.invalidSpec;
  const outcome = isRefused ? { findings: [] } : findings && { cluster: input.cluster, findings };
  const written = await recordFindings(context, read, { ...input, outcome }, (app, nowMs) => {
    const resources = (app.status?.resources ?? []).map((entry) => ({
      ...entry,
      status: entry.hook ? undefined : 'Unknown',
      health: healthByKey.get(keyText(entry)),
      requiresPruning: undefined,
    }));
    const found = {
      sync: 'Unknown',
      health,
      resources,
      revisions: input.revisions ?? [],
      problems: [input.problem, ...holdProblems(app, nowMs)],
    } as const;
    const stamp = {
      now: timestamp(Date.now()),
      checkedSource: input.refresh !== undefined,
      controllerNamespace: context.namespace,
    };
    // The deployed revision can still be recorded as healthy while the newest commit fails to render.
    const isHealthKnown = findings !== undefined && !hasOperation(app);
    const lastHealthy = isHealthKnown && provenHealthy(app, recordOf(app), { health, findings });
    return { status: assessedStatus(app, found, stamp), record: lastHealthy ? { lastHealthy } : {} };
  });
  context.meters.refreshed(written, input.cluster?.server ?? '', (Date.now() - input.startedAtMs) / 1000);
  return { health, checksRelease: findings !== undefined && needsReleaseCheck(written) };
}

/**
 * Handles a refresh request for an app that is being deleted: publishes the remaining resources and clears
 * the annotation.
 */
export async function answerRefresh(context: StepContext, input: ReconcileInput): Promise<void> {
  const app = await recallHandle(context, input.app);
  const cluster = await permittedCluster(context, app, app.spec.destination, 'recent').catch(() => undefined);
  const findings = await liveFindings(context, app, cluster);
  await recordFindings(context, app, { ...input, outcome: findings && { cluster, findings } }, () => ({}));
}

/** Sets a condition that says why the refresh keeps failing. The next comparison clears it. */
export async function recordRefreshBackoff(
  context: StepContext,
  { message, ...name }: NamespacedName & { readonly message: string },
): Promise<void> {
  const app = await findApp(context, name);
  if (app === undefined) return;
  await changeApp(context, app, ({ metadata, status }) => {
    const type = metadata.deletionTimestamp ? ConditionType.deletion : ConditionType.comparison;
    const shown = withConditions(status, type, [{ type, message }], timestamp(Date.now()));
    // The last comparison is outdated, so a rollout or a dependent app must not rely on it.
    return { status: { ...shown, sync: { ...status?.sync, status: 'Unknown' } } };
  });
}
