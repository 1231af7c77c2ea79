import { join, relative } from 'node:path';
import type { Application } from '../../model/application.ts';
import type { Source } from '../../model/source.ts';
import { sourcesOf } from '../../model/target.ts';
import { InputPaths } from '../../render/inputs/paths.ts';
import { statsOf } from '../../workspace/files/paths.ts';
import type { SourceInputs } from '../../render/types.ts';
import type { Input } from '../files.ts';
import { resolvedPath } from './git.ts';
import { requestFor } from '../request.ts';
import type { WorkingTree } from './trees.ts';
import type { Workspace } from '../workspace.ts';

/** The files that an app reads from one source in a working tree. */
export interface Reads {
  readonly source: Source;
  readonly tree: WorkingTree;
  readonly inputs: SourceInputs;
}

/** Works out which local files an app reads, without fetching anything or running a tool. */
export async function readsOf(workspace: Workspace, app: Application): Promise<Reads[]> {
  const sources = sourcesOf(app.spec);
  const trees = await Promise.all(sources.map(workspace.workingTreeOf));
  if (trees.every((tree) => tree === undefined)) return [];
  const revisions = trees.map((tree) => (tree === undefined ? '' : 'HEAD'));
  const traced = await workspace.renderer
    .inputsOf(requestFor(workspace, app, revisions))
    .catch(() => undefined);
  return sources.flatMap((source, index) => {
    const tree = trees[index];
    return tree === undefined ? [] : [{ source, tree, inputs: traced?.sources[index] ?? 'unknown' }];
  });
}

/** A file of a working tree, shown relative to the current folder. */
export function fileIn({ dir, shownAs }: WorkingTree, path: string): Input {
  return { path: join(dir, path), shown: relative(resolvedPath('.'), join(shownAs, path)) };
}

/** The existing files that the sources read. If a source's inputs are unknown, all files in its folder. */
export function filesOf(reads: readonly Reads[]): Input[] {
  return reads.flatMap(({ source, tree, inputs }) => {
    const paths = new InputPaths(tree.dir);
    const files = (inputs === 'unknown' ? [`${source.path ?? '.'}/`] : inputs).flatMap((entry) => {
      const path = join(tree.dir, entry.replace(/\*$/, ''));
      if (/[/*]$/.test(entry)) return paths.folder(path.replace(/\/$/, ''), { deep: entry.endsWith('/') });
      return statsOf(paths.file(path) && resolvedPath(path))?.isFile() ? [path] : [];
    });
    return [...new Set(files)].map((file) => fileIn(tree, relative(tree.dir, file)));
  });
}
