import { constants, cpSync, mkdtempSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { realPath, statsOf } from '../../workspace/files/paths.ts';
import { textOf } from '../find/may-define-apps.ts';

/** The submodules listed in a tree's `.gitmodules`. */
export function submodulesOf(dir: string): { path: string; isCheckedOut: boolean }[] {
  return Array.from(textOf(join(dir, '.gitmodules')).matchAll(/^\s*path\s*=\s*(.*\S)/gm), ([, path = '']) => {
    const folder = join(dir, path);
    return {
      path,
      isCheckedOut: !!statsOf(realPath(folder))?.isDirectory() && readdirSync(folder).length > 0,
    };
  });
}

/**
 * The tree as a worker that skips submodules sees it, with their folders empty. Makes a copy if any is checked
 * out.
 */
export function withEmptySubmodules(dir: string, scratch: () => string): string {
  const filled = submodulesOf(dir).flatMap(({ path, isCheckedOut }) => (isCheckedOut ? join(dir, path) : []));
  if (filled.length === 0) return dir;
  const copy = mkdtempSync(join(scratch(), 'alone-'));
  cpSync(dir, copy, {
    recursive: true,
    verbatimSymlinks: true,
    mode: constants.COPYFILE_FICLONE,
    filter: (path) => basename(path) !== '.git' && !filled.includes(dirname(path)),
  });
  return copy;
}
