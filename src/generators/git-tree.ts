import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { compareText } from '../formats/compare-text.ts';
import { InputError } from '../messages/errors.ts';
import { decodeText } from '../yaml/read.ts';

const MOST_PATHS = 500_000;
const LARGEST_FILE_MIB = 10;
const ALL_FILES_MIB = 32;
const MIB = 2 ** 20;

export interface Tree {
  readonly files: readonly string[];
  readonly directories: readonly string[];
}

export type FileText = { readonly path: string } & ({ readonly text: string } | { readonly problem: string });

/** Lists a checkout's files and directories. Symbolic links count as files, and are not followed. */
export async function readTree(root: string): Promise<Tree> {
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      if (entry.name !== '.git') (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
    }
    if (files.length + folders.length > MOST_PATHS)
      throw new InputError(`the repository has more than ${MOST_PATHS} paths`);
  }
  const directories = folders.slice(1);
  return { files: files.toSorted(compareText), directories: directories.toSorted(compareText) };
}

async function readInside(root: string, path: string): Promise<FileText> {
  const target = await realpath(join(root, path)).catch(() => undefined);
  if (
    target === undefined ||
    !target.startsWith(root + sep) ||
    target.slice(root.length).split(sep).includes('.git')
  ) {
    return { path, problem: 'the link does not lead to a file inside the repository' };
  }
  const info = await stat(target);
  if (!info.isFile()) return { path, problem: 'it is not a file' };
  if (info.size > LARGEST_FILE_MIB * MIB)
    return { path, problem: `it is larger than ${LARGEST_FILE_MIB} MiB` };
  return { path, text: decodeText(await readFile(target)) };
}

export async function readTexts(dir: string, paths: readonly string[]): Promise<FileText[]> {
  const root = await realpath(dir);
  const texts: FileText[] = [];
  let size = 0;
  for (const path of paths) {
    const file = await readInside(root, path);
    size += 'text' in file ? file.text.length : 0;
    if (size > ALL_FILES_MIB * MIB)
      throw new InputError(`the files hold more than ${ALL_FILES_MIB} MiB together`);
    texts.push(file);
  }
  return texts;
}
