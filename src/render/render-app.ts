import { InputError } from '../messages/errors.ts';
import { unknownSourceFields } from '../model/field-problems.ts';
import { keyOf, keyText, type KubeObject } from '../model/object.ts';
import { markAsOwned } from '../model/tracking.ts';
import type { RenderJob } from './job.ts';
import { LIMITS } from '../workspace/limits.ts';
import { locationOf } from './locations.ts';
import { type RenderedSource, renderSource } from './render-source.ts';
import type { Rendering, RenderRequest } from './types.ts';

const MOST_WARNINGS = 20;

export async function renderApp(job: RenderJob, request: RenderRequest): Promise<Rendering> {
  const { app, settings, sources } = request;
  checkSources(request);
  const warnings: { type: string; message: string }[] = [];
  const warn = (type: string, message: string): void => {
    if (warnings.length < MOST_WARNINGS) warnings.push({ type, message });
  };
  const rendered: RenderedSource[] = [];
  for (const source of sources) {
    rendered.push(await renderSource(job, request, source, warn));
    // Ignore a failure: a cached commit must still render while its repository is down.
    const ambiguity = await locationOf(job, source)
      .ambiguity?.()
      .catch(() => undefined);
    if (ambiguity !== undefined) warn('AmbiguousRevisionWarning', ambiguity);
  }
  const all = rendered.flatMap(({ manifests }) => manifests);
  if (all.length > LIMITS.resources)
    throw new InputError(`the app has ${all.length} resources, and the limit is ${LIMITS.resources}`);
  const manifests = lastOfEach(all, app.destinationNamespace, warn).map((manifest) =>
    isCrd(manifest)
      ? manifest
      : markAsOwned(manifest, app.instance, app.destinationNamespace, settings.tracking),
  );
  // A refetched chart version may have been republished, and other workers' caches would still have the old one.
  const refetched = request.refetchCharts === true && job.hasPulledChart;
  const reproducible = !job.varies && !refetched;
  const sourceTypes = rendered.map(({ type }) => type);
  return { manifests, sourceTypes, reproducible, warnings, ...(job.callsLookup && { callsLookup: true }) };
}

function checkSources({ sources, revisions }: RenderRequest): void {
  if (sources.length === 0) throw new InputError('the app has no source');
  if (revisions.length !== sources.length)
    throw new InputError(`${revisions.length} revisions were given for ${sources.length} sources`);
  // A sync or a rollback may supply its own sources, which the validation of the app's spec has not seen.
  const [unknown] = sources.flatMap((source) => unknownSourceFields(source, ['source']));
  if (unknown) throw new InputError(unknown.message);
  const refs = sources.flatMap(({ ref }) => ref || []);
  for (const [index, ref] of refs.entries()) {
    if (!/^[\w-]+$/.test(ref))
      throw new InputError(`the ref "${ref}" may contain only letters, digits, _ and -`);
    if (refs.indexOf(ref) < index) throw new InputError(`two sources have the ref "${ref}"`);
  }
}

/**
 * Like Argo CD, we put no tracking mark on a CRD, so that deleting an app never deletes other apps' custom resources.
 */
function isCrd(manifest: KubeObject): boolean {
  return manifest.kind === 'CustomResourceDefinition' && keyOf(manifest).group === 'apiextensions.k8s.io';
}

/** Removes duplicate resources, with a warning. The last one wins. */
function lastOfEach(
  manifests: readonly KubeObject[],
  namespace: string,
  warn: (type: string, message: string) => void,
): KubeObject[] {
  const byKey = new Map<string, { manifest: KubeObject; times: number }>();
  for (const [index, manifest] of manifests.entries()) {
    const key = keyOf(manifest);
    const text = key.name === '' ? String(index) : keyText({ ...key, namespace: key.namespace || namespace });
    byKey.set(text, { manifest, times: (byKey.get(text)?.times ?? 0) + 1 });
  }
  for (const [key, { times }] of byKey)
    if (times > 1)
      warn('RepeatedResourceWarning', `Resource ${key} appeared ${times} times among application resources.`);
  return Array.from(byKey.values(), ({ manifest }) => manifest);
}
