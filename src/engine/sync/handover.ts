import { canonicalJson } from '../../formats/json.ts';
import type { Application } from '../../model/application.ts';
import type { ClusterInfo } from '../../model/cluster.ts';
import { superseded } from '../../model/failure.ts';
import { isRollback } from '../../state/operation.ts';
import type { StepContext } from '../context.ts';
import { resolveDestination } from '../destination/resolve.ts';
import { basisOf } from '../handles.ts';
import type { Rendered } from '../source/render.ts';
import { recallRendering } from '../source/shared-rendering.ts';
import type { PlanInput } from './make-plan.ts';
import { type RunningOperation, runningOperation } from './read-operation.ts';

/** What the look that has begun a sync tells it, so that it need not find the same again. */
export interface Handover {
  readonly found: RunningOperation;
  readonly cluster: ClusterInfo;
  readonly rendering: string;
  /** From `basisOf`, with that look's findings. */
  readonly basis: string;
}

/** Nothing for a rollback, which goes to another rendering than the one that was compared. */
export function handoverOf(
  context: StepContext,
  app: Application,
  cluster: ClusterInfo,
  { revisions, rendering }: Rendered,
): Handover | undefined {
  const state = app.status?.operationState;
  if (state === undefined || isRollback(state.operation)) return undefined;
  const found = runningOperation(context, app, state);
  return found.revisions.join() === revisions.join()
    ? { found, cluster, rendering, basis: basisOf(app) }
    : undefined;
}

/**
 * A sync may start long after it was begun, and on another worker. So its destination is resolved afresh, and a
 * rendering that is not at hand is left to a step that may wait on the repository.
 */
export async function confirmHandover(context: StepContext, input: PlanInput): Promise<void> {
  if (!recallRendering(context, input.rendering ?? '')) throw superseded();
  const cluster = await resolveDestination(context, { handle: input.operation, probe: false });
  if (canonicalJson(cluster) !== canonicalJson(input.cluster)) throw superseded();
}
