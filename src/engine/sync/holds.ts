import { keyOf } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import { ConditionType } from '../../state/conditions.ts';
import { holdOf } from '../../state/hold.ts';
import { isPartial, restoresEarlier } from '../../state/operation.ts';
import type { StepContext } from '../context.ts';
import { permittedCluster } from '../destination/resolve.ts';
import { final } from '../failures.ts';
import { deploySpecOf } from '../handles.ts';
import { keyRefusal } from '../project/policy.ts';
import { syncWindowVerdict } from '../project/rules/sync-windows.ts';
import { dependencyProblem } from '../refresh/depends-on.ts';
import { permittedAccess } from '../source/revision.ts';
import type { Attempt, AttemptInput, Hold } from './attempt.ts';
import type { Wave } from '../plan/rules/waves.ts';
import { failure, failureMessage, resultOf } from './rules/task-results.ts';

// A plan never changes, but permission to continue can. These checks run before planning and before each wave.

function windowHold(
  { dest, state: { operation, startedAt }, namespace }: Attempt,
  project: Project,
): Hold | undefined {
  if (operation.sync?.dryRun) return undefined;
  const { allowed, reason, changesAtMs } = syncWindowVerdict({
    project,
    appName: dest.app.metadata.name,
    cluster: dest.cluster,
    namespace,
    manual: operation.initiatedBy?.automated !== true,
    nowMs: Date.now(),
    startedMs: Date.parse(startedAt ?? ''),
  });
  if (allowed) return undefined;
  return {
    waiting: 'window',
    message: `Sync operation blocked by sync window: ${reason}`,
    untilMs: changesAtMs,
  };
}

/** `tiphys app hold` pauses a running automated sync before its next wave or retry. */
function manualHold({ dest, state }: Attempt): Hold | undefined {
  const hold = state.operation.initiatedBy?.automated ? holdOf(dest.app, Date.now()) : undefined;
  return hold && { waiting: 'hold', message: hold.message, untilMs: hold.untilMs };
}

/**
 * Throws if the project no longer allows the attempt's sources or destination. Otherwise returns the project, and any
 * reason to wait: a skipped cluster, a manual hold or a sync window.
 */
export async function checkAllowed(
  context: StepContext,
  attempt: Attempt,
  input: AttemptInput,
): Promise<{ readonly project: Project; readonly hold?: Hold }> {
  const { app } = attempt.dest;
  const cluster = await permittedCluster(context, app, attempt.progress.destination, 'recent');
  const { project } = await permittedAccess(
    context,
    app,
    (await deploySpecOf(context, input.operation)).sources,
  );
  const skipped: Hold = {
    waiting: 'cluster',
    message: 'waiting: the cluster has the skip-reconcile annotation',
  };
  return {
    project,
    hold: cluster.skipReconcile ? skipped : (manualHold(attempt) ?? windowHold(attempt, project)),
  };
}

/** Makes a requested sync wait for the app's dependencies. For an automated sync, the refresh has checked them. */
export async function dependencyHold(
  context: StepContext,
  { dest, state, progress }: Attempt,
): Promise<Hold | undefined> {
  const { operation } = state;
  if (!progress.requested || operation.sync?.dryRun || restoresEarlier(operation) || isPartial(operation))
    return undefined;
  const held = await dependencyProblem(context, dest.app, true);
  if (held?.type === ConditionType.dependency) throw final(held.type, held.message);
  return held && { waiting: 'dependency', message: held.message, brief: true };
}

/**
 * If the project forbids any object in these waves, records those objects as failed and returns the failure message.
 */
export async function projectRefusal(
  attempt: Attempt,
  project: Project,
  waves: readonly Wave[],
): Promise<string | undefined> {
  const results = waves.flatMap(({ phase, apply }) =>
    apply.flatMap((object) => {
      const refusal = keyRefusal(project, attempt.dest.cluster, keyOf(object));
      return refusal === undefined ? [] : [resultOf(object, phase, failure(refusal)).result];
    }),
  );
  if (results.length === 0) return undefined;
  await attempt.advance({ results });
  return failureMessage(results, 'one or more synchronization tasks are not valid');
}
