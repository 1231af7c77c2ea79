import { join } from 'node:path';
import { toJson } from '../../formats/json.ts';
import { InputError } from '../../messages/errors.ts';
import type { Source } from '../../model/source.ts';
import { buildEnvironment } from '../build-environment.ts';
import type { RenderJob } from '../job.ts';
import { locationOf } from '../locations.ts';
import { overrideFilesOf, withOverrides } from '../overrides.ts';
import { isOnlyRef } from '../render-source.ts';
import { type Context, KUSTOMIZATION_NAMES } from '../tools/context.ts';
import { toolOf } from '../tools/detect.ts';
import { hasDiscovery, readPlugins } from '../tools/plugin-files.ts';
import type { RenderInputs, RenderRequest } from '../types.ts';
import { traceChart } from './chart.ts';
import { InputPaths } from './paths.ts';
import { type Trace, traceDirectory, traceKustomize, traceValueFiles } from './tools.ts';

function ignore(): undefined {
  return undefined;
}

/** A source that uses `$ARGOCD_APP_REVISION` or a relative of it renders differently at every commit. */
function readsRevision(source: Source): boolean {
  return /ARGOCD_APP_(?:SOURCE_TARGET_)?REVISION/.test(toJson(source));
}

function traceSource(job: RenderJob, request: RenderRequest, given: Source, trace: Trace): void {
  const { own } = trace;
  const env = buildEnvironment(request, given, '');
  if (own === undefined) return void traceValueFiles({ source: given, env, dir: '/' }, trace);
  const { root } = own;
  const dir = own.file(join(root, given.path ?? ''));
  if (dir === undefined) return own.giveUp();
  for (const name of [...overrideFilesOf(request), ...KUSTOMIZATION_NAMES, 'Chart.yaml'])
    own.file(join(dir, name));
  const source = withOverrides(given, { root, dir, request });
  const context: Context = { job, request, source, root, dir, env, openRef: ignore, warn: ignore };
  const { type, explicit } = toolOf(context);
  const { pluginDir } = job.options;
  const mayUsePlugin = !explicit && pluginDir !== undefined && readPlugins(pluginDir).some(hasDiscovery);
  if (type === 'Plugin' || mayUsePlugin || readsRevision(source)) own.giveUp();
  if (type === 'Helm') traceChart(context, own, trace);
  else if (type === 'Kustomize') traceKustomize(context, own, trace);
  else if (type === 'Directory') traceDirectory(context, own);
}

/**
 * Finds the files that each source reads, without running a tool. A chart from a chart repository is not opened, and
 * its entry in `traced` is undefined.
 */
export async function traceApp(
  job: RenderJob,
  request: RenderRequest,
): Promise<{ readonly traced: readonly (InputPaths | undefined)[]; readonly readsElsewhere: boolean }> {
  const { sources, revisions } = request;
  const all: (InputPaths | undefined)[] = [];
  for (const [index, source] of sources.entries()) {
    const revision = source.chart ? '' : revisions[index];
    all.push(revision ? new InputPaths(await locationOf(job, source).open(revision)) : undefined);
  }
  let readsElsewhere = false;
  const shared: Omit<Trace, 'own'> = {
    ofRef(name) {
      const index = sources.findIndex(({ ref }) => name !== '' && ref === name);
      return index < 0 ? undefined : (all[index] ?? null);
    },
    readsElsewhere: () => void (readsElsewhere = true),
  };
  for (const [index, source] of sources.entries()) {
    try {
      if (!isOnlyRef(source, sources)) traceSource(job, request, source, { ...shared, own: all[index] });
    } catch (error) {
      // Invalid input: treat the inputs as unknown, and let the rendering report the error.
      if (!(error instanceof InputError)) throw error;
      for (const paths of all) paths?.giveUp();
    }
  }
  for (const paths of all) if (paths) job.leases.noteReads(paths.root, paths.inputs);
  return { traced: all, readsElsewhere };
}

export async function inputsOfApp(job: RenderJob, request: RenderRequest): Promise<RenderInputs> {
  const { traced, readsElsewhere } = await traceApp(job, request);
  return { sources: traced.map((paths) => paths?.inputs ?? 'unknown'), readsElsewhere };
}
