import type { ClusterInfo } from '../../model/cluster.ts';
import { failureOf } from '../../model/failure.ts';
import type { NamespacedName } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { resolveDestination } from '../destination/resolve.ts';
import { render, type Rendered } from '../source/render.ts';
import { recallRendering } from '../source/shared-rendering.ts';
import { compare, type Compared } from './compare.ts';
import { type FoundApplication, readApplication } from './read-application.ts';
import type { Recheck } from './survey.ts';

/** The inputs and the result of one reconciliation. */
export interface Comparison {
  readonly found: FoundApplication;
  readonly cluster: ClusterInfo;
  readonly revisions: readonly string[];
  readonly rendered: Rendered;
  readonly compared: Compared;
}

export interface CompareAgainInput extends NamespacedName {
  /** From the previous reconciliation in this run. */
  readonly earlier: Pick<Comparison, 'revisions'> &
    Pick<FoundApplication, 'spec'> &
    Pick<Rendered, 'rendering'>;
  /** True if this run's child workflow is already running the app's operation. */
  readonly syncIsOpen: boolean;
  readonly recheck: Recheck;
  readonly startedAtMs: number;
}

/**
 * Does a whole reconciliation in one step if this worker still has the app's rendering in memory, because
 * Temporal's bookkeeping for four steps costs more than their work. It returns no comparison if the app has
 * changed or a part fails, and the workflow then runs the four steps separately.
 */
export async function compareAgain(
  context: StepContext,
  { namespace, name, earlier, syncIsOpen, recheck, startedAtMs }: CompareAgainInput,
): Promise<{ readonly comparison?: Comparison }> {
  if (!recallRendering(context, earlier.rendering)) return {};
  const found = await readApplication(context, { namespace, name });
  if (found.kind === 'none' || found.deleting || found.invalid || found.refresh !== undefined) return {};
  const { app } = found;
  const { revisions, rendering } = earlier;
  if (found.spec !== earlier.spec || found.revisions?.join() !== revisions.join()) return {};
  if (found.hasOperation && !syncIsOpen) return {};
  try {
    const cluster = await resolveDestination(context, { handle: app, probe: true });
    if (cluster.skipReconcile) return {};
    const { rendered } = await render(context, { handle: app, cluster, revisions, rendering });
    const input = { app, checkedSource: false, startedAtMs, cluster, revisions, rendered, recheck };
    return { comparison: { found, cluster, revisions, rendered, compared: await compare(context, input) } };
  } catch (error) {
    if (failureOf(error).kind === 'final') return {};
    throw error;
  }
}
