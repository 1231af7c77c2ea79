import { Annotation } from '../model/names.ts';
import type { UpdateRequest } from './change.ts';

/**
 * Gives the wanted object the same tracking metadata as the live one, for a comparison. Argo CD 2 tracked resources
 * by label. Argo CD 3 reports those as Synced until their next sync adds its annotation, and so do we: reporting
 * drift would make every app sync and run its hooks after a take-over.
 */
export function withFormerTracking(request: UpdateRequest): UpdateRequest {
  const { wanted, live, settings } = request;
  const { method, labelKey } = settings.tracking;
  const label = live.metadata.labels?.[labelKey];
  if (method === 'label' || !label) return request;
  const isAnnotated = live.metadata.annotations?.[Annotation.trackingId] !== undefined;
  const marks: readonly string[] = isAnnotated ? [] : [Annotation.trackingId, Annotation.installationId];
  const annotations = Object.entries(wanted.metadata.annotations ?? {}).filter(
    ([key]) => !marks.includes(key),
  );
  // Tracking by label overwrote a chart's own value with the app's name.
  const wasOverwritten =
    !isAnnotated && wanted.metadata.annotations?.[Annotation.trackingId]?.startsWith(`${label}:`);
  const labels = {
    [labelKey]: label,
    ...wanted.metadata.labels,
    ...(wasOverwritten && { [labelKey]: label }),
  };
  const metadata = {
    ...wanted.metadata,
    labels,
    annotations: annotations.length > 0 ? Object.fromEntries(annotations) : undefined,
  };
  return { ...request, wanted: { ...wanted, metadata } };
}
