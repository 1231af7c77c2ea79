import { constants, existsSync, readlinkSync } from 'node:fs';
import { chmod, copyFile, mkdir, symlink } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { climbsOut, isInside, listFolder, realPath } from './paths.ts';
import { filesUnder } from './walk.ts';

/** Copies a file, unless `to` already exists. */
export async function copyInto(from: string, to: string): Promise<void> {
  if (existsSync(to)) return;
  await mkdir(dirname(to), { recursive: true });
  await copyFile(from, to, constants.COPYFILE_FICLONE);
}

/** Copies a folder. Each symbolic link is replaced by the files that it leads to. */
export async function copyFolder(root: string, from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true });
  for (const file of filesUnder(root, from)) await copyInto(join(from, file), join(to, file));
}

/**
 * The target for the copy of a link, or undefined if it leads outside `root`. A dangling link is kept, because its
 * target may be in a submodule that is copied later.
 */
function targetOfCopy(root: string, link: string): string | undefined {
  const real = realPath(join(root, link));
  if (real !== undefined)
    return isInside(root, real) ? relative(dirname(join(root, link)), real) || '.' : undefined;
  const written = readlinkSync(join(root, link));
  return climbsOut(dirname(link), written) ? undefined : written;
}

/** Copies a tree with its symbolic links, except those that lead outside it. Returns the paths of the copied links. */
export async function copyTree(root: string, to: string, { executable = true } = {}): Promise<string[]> {
  const links: string[] = [];
  const copy = async (folder: string): Promise<void> => {
    await mkdir(join(to, folder), { recursive: true });
    for (const entry of listFolder(join(root, folder))) {
      const path = join(folder, entry.name);
      const target = entry.isSymbolicLink() ? targetOfCopy(root, path) : undefined;
      if (entry.isDirectory()) await copy(path);
      else if (entry.isFile()) {
        await copyFile(join(root, path), join(to, path), constants.COPYFILE_FICLONE);
        if (!executable) await chmod(join(to, path), 0o644);
      } else if (target !== undefined) {
        await symlink(target, join(to, path));
        links.push(path);
      }
    }
  };
  await copy('');
  return links;
}
