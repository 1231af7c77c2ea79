import { matchGlob } from '../../formats/glob.ts';
import { Annotation } from '../../model/names.ts';
import type { ObjectMeta } from '../../model/object.ts';
import type { Source } from '../../model/source.ts';

function fromRoot(path: string): string {
  const parts: string[] = [];
  for (const part of path.split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return parts.join('/');
}

/** The paths in the `manifest-generate-paths` annotation, relative to the repository's root. Empty without it. */
export function generatePaths(app: { readonly metadata: ObjectMeta }, source: Source): string[] {
  return (app.metadata.annotations?.[Annotation.manifestGeneratePaths] ?? '')
    .split(';')
    .map((path) => path.trim())
    .filter((path) => path !== '')
    .map((path) => fromRoot(path.startsWith('/') ? path : `${source.path ?? ''}/${path}`));
}

/** Whether any changed file is covered by `paths`. Always true if `paths` is empty. */
export function touchesPaths(paths: readonly string[], changedFiles: readonly string[]): boolean {
  const covers = (path: string, file: string): boolean =>
    path === '' || file === path || file.startsWith(`${path}/`) || matchGlob(path, file, '/');
  return paths.length === 0 || changedFiles.some((file) => paths.some((path) => covers(path, file)));
}
