import { dirname, join, relative } from 'node:path';
import { normalizeRepoUrl } from '../../formats/repo-url.ts';
import { substitute } from '../build-environment.ts';
import { workingTreeOf } from '../locations.ts';
import { fromSource, nameIn, readText, realPath } from '../../workspace/files/paths.ts';
import type { Context } from '../tools/context.ts';
import { isIncluded, MANIFEST_FILE, withCorrectedExtension } from '../tools/directory.ts';
import { followImports } from '../tools/jsonnet-imports.ts';
import { setFields } from '../tools/kustomize-edits.ts';
import { parseRemoteBase } from '../tools/kustomize-remote.ts';
import { expandGlob } from '../../workspace/files/walk.ts';
import { traceKustomization } from './kustomize.ts';
import type { InputPaths } from './paths.ts';

/** Where the tracing of one source records its findings. */
export interface Trace {
  /** The source's own paths. Undefined for a source that is not opened, such as a chart from a chart repository. */
  readonly own: InputPaths | undefined;
  /**
   * The paths of the source with this `ref`: null if that source is not opened, undefined if there is no such source.
   */
  readonly ofRef: (name: string) => InputPaths | null | undefined;
  /** Records that the rendering reads something outside the app's sources, such as a URL. */
  readonly readsElsewhere: () => void;
}

/** Records a source's Helm value files, and returns those that are in a repository. */
export function traceValueFiles(
  { source, env, dir }: Pick<Context, 'source' | 'env' | 'dir'>,
  trace: Trace,
): { readonly root: string; readonly path: string }[] {
  const { valueFiles = [], fileParameters = [] } = source.helm ?? {};
  return [...valueFiles, ...fileParameters.map(({ path = '' }) => path)].flatMap((entry) => {
    const [, ref = '', inRef = ''] = /^\$([\w-]+)(\/.*)$/s.exec(entry) ?? [];
    const referenced = trace.ofRef(ref);
    const path = substitute(referenced === undefined ? entry : inRef, env);
    const paths = referenced === undefined ? trace.own : referenced;
    if (path.includes('://')) trace.readsElsewhere();
    if (path.includes('://') || !paths) return [];
    const { root } = paths;
    const place = nameIn(root, fromSource(root, dir, path));
    const fixed = /^[^*?[]*(?=[*?[])/.exec(place)?.[0];
    if (fixed !== undefined)
      paths.folder(join(root, dirname(`${fixed}x`)), { deep: true, reads: () => false });
    // Record each match too: one behind a symbolic link has another real path, outside the folder recorded above.
    const matches = fixed === undefined ? [join(root, place)] : expandGlob(root, join(root, place));
    return matches.flatMap((match) => paths.file(match) ?? []).map((file) => ({ root, path: file }));
  });
}

export function traceKustomize(context: Context, paths: InputPaths, trace: Trace): void {
  const { job, source, dir } = context;
  for (const component of source.kustomize?.components ?? [])
    paths.folder(join(dir, component), { deep: false, reads: () => false });
  const remote = (address: string): void => {
    trace.readsElsewhere();
    const { url } = parseRemoteBase(address);
    if (normalizeRepoUrl(url) === normalizeRepoUrl(source.repoURL) || workingTreeOf(job, url) !== undefined)
      paths.giveUp();
  };
  traceKustomization(paths, dir, { remote }, (fields) => setFields(context, fields));
}

export function traceDirectory({ root, dir, source, env }: Context, paths: InputPaths): void {
  const { recurse = false, jsonnet: { tlas = [], extVars = [], libs = [] } = {} } = source.directory ?? {};
  // A file that is skipped only for a mistyped extension causes a warning, so it is an input too.
  const reads = (file: string): boolean =>
    MANIFEST_FILE.test(withCorrectedExtension(file)) &&
    isIncluded(source, withCorrectedExtension(relative(realPath(dir) ?? dir, file)));
  const programs = paths.folder(dir, { deep: recurse, reads }).filter((file) => file.endsWith('.jsonnet'));
  if (programs.length === 0) return;
  const start = [
    ...programs.map((file) => ({ code: readText(root, file) ?? '', name: file, dir: dirname(file) })),
    ...[...tlas, ...extVars]
      .filter(({ code }) => code)
      .map(({ name, value }) => ({ code: substitute(value, env), name, dir: root })),
  ];
  const libraries = [dir, ...libs.flatMap((lib) => paths.file(join(root, lib)) ?? [])];
  followImports(root, start, libraries, (place) => paths.file(place));
}
