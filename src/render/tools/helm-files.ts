import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { InputError, messageOf } from '../../messages/errors.ts';
import { LIMITS } from '../../workspace/limits.ts';
import { filesUnder } from '../../workspace/files/walk.ts';

export interface ChartFile {
  /** The path from the chart's folder, which may lead into an archive: `charts/db-1.0.0.tgz/db/values.yaml`. */
  readonly name: string;
  readonly content: Buffer;
}

type Wanted = (name: string) => boolean;

/** Helm's own limit on the unpacked size of one chart. */
const UNPACKED_BYTES = 100 * 2 ** 20;

/** Normalizes a path as Helm does, which also treats a backslash as a slash. */
function cleanName(name: string): string {
  return join(name.replaceAll('\\', '/')).replace(/\/$/, '');
}

function isPacked(name: string): boolean {
  return /(?:^|\/)charts\/[^/]*\.tgz$/.test(name);
}

async function entriesOf(tar: Buffer, wanted: Wanted): Promise<ChartFile[]> {
  const { Parser } = await import('tar');
  const entries: Promise<ChartFile>[] = [];
  await new Promise((resolve, reject) => {
    const parser = new Parser({
      strict: true,
      filter: (path): boolean => wanted(cleanName(path)),
      onReadEntry: (entry): void =>
        void entries.push(entry.concat().then((content) => ({ name: cleanName(entry.path), content }))),
    });
    // `tar` skips an entry of an unknown type, but Helm would read it as a file, so it must not go unchecked.
    parser.on('ignoredEntry', ({ meta, type }: { meta: boolean; type: string }) => {
      if (meta || !['File', 'OldFile', 'Directory'].includes(type))
        reject(new Error('it has an entry that is not a regular file'));
    });
    parser.on('error', reject).on('end', resolve).end(tar);
  });
  return Promise.all(entries);
}

async function unpack(
  file: ChartFile,
  wanted: Wanted,
  budget: { left: number },
  depth: number,
): Promise<ChartFile[]> {
  if (!isPacked(file.name)) return [file];
  let entries: ChartFile[];
  try {
    if (depth >= LIMITS.nesting) throw new Error(`packed charts nest more than ${LIMITS.nesting} deep`);
    const tar = await promisify(gunzip)(file.content, { maxOutputLength: Math.max(budget.left, 1) });
    budget.left -= tar.length;
    entries = await entriesOf(tar, wanted);
  } catch (error) {
    throw new InputError(`${file.name} cannot be unpacked: ${messageOf(error)}`);
  }
  const files: ChartFile[] = [];
  for (const { name, content } of entries)
    files.push(...(await unpack({ name: `${file.name}/${name}`, content }, wanted, budget, depth + 1)));
  return files;
}

/** Reads the files under a folder whose names match, including those inside packaged dependencies. */
export async function chartFiles(root: string, dir: string, matches: Wanted): Promise<ChartFile[]> {
  // Helm ignores a dependency whose name starts with `_` or `.`.
  const wanted: Wanted = (name) => (isPacked(name) ? !/\/[_.][^/]*$/.test(name) : matches(name));
  const files: ChartFile[] = [];
  for (const name of filesUnder(root, dir).filter(wanted)) {
    const file = { name, content: await readFile(join(dir, name)) };
    files.push(...(await unpack(file, wanted, { left: UNPACKED_BYTES }, 0)));
  }
  return files;
}
