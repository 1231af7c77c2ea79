import { digestOf } from '../formats/digest.ts';
import { InputError } from '../messages/errors.ts';
import { OversizedDocumentError } from '../yaml/size.ts';
import type { RenderJob } from './job.ts';
import { renderApp } from './render-app.ts';
import type { Rendering, RenderRequest } from './types.ts';

/**
 * How long a refusal is cached if the rendering read unpinned input, such as a remote base, which may be fixed
 * meanwhile.
 */
const VARYING_FOR_MS = 60_000;

function keyOf({ app, sources, revisions, settings, kubeVersion, apiVersions }: RenderRequest): string {
  return digestOf([app, sources, revisions, settings, kubeVersion, apiVersions]);
}

function isOversized(error: unknown): error is Error {
  return error instanceof OversizedDocumentError || (error instanceof Error && isOversized(error.cause));
}

/**
 * Renders an app, and caches an "oversized document" error until the request changes or a hard refresh. Reading a huge
 * document blocks the process even when it ends in a refusal, and an app in error is retried again and again.
 */
export async function renderUnlessRefused(job: RenderJob, request: RenderRequest): Promise<Rendering> {
  const { refusals } = job.workspace;
  if (refusals.size > 0) {
    const key = keyOf(request);
    if (request.refetchCharts) refusals.delete(key);
    const refusal = refusals.get(key);
    if (refusal !== undefined) throw new InputError(refusal);
  }
  try {
    return await renderApp(job, request);
  } catch (error) {
    // Not for a local working tree, whose files change without a new revision.
    if (job.options.localCheckout === undefined && isOversized(error))
      refusals.set(keyOf(request), error.message, { ttl: job.varies ? VARYING_FOR_MS : 0 });
    throw error;
  }
}
