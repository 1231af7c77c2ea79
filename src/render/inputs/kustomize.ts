import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isRecord } from '../../formats/fields.ts';
import { readDocuments } from '../../yaml/read.ts';
import { nameIn, readText, realPath, statsOf } from '../../workspace/files/paths.ts';
import { KUSTOMIZATION_NAMES } from '../tools/context.ts';
import { type Fields, isInline, isRemote, itemsOf, referencesIn, textLike } from '../tools/kustomization.ts';
import { chartsIn } from '../tools/kustomize-charts.ts';
import type { InputPaths } from './paths.ts';

export interface KustomizeVisitor {
  /** Called for a remote base, a file at a URL, or a chart repository. */
  remote(address: string): void;
  /** Called for each kustomization, and for each local file that one refers to. */
  file?(path: string, role: 'kustomization' | 'resource' | 'other'): void;
}

/** Records the files that Kustomize would read for the kustomization in `top`, as `Stage` does. Fetches nothing. */
export function traceKustomization(
  paths: InputPaths,
  top: string,
  visitor: KustomizeVisitor,
  edit?: (fields: Fields) => void,
): void {
  const { root } = paths;
  const done = new Set<string>();
  const isNew = (key: string): boolean => done.size < done.add(key).size;

  function addFolder(dir: string, holdsPlugins: boolean): void {
    if (!isNew(`${holdsPlugins}:${dir}`)) return;
    for (const name of KUSTOMIZATION_NAMES) {
      const file = paths.file(join(dir, name));
      const text = file && readText(root, file);
      if (file === undefined || text === undefined) continue;
      visitor.file?.(file, 'kustomization');
      const value = readDocuments(text, nameIn(root, file))[0]?.value;
      const fields = isRecord(value) ? value : {};
      if (dir === top) edit?.(fields);
      follow(fields, dir, holdsPlugins);
    }
  }

  function follow(fields: Fields, dir: string, holdsPlugins: boolean): void {
    for (const { path, role } of referencesIn(fields)) {
      const arePlugins = role === 'plugins' || (role === 'resource' && holdsPlugins);
      if (role !== 'resource' && isInline(path) && !existsSync(join(dir, path))) {
        if (arePlugins) followPlugins(path, dir);
      } else if (isRemote(path) && (path.includes('://') || !existsSync(join(dir, path)))) {
        visitor.remote(path);
        // A remote generator or transformer config may refer to any local file, so the inputs are unknown.
        if (arePlugins) paths.giveUp();
      } else addLocal(join(dir, path), dir, role === 'resource', arePlugins);
    }
    for (const { path, repoURL } of chartsIn(fields, dir)) {
      paths.folder(path, { deep: true });
      if (repoURL !== '' && !existsSync(path)) visitor.remote(repoURL);
    }
  }

  function addLocal(path: string, dir: string, isResource: boolean, arePlugins: boolean): void {
    const place = paths.file(path);
    if (place === undefined) return;
    const stats = statsOf(realPath(place));
    if (!stats?.isFile()) return addFolder(place, arePlugins);
    visitor.file?.(place, isResource && !arePlugins ? 'resource' : 'other');
    if (arePlugins) followPlugins(readText(root, place) ?? '', dir);
  }

  function followPlugins(text: string, dir: string): void {
    if (!isNew(`${dir}:${text}`)) return;
    for (const value of readDocuments(text, '').flatMap((document) => itemsOf(document.value))) {
      if (textLike(value, 'apiVersion').endsWith('builtin')) follow(value, dir, false);
      else paths.giveUp();
    }
  }

  addFolder(top, false);
}
