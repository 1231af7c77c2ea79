import type { Rendered } from '../source/render.ts';
import { failureIn } from './rules/attention.ts';
import { randomUUID } from 'node:crypto';
import type { AutoSyncDecision } from './rules/auto-sync.ts';
import { ConditionType, type Problem, publicMessage } from '../../state/conditions.ts';
import { finalizersFor } from '../finalize/rules/stages.ts';
import { decideNextOperation, type NextOperation } from './rules/next-operation.ts';
import { isRollback, isSelfHeal, withInfo } from '../../state/operation.ts';
import { startOperation } from '../sync/rules/start-operation.ts';
import { assessedStatus } from './rules/status.ts';
import { syncWindowVerdict } from '../project/rules/sync-windows.ts';
import type { Application, ApplicationStatus, HealthStatus, SyncStatus } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { timestamp } from '../../formats/duration.ts';
import { Annotation, OperationInfo } from '../../model/names.ts';
import { hasOperation } from '../../model/target.ts';
import type { Findings, StepContext } from '../context.ts';
import { dependencyProblem } from './depends-on.ts';
import { readPolicy } from '../project/policy.ts';
import { superseded } from '../../model/failure.ts';
import { type AppChange, changeApp } from '../../state/applications.ts';
import { type AppHandle, fingerprintOf, recallHandle } from '../handles.ts';
import type { AppRecord } from '../../state/record-schema.ts';
import { comparedRecord } from './compared-record.ts';
import { assess, type Assessed } from './assess.ts';
import { refreshAskedOf } from './read-application.ts';
import { settle } from './settled.ts';
import { holdOf } from '../../state/hold.ts';
import { needsReleaseCheck } from '../rollout/rules/heal.ts';
import { holdProblems, withHoldRecorded } from './rules/hold.ts';
import type { Recheck } from './survey.ts';
import { leftBehindBy } from '../leftovers/former-clusters.ts';
import { leftBehindProblem } from '../leftovers/rules/former-clusters.ts';

const UNDER_WAY = { kind: 'none', reason: 'an operation is under way' } as AutoSyncDecision;

/** The input common to all steps that write the result of a refresh. */
export interface ReconcileInput {
  readonly app: AppHandle;
  /** The value of the refresh annotation that requested this reconciliation, if any. */
  readonly refresh?: string;
  readonly checkedSource: boolean;
  readonly startedAtMs: number;
}

export interface CompareInput extends ReconcileInput {
  readonly cluster: ClusterInfo;
  readonly revisions: readonly string[];
  readonly rendered: Rendered;
  readonly recheck: Recheck;
}

export interface Compared {
  readonly sync: SyncStatus;
  readonly health: HealthStatus;
  readonly decision: AutoSyncDecision['kind'];
  readonly reason: string;
  /**
   * When to reconcile again: at the end of a self-heal backoff or a hold, or when a time-based health status
   * changes.
   */
  readonly untilMs?: number;
  /** True if the app is in a rollout and must also be compared with its assigned release. */
  readonly checksRelease?: boolean;
  /** The app's current failure, if any. */
  readonly failure?: Problem;
}

/**
 * Writes the result of a reconciliation. Throws `superseded` if the spec, the operation or the comparison has
 * changed since the app was read.
 */
export async function recordFindings(
  context: StepContext,
  read: Application,
  input: ReconcileInput & { readonly outcome?: Findings },
  changeOf: (app: Application, nowMs: number) => AppChange | Promise<AppChange>,
): Promise<Application> {
  return changeApp(context, read, async (app) => {
    if (app !== read && fingerprintOf(app) !== input.app.fingerprint) throw superseded();
    const nowMs = Date.now();
    const change = withHoldRecorded(app, await changeOf(app, nowMs), nowMs);
    const answered = input.refresh !== undefined && refreshAskedOf(app) === input.refresh;
    // Publish first, because Argo CD's server reads its cache as soon as the refresh annotation is gone.
    if (input.outcome) await context.viewers?.show(app, input.outcome, answered);
    const cleared = { [Annotation.refresh]: undefined, [Annotation.hydrate]: undefined };
    return { ...change, annotations: { ...change.annotations, ...(answered && cleared) } };
  });
}

/**
 * Decides the next automated operation, then blocks it if a hold, a dependency or a sync window requires
 * that.
 */
async function nextOperation(
  context: StepContext,
  app: Application,
  cluster: ClusterInfo,
  assessed: Assessed & { readonly record: AppRecord },
  nowMs: number,
): Promise<NextOperation> {
  const next = decideNextOperation({
    ...assessed,
    app,
    outOfSync: assessed.sync === 'OutOfSync',
    nowMs,
    inherited: context.inherited,
  });
  const operation = next.decision.kind === 'sync' ? next.decision.operation : undefined;
  const rollsBack = operation !== undefined && isRollback(operation);
  const hold = holdOf(app, nowMs);
  if (hold && operation) {
    const record = rollsBack ? { ...next.record, rolledBackFrom: undefined } : next.record;
    return { ...next, record, decision: { kind: 'none', reason: hold.message } };
  }
  // A rollback restores what ran before, so it does not wait for dependencies.
  const problem = rollsBack
    ? undefined
    : await dependencyProblem(context, app, operation !== undefined && !isSelfHeal(operation));
  if (problem) return { ...next, decision: { kind: 'none', reason: problem.message, problem } };
  if (operation === undefined) return next;
  const { project } = await readPolicy(context, app, 'recent');
  const namespace = app.spec.destination.namespace ?? '';
  const { allowed, reason = '' } = syncWindowVerdict({
    project,
    appName: app.metadata.name,
    cluster,
    namespace,
    manual: false,
    nowMs,
  });
  if (allowed) return next;
  const message = rollsBack ? `An automatic rollback is waiting: ${reason}` : reason;
  return {
    ...next,
    decision: { kind: 'none', reason: message, problem: { type: ConditionType.syncWindow, message } },
    // Record the rollback only when it starts, because `rolledBackFrom` turns automated sync off.
    record: { ...next.record, rolledBackFrom: undefined },
  };
}

/** An automated sync sets the `operation` field too, which is how Argo CD's clients know that the app is busy. */
function withNextOperation(
  app: Application,
  status: ApplicationStatus,
  next: NextOperation,
  begin: { readonly now: string; readonly timeoutMs?: number },
): AppChange {
  const { decision, target, record } = next;
  if (decision.kind !== 'sync') return { status, record };
  const operation = withInfo(decision.operation, { [OperationInfo.reason]: publicMessage(decision.reason) });
  const { inputs } = (isRollback(operation) ? record.lastHealthy : record.compared) ?? {};
  const start = { ...begin, id: randomUUID(), requested: false, inputs };
  const operationState = startOperation(app, operation, target, start);
  return { operation, status: { ...status, operationState }, record };
}

/**
 * Compares the app with its cluster and decides whether to sync. The status and any automated operation are
 * written in one patch.
 */
export async function compare(context: StepContext, input: CompareInput): Promise<Compared> {
  const read = await recallHandle(context, input.app);
  const { cluster, revisions, checkedSource } = input;
  const assessed = await assess(context, read, { ...input, ...input.rendered });
  let decision = UNDER_WAY;
  const found = { ...input, outcome: { ...assessed, cluster } };
  const written = await recordFindings(context, read, found, async (app, nowMs) => {
    const leftBehind = await leftBehindBy(context, app, cluster, checkedSource);
    const record = {
      ...(await comparedRecord(context, app, revisions, assessed)),
      cluster: cluster.server,
      leftBehind: leftBehind.length > 0 ? leftBehind : undefined,
    };
    const next = hasOperation(app)
      ? undefined
      : await nextOperation(context, app, cluster, { ...assessed, record }, nowMs);
    decision = next?.decision ?? UNDER_WAY;
    const now = timestamp(Date.now());
    const problems = [
      ...assessed.problems,
      ...holdProblems(app, nowMs),
      ...leftBehind.map((former) => leftBehindProblem(app, context.namespace, former)),
      ...(decision.kind === 'none' && decision.problem ? [decision.problem] : []),
    ];
    const stamp = { now, checkedSource, controllerNamespace: context.namespace };
    const status = assessedStatus(app, { ...assessed, revisions, problems }, stamp);
    const finalizers = finalizersFor(app, assessed.manifests);
    const change = {
      ...(next
        ? withNextOperation(app, status, next, { now, timeoutMs: context.inherited.syncTimeoutMs })
        : { status, record }),
      finalizers,
    };
    const waits = decision.kind !== 'none' || assessed.findings.some((it) => it.healthChangesAtMs);
    const settled = waits || !assessed.inputs.exact ? undefined : await settle(context, app, change, input);
    return { ...change, record: { ...change.record, settled } };
  });
  context.meters.refreshed(written, cluster.server, (Date.now() - input.startedAtMs) / 1000);
  const { kind, reason, untilMs }: Pick<Compared, 'reason' | 'untilMs'> & Pick<AutoSyncDecision, 'kind'> =
    decision;
  const lookAgainMs = assessed.findings.reduce(
    (first, { healthChangesAtMs = Infinity }) => Math.min(first, healthChangesAtMs),
    Math.min(untilMs ?? Infinity, holdOf(written, 0)?.untilMs ?? Infinity),
  );
  return {
    sync: assessed.sync,
    health: assessed.health,
    decision: kind,
    reason: publicMessage(reason),
    checksRelease: needsReleaseCheck(written) || undefined,
    failure: hasOperation(written) ? undefined : failureIn(written),
    untilMs: lookAgainMs < Infinity ? lookAgainMs : undefined,
  };
}
