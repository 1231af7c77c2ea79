import type { Application, ApplicationSpec, ApplicationStatus, Destination } from './application.ts';
import { digestOf } from '../formats/digest.ts';
import { hideUrlCredentials } from '../messages/errors.ts';
import { canonicalJson } from '../formats/json.ts';
import { isRecord } from '../formats/fields.ts';
import type { Source } from './source.ts';

interface HasSources {
  readonly source?: Source;
  readonly sources?: readonly Source[];
}

type ComparedTo = NonNullable<NonNullable<ApplicationStatus['sync']>['comparedTo']>;

/** `sources` wins over `source`. Argo CD writes an unused `source` as `{repoURL: ''}`. */
export function sourcesOf(holder: HasSources | undefined): readonly Source[] {
  if (holder?.sources?.length) return holder.sources;
  return holder?.source?.repoURL ? [holder.source] : [];
}

export function revisionsOf(
  holder: { revision?: string; revisions?: readonly string[] } | undefined,
): readonly string[] {
  if (holder?.revisions?.length) return holder.revisions;
  return holder?.revision ? [holder.revision] : [];
}

export function hasMultipleSources(spec: HasSources): boolean {
  return (spec.sources?.length ?? 0) > 0;
}

/** Argo CD drops empty fields when it copies a source, so they must not count as a difference. */
export function withoutEmpty(value: unknown, field = ''): unknown {
  if (field === 'valuesObject') return value;
  if (Array.isArray(value)) return value.length === 0 ? undefined : value.map((item) => withoutEmpty(item));
  if (!isRecord(value)) return value === '' || value === false || value === null ? undefined : value;
  const fields = Object.entries(value)
    .map(([key, item]) => [key, withoutEmpty(item, key)] as const)
    .filter(([, item]) => item !== undefined);
  return fields.length === 0 ? undefined : Object.fromEntries(fields);
}

function withUrls(source: Source, change: (url: string) => string): Source {
  const valueFiles = source.helm?.valueFiles?.map(change);
  return {
    ...source,
    repoURL: change(source.repoURL),
    ...(valueFiles && { helm: { ...source.helm, valueFiles } }),
  };
}

/** A source as it is written to a status: complete, except for the credentials in its URLs. */
export function publicSource(source: Source): Source {
  return withUrls(source, hideUrlCredentials);
}

/**
 * Restores the URL credentials of sources from a status, by matching their URLs against the sources in
 * `whole`.
 */
export function withCredentials(shown: readonly Source[], whole: readonly Source[]): Source[] {
  const urls = whole.flatMap((source) => [source.repoURL, ...(source.helm?.valueFiles ?? [])]);
  return shown.map((source) =>
    withUrls(source, (url) => urls.find((other) => hideUrlCredentials(other) === url) ?? url),
  );
}

/**
 * A digest that is equal for the same sources, whether they come from a spec or from a status that Tiphys or
 * Argo CD wrote.
 */
export function sourcesDigest(sources: readonly Source[]): string {
  return digestOf(sources.map((source) => withoutEmpty(publicSource(source))));
}

/** A destination as it is written to a status, without credentials in its URL. */
function publicDestination(destination: Destination): Destination {
  return destination.server
    ? { ...destination, server: hideUrlCredentials(destination.server) }
    : destination;
}

export function comparedToOf(spec: ApplicationSpec): ComparedTo {
  const sources = sourcesOf(spec).map(publicSource);
  return {
    destination: publicDestination(spec.destination),
    ...(hasMultipleSources(spec) ? { sources } : { source: sources[0] }),
    ...(spec.ignoreDifferences?.length ? { ignoreDifferences: spec.ignoreDifferences } : {}),
  };
}

/** Whether the app's sync and health status were computed from its current spec. */
export function statusMatchesSpec(app: Application): boolean {
  const compared = app.status?.sync?.comparedTo;
  if (compared === undefined) return false;
  const rest = (side: ComparedTo | ApplicationSpec): string =>
    canonicalJson(withoutEmpty([publicDestination(side.destination ?? {}), side.ignoreDifferences]));
  return (
    sourcesDigest(sourcesOf(compared)) === sourcesDigest(sourcesOf(app.spec)) &&
    rest(compared) === rest(app.spec)
  );
}

/** Whether a sync has been asked for or is under way. */
export function hasOperation(app: Application): boolean {
  const phase = app.status?.operationState?.phase;
  return app.operation !== undefined || phase === 'Running' || phase === 'Terminating';
}
