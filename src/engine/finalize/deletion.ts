import { timestamp } from '../../formats/duration.ts';
import type { Application, ApplicationStatus } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import type { EventDraft } from '../../model/event.ts';
import { StepFailure, superseded } from '../../model/failure.ts';
import { hasOperation } from '../../model/target.ts';
import { orBackoff } from '../../state/access.ts';
import { type AppRef, changeApp, findApp, getApp } from '../../state/applications.ts';
import { ConditionType, withConditions } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { findCluster } from '../destination/resolve.ts';
import { final } from '../failures.ts';
import { actingOn, type AppDestination, openDestination, underPermit } from '../destination/open.ts';
import { type Whereabouts, whereaboutsOf } from '../refresh/read-application.ts';
import { skipsReconciling } from '../refresh/rules/app-events.ts';
import { type DeletionStage, finalizersAfter, stagesOf } from './rules/stages.ts';

export interface StageInput {
  readonly app: AppRef;
  readonly cluster: ClusterInfo;
}

/**
 * The app's cluster. There is none if the cluster was deregistered, or if the destination is invalid and the app has
 * no resources. Nothing can be deleted then, so the app's finalizers are simply removed.
 */
type Resolved = { readonly cluster: ClusterInfo } | { readonly cluster?: undefined; readonly reason: string };

export type DeletionReading =
  | { readonly kind: 'gone' | 'skipped' }
  | (Whereabouts & {
      readonly kind: 'due';
      readonly stages: readonly DeletionStage[];
      readonly resolved: Resolved;
    });

/**
 * Whether the app's deletion may proceed. A pending `operation` must be refused first, so that no sync runs after the
 * finalization (G2).
 */
function mayFinalize(app: Application): boolean {
  return app.metadata.deletionTimestamp !== undefined && !hasOperation(app) && !skipsReconciling(app);
}

async function resolveDestination(context: StepContext, app: Application): Promise<Resolved> {
  const choice = await findCluster(context, app.spec.destination, 'fresh');
  if (choice.kind === 'found') {
    if (!choice.cluster.skipReconcile) return { cluster: choice.cluster };
    throw final(ConditionType.deletion, 'the cluster has the skip-reconcile annotation');
  }
  if (choice.kind === 'unregistered' || !app.status?.resources?.length) return { reason: choice.message };
  throw final(ConditionType.deletion, choice.message);
}

export async function readDeletion(context: StepContext, ref: AppRef): Promise<DeletionReading> {
  const app = await orBackoff('read the Application', () => findApp(context, ref));
  if (app?.metadata.uid !== ref.uid || stagesOf(app).length === 0) return { kind: 'gone' };
  if (!mayFinalize(app)) return { kind: 'skipped' };
  const resolved = await resolveDestination(context, app);
  return { kind: 'due', stages: stagesOf(app), ...whereaboutsOf(app), resolved };
}

/**
 * Opens the app's destination for one stage. Throws `superseded` if the stage's finalizer is gone, the deletion may
 * not proceed, or the app now points at another cluster.
 */
export async function openStage(
  context: StepContext,
  input: StageInput,
  stage: DeletionStage,
): Promise<AppDestination> {
  const permit = context.permit.whileDue(async () => {
    const latest = await getApp(context, input.app);
    if (!mayFinalize(latest) || !stagesOf(latest).includes(stage)) throw superseded();
    return latest;
  });
  const app = await permit.confirm();
  const choice = await findCluster(context, app.spec.destination, 'recent');
  const cluster = choice.kind === 'found' ? choice.cluster : undefined;
  if (cluster?.server !== input.cluster.server || cluster.skipReconcile) throw superseded();
  const dest = await openDestination(context, app, cluster);
  return underPermit(await actingOn(context, dest, app.spec.destination.namespace ?? ''), permit);
}

function withDeletionError({ status }: Application, message: string | undefined): ApplicationStatus {
  const problems = message === undefined ? [] : [{ type: ConditionType.deletion, message }];
  return withConditions(status, ConditionType.deletion, problems, timestamp(Date.now()));
}

/** Removes a stage's finalizers (without `stage`, those of all stages) and clears the DeletionError condition. */
export async function finishStage(
  context: StepContext,
  read: Application,
  stage?: DeletionStage,
  events?: readonly EventDraft[],
): Promise<void> {
  await changeApp(context, read, (app) => ({
    events,
    finalizers: finalizersAfter(app, stage),
    status: withDeletionError(app, undefined),
  }));
}

/**
 * Returns the failure that makes the workflow wait, and updates the app's status.
 * - `needsPerson` also shows the message as a DeletionError condition.
 * - `slow` sets the health to Progressing. Refreshes skip an app that is being deleted, so it would stay Healthy.
 */
export async function waitFor(
  context: StepContext,
  read: Application,
  message: string,
  { needsPerson = false, slow = false } = {},
): Promise<StepFailure> {
  await changeApp(context, read, (app) => {
    const status = withDeletionError(app, needsPerson ? message : undefined);
    if (!slow || status.health?.status === 'Progressing') return { status };
    return {
      status: { ...status, health: { status: 'Progressing', lastTransitionTime: timestamp(Date.now()) } },
    };
  });
  return new StepFailure({ kind: 'wait', message });
}

/** Removes the app's deletion finalizers without deleting any resource. */
export async function letGo(context: StepContext, ref: AppRef): Promise<void> {
  await finishStage(context, await getApp(context, ref));
}

/** Shows why a deletion is blocked, as a DeletionError condition. The next step that succeeds or waits clears it. */
export async function recordDeletionProblem(
  context: StepContext,
  { app, message }: { readonly app: AppRef; readonly message: string },
): Promise<void> {
  await changeApp(context, await getApp(context, app), (latest) => ({
    status: withDeletionError(latest, message),
  }));
}
