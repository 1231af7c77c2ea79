import { timestamp } from '../../formats/duration.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { failureOf } from '../../model/failure.ts';
import { OperationInfo } from '../../model/names.ts';
import type { Operation, OperationState } from '../../model/operation.ts';
import { revisionsOf, sourcesOf } from '../../model/target.ts';
import {
  hasSameInputs,
  isSameTarget,
  recordedTarget,
  targetOfEntry,
  wentToDestination,
} from '../../state/app-record.ts';
import type { AppChange } from '../../state/applications.ts';
import { publicMessage } from '../../state/conditions.ts';
import { infoOf, isRollback } from '../../state/operation.ts';
import { progressOf, withProgress } from '../../state/progress.ts';
import type { StepContext } from '../context.ts';
import { inputsAt } from '../source/inputs.ts';
import { revisionsNow } from '../source/revision.ts';
import { holdOfClaim, syncResultOf, type SyncTarget } from '../sync/rules/start-operation.ts';
import { rolloutOfApp } from './of-app.ts';
import { controlsOf } from './rules/controls.ts';
import { guardBefore } from './rules/guards.ts';
import { releaseOfApp } from './rules/heal.ts';
import { pinnedRetry, rolloutRunOf } from './rules/operation.ts';
import { activeUndo, newestOf, stillFits } from './rules/release.ts';
import { stateOf } from './rules/state.ts';
import { loadPins } from './store.ts';

type Target = SyncTarget & { readonly inputs: string };

/**
 * The sources, revisions and inputs that a sync request would deploy. Undefined if it supplies its own
 * manifests.
 */
async function targetOfRequest(
  context: StepContext,
  app: Application,
  { sync }: Operation,
): Promise<Target | undefined> {
  if (sync?.manifests?.length) return undefined;
  const sources = sourcesOf(sync).length > 0 ? sourcesOf(sync) : sourcesOf(app.spec);
  const revisions = await revisionsNow(context, app, sources, revisionsOf(sync));
  return { sources, revisions, inputs: await inputsAt(context, app, { sources, revisions }) };
}

/** Whether `target` is the release that the set's active undo reverted. */
async function isUndone(
  context: StepContext,
  app: Application,
  set: ApplicationSet,
  target: Target,
): Promise<boolean> {
  const releases = stateOf(set)?.releases ?? [];
  const undone = activeUndo(releases) && newestOf(releases);
  return (
    undone !== undefined &&
    (await loadPins(context, set, undone.stored))?.get(app.metadata.name)?.inputs === target.inputs
  );
}

/**
 * A manual sync may deploy the app's current release, one from its history that was not undone, or the release
 * that its step is cleared to deploy.
 */
async function isAllowed(
  context: StepContext,
  app: Application,
  { set, step }: { readonly set: ApplicationSet; readonly step: number },
  target: Target,
): Promise<boolean> {
  const wanted = { ...recordedTarget(target, app.spec.destination.namespace), inputs: target.inputs };
  const hadIt =
    app.status?.history?.some((entry) => isSameTarget(targetOfEntry(app, entry), wanted)) &&
    !(await isUndone(context, app, set, target));
  if (wentToDestination(app) && (hadIt || hasSameInputs(releaseOfApp(app), wanted))) return true;
  const state = stateOf(set);
  const { run, cleared } = state?.steps[step - 1] ?? {};
  const release = state?.releases.find((it) => it.run === run);
  if (!release || !cleared || (controlsOf(set).paused && !release.undoes)) return false;
  const pin = (await loadPins(context, set, release.stored))?.get(app.metadata.name);
  return pin?.inputs === target.inputs && stillFits(pin, { app, step });
}

/**
 * Starts a requested operation, or fails it if it would bypass a gate, soak or pause of the app's rollout. Every
 * request passes through here, whether from the CLI, kubectl or argocd-server. A guarded sync that is allowed is
 * pinned to the revisions that were checked.
 */
export async function admitRequest(
  context: StepContext,
  app: Application,
  claimed: OperationState,
): Promise<AppChange> {
  const request = app.operation ?? {};
  const begin = (operationState: OperationState): AppChange => ({
    status: { ...app.status, operationState },
    record: holdOfClaim(app, operationState),
  });
  const breaksGlass = Boolean(infoOf(request, OperationInfo.breakGlass)?.trim());
  const progress = progressOf({ ...app, status: { operationState: claimed } });
  // Record the release's inputs. The app has often been compared with later commits, and without the inputs the
  // sync would consider itself superseded by them.
  if (rolloutRunOf(request))
    return begin(
      withProgress(claimed, {
        ...progress,
        inputs: infoOf(request, OperationInfo.inputs) ?? progress.inputs,
      }),
    );
  if (!request.sync || request.sync.dryRun || breaksGlass || isRollback(request)) return begin(claimed);
  const rollout = await rolloutOfApp(context, app);
  const guard = rollout && guardBefore(controlsOf(rollout.set), rollout.step);
  if (rollout === undefined || guard === undefined) return begin(claimed);

  let why = stateOf(rollout.set)?.message ?? 'The rollout has not started';
  const target = await targetOfRequest(context, app, request).catch((error: unknown) => {
    if (failureOf(error).kind !== 'final') throw error;
    why = messageOf(error);
    return undefined;
  });
  if (target && (await isAllowed(context, app, rollout, target))) {
    const operation = { ...claimed.operation, retry: pinnedRetry(request.retry) };
    const pinned = { ...claimed, operation, syncResult: syncResultOf(app, target) };
    return begin(withProgress(pinned, { ...progress, inputs: target.inputs }));
  }
  const message = publicMessage(
    `This sync is ahead of ${guard} in the rollout of ApplicationSet ${rollout.set.metadata.name} (${why}). ` +
      `In an emergency: tiphys app sync ${app.metadata.name} --break-glass --reason TEXT`,
  );
  const operationState = { ...claimed, phase: 'Failed', message, finishedAt: timestamp(Date.now()) } as const;
  return { status: { ...app.status, operationState }, operation: null };
}
