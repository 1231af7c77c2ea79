import { createGitClient } from '../git/client.ts';
import { runWithRetries } from '../workspace/retries.ts';
import { type RenderCaller, RenderJob, RenderWorkspace } from './job.ts';
import { locationOf } from './locations.ts';
import { renderUnlessRefused } from './refusals.ts';
import type { Renderer, RendererOptions, Rendering, RenderRequest } from './types.ts';

/** For a large checkout, also traces which files were read, so that the job checks only those for cache damage. */
async function renderAndTrace(job: RenderJob, request: RenderRequest): Promise<Rendering> {
  const rendering = await renderUnlessRefused(job, request);
  if (job.leases.hasLargeEntry()) await (await import('./inputs/app.ts')).traceApp(job, request);
  return rendering;
}

export function createRenderer(options: RendererOptions): Renderer {
  const workspace = new RenderWorkspace(options);
  const perform = <T>(caller: RenderCaller, work: (job: RenderJob) => Promise<T>): Promise<T> =>
    runWithRetries(() => new RenderJob(workspace, caller), work);
  return {
    ...createGitClient(workspace),
    resolveRevision: (source, access, signal) =>
      perform({ access, signal }, async (job) => locationOf(job, source).resolve()),
    render: (request) => perform(request, (job) => renderAndTrace(job, request)),
    inputsOf: (request) =>
      perform(request, async (job) => (await import('./inputs/app.ts')).inputsOfApp(job, request)),
    identifyInputs: (request, metadata) =>
      perform(request, async (job) =>
        (await import('./inputs/identity.ts')).identifyInputs(job, request, metadata),
      ),
    withCheckout: (request, use) =>
      perform(request, async (job) =>
        use(await locationOf(job, { repoURL: request.repoURL }).open(request.commit)),
      ),
  };
}
