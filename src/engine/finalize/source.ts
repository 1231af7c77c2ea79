import { failureOf } from '../../model/failure.ts';
import type { KubeObject } from '../../model/object.ts';
import { revisionsOf, sourcesOf, statusMatchesSpec } from '../../model/target.ts';
import type { StepContext } from '../context.ts';
import type { AppDestination } from '../destination/open.ts';
import { placeWithinLimits } from '../source/place.ts';
import { renderingOf } from '../source/render.ts';
import { revisionsNow } from '../source/revision.ts';
import { openStage, type StageInput } from './deletion.ts';

/** The revisions of the app's last comparison, or none if the spec has changed since. */
export function comparedRevisions({ app }: AppDestination): readonly string[] {
  return statusMatchesSpec(app) ? revisionsOf(app.status?.sync) : [];
}

/** The app's manifests at these revisions, with their namespaces resolved for its cluster. */
export async function manifestsAt(
  context: StepContext,
  dest: AppDestination,
  revisions: readonly string[],
): Promise<readonly KubeObject[]> {
  const { app, cluster } = dest;
  const { destination } = app.spec;
  const spec = { app, destination, sources: sourcesOf(app.spec) };
  const { manifests } = await renderingOf(context, spec, { cluster, revisions });
  return (await placeWithinLimits(context, dest, manifests, destination.namespace ?? '')).manifests;
}

/**
 * The revisions whose manifests the cascade must check for options such as `Delete=false`. An option counts as soon
 * as it is committed, even if no sync has put it on the live object.
 *
 * Returns no revisions if the status is up to date and flags no resource, or if the source cannot be rendered. In the
 * second case, resources that the last comparison flagged need a confirmation.
 */
export async function guardingRevisions(
  context: StepContext,
  dest: AppDestination,
): Promise<readonly string[]> {
  const { app } = dest;
  const ignoreFinalFailure = (error: unknown): undefined => {
    if (failureOf(error).kind !== 'final') throw error;
  };
  const compared = comparedRevisions(dest);
  const newest = await revisionsNow(context, app, sourcesOf(app.spec)).catch(ignoreFinalFailure);
  const isFlagged = app.status?.resources?.some((entry) => entry.requiresDeletionConfirmation) === true;
  const statusIsStale = newest?.join() !== compared.join() || app.status?.sync?.status === 'Unknown';
  for (const revisions of [statusIsStale ? newest : undefined, isFlagged ? compared : undefined]) {
    if (revisions?.length && (await manifestsAt(context, dest, revisions).catch(ignoreFinalFailure)))
      return revisions;
  }
  return [];
}

export async function resolveDeletionSource(
  context: StepContext,
  input: StageInput,
): Promise<readonly string[]> {
  return guardingRevisions(context, await openStage(context, input, 'cascade'));
}
