import type { ApplyRequest } from '../../apply/types.ts';
import { failureOf } from '../../model/failure.ts';
import { keyOf, keyText, type KubeObject } from '../../model/object.ts';
import { revisionsOf, sourcesOf, withCredentials } from '../../model/target.ts';
import type { StepContext } from '../context.ts';
import { applyRequest, type ApplySettings } from '../destination/apply-options.ts';
import type { AppDestination } from '../destination/open.ts';
import { placeWithinLimits } from './place.ts';
import { renderingOf } from './render.ts';

/**
 * Renders the manifests of the newest history entry. Returns undefined if there is no entry or it no longer
 * renders.
 */
export async function lastSyncedManifests(
  context: StepContext,
  dest: AppDestination,
): Promise<readonly KubeObject[] | undefined> {
  const { app, cluster } = dest;
  const { destination } = app.spec;
  const entry = app.status?.history?.at(-1);
  const sources = entry && withCredentials(sourcesOf(entry), sourcesOf(app.spec));
  if (entry === undefined || sources === undefined) return undefined;
  try {
    // Do not store this old rendering, because that could evict the current one.
    const reading = { ...context, readOnly: true };
    const choice = { cluster, revisions: revisionsOf(entry) };
    const { manifests } = await renderingOf(reading, { app, destination, sources }, choice);
    return (await placeWithinLimits(context, dest, manifests, destination.namespace ?? '')).manifests;
  } catch (error) {
    if (failureOf(error).kind !== 'final') throw error;
    return undefined;
  }
}

/** Like `applyRequest`, but lets the applier look up the manifest that the app's last sync applied. */
export function resourceRequest<Live extends KubeObject | undefined>(
  context: StepContext,
  dest: AppDestination,
  settings: ApplySettings,
  wanted: KubeObject,
  live: Live,
): ApplyRequest & { readonly live: Live } {
  const lastSynced = async (): Promise<KubeObject | undefined> => {
    const id = keyText(keyOf(wanted));
    return (await lastSyncedManifests(context, dest))?.find((object) => keyText(keyOf(object)) === id);
  };
  return { ...applyRequest(dest, settings, wanted, live), lastSynced };
}
