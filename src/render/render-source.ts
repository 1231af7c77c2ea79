import { existsSync } from 'node:fs';
import { isAbsolute, basename, dirname, join } from 'node:path';
import { InputError } from '../messages/errors.ts';
import { didYouMean } from '../messages/nearest.ts';
import { forLackOf } from '../messages/needs.ts';
import type { KubeObject } from '../model/object.ts';
import type { Source, SourceType } from '../model/source.ts';
import { buildEnvironment } from './build-environment.ts';
import type { RenderJob } from './job.ts';
import { locationOf } from './locations.ts';
import { withOverrides } from './overrides.ts';
import { confined, isInside, listFolder, realPath, statsOf } from '../workspace/files/paths.ts';
import type { Context } from './tools/context.ts';
import { toolOf } from './tools/detect.ts';
import { renderDirectory } from './tools/directory.ts';
import type { RenderRequest } from './types.ts';

export interface RenderedSource {
  readonly type: SourceType | '';
  readonly manifests: readonly KubeObject[];
}

/** Whether a source renders nothing itself, and only provides files to other sources through its `ref`. */
export function isOnlyRef({ ref, path, chart, repoURL }: Source, sources: readonly Source[]): boolean {
  return sources.length > 1 && Boolean(ref) && !path && !chart && !repoURL.startsWith('oci://');
}

export async function renderSource(
  job: RenderJob,
  request: RenderRequest,
  given: Source,
  warn: Context['warn'],
): Promise<RenderedSource> {
  const { sources, revisions } = request;
  if (isOnlyRef(given, sources)) return { type: '', manifests: [] };
  const revisionOf = (source: Source): string => revisions[sources.indexOf(source)] ?? '';
  const open = (source: Source): Promise<string> => locationOf(job, source).open(revisionOf(source));
  const openRef = (name: string): Promise<string> | undefined => {
    const source = sources.find(({ ref }) => name !== '' && ref === name);
    if (source?.chart)
      throw new InputError(
        `the source with "ref: ${name}" is a chart, so other sources cannot use its files`,
      );
    return source && open(source);
  };
  const root = await open(given);
  const dir = given.chart ? root : folderOf(root, given.path ?? '');
  // Treated as a plain directory, this would render no resources, and everything deployed from it would be pruned.
  if (given.chart && !existsSync(join(dir, 'Chart.yaml')))
    throw new InputError(`${given.chart} of ${given.repoURL} is not a Helm chart: it has no Chart.yaml`);
  const source = withOverrides(given, { root, dir, request });
  const env = buildEnvironment(request, source, revisionOf(given));
  return runTool(
    { job, request, source, root, dir, env, openRef, warn },
    request.needsPlugin?.[sources.indexOf(given)],
  );
}

async function runTool(context: Context, needsPlugin = false): Promise<RenderedSource> {
  const { type, explicit } = toolOf(context);
  if (type === 'Plugin' || (!explicit && context.job.options.pluginDir !== undefined)) {
    const manifests = await (await import('./tools/plugin.ts')).renderWithPlugin(context);
    context.job.varies ||= manifests !== undefined;
    if (manifests !== undefined) return { type: 'Plugin', manifests };
  }
  if (needsPlugin && !explicit) throw missingPluginError(context.source);
  if (type === 'Helm')
    return { type, manifests: await (await import('./tools/helm.ts')).renderHelm(context) };
  if (type === 'Kustomize')
    return { type, manifests: await (await import('./tools/kustomize.ts')).renderKustomize(context) };
  return { type, manifests: await renderDirectory(context) };
}

/**
 * The error for a source whose plugin is gone. Another tool would apply the plugin's placeholders over the live values.
 */
function missingPluginError({ path, chart }: Source): Error {
  const message =
    `${chart || path || '.'} was rendered by a plugin, and no plugin in --plugin-dir matches it. ` +
    'Install the plugin (docs/migrating.md), or name another tool in the source, such as directory: {include: "*"}';
  return forLackOf('plugin', new InputError(message));
}

function folderOf(root: string, path: string): string {
  if (isAbsolute(path))
    throw new InputError(`${path}: app path is absolute; give it from the repository's root`);
  const dir = confined(root, join(root, path), `${path}: app path`);
  if (dir === undefined) {
    const parent = realPath(dirname(join(root, path)));
    const listable = parent !== undefined && isInside(root, parent) && statsOf(parent)?.isDirectory();
    const siblings = listable ? listFolder(parent).map(({ name }) => name) : [];
    throw new InputError(`${path}: app path does not exist${didYouMean(basename(path), siblings)}`);
  }
  if (!statsOf(dir)?.isDirectory()) throw new InputError(`${path}: app path is not a directory`);
  return dir;
}
