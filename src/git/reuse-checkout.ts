import { renameSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Built, Job } from '../workspace/job.ts';
import { LIMITS } from '../workspace/limits.ts';
import { refuseEscapingLinks } from '../workspace/files/links.ts';
import { isIntact, linksIn, updateSnapshot } from '../cache/snapshot.ts';
import { BLOCK_BYTES } from '../cache/sweep.ts';
import { inMirror, type Mirror, readFetching } from './mirror.ts';

/** A cached checkout that may be updated in place to another commit of its repository. */
export interface ReusableCheckout {
  readonly entry: string;
  readonly commit: string;
}

interface Change {
  readonly path: string;
  readonly modes: readonly string[];
  /** Object IDs, before and after. All zeros where the file is absent. */
  readonly ids: readonly string[];
}

/** A change to these files affects other paths too, so it needs a fresh checkout. */
const SPECIAL_NAMES = new Set(['.gitattributes', '.gitmodules']);
const PLAIN_MODES = new Set(['000000', '100644', '100755']);

const isAbsent = (id: string): boolean => /^0+$/.test(id);

/** Undefined if the diff fails, or touches a link, a submodule or one of the special files. */
async function changesBetween(
  job: Job,
  mirror: Mirror,
  from: string,
  to: string,
): Promise<Change[] | undefined> {
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to];
  const { ok, stdout } = await inMirror(job, mirror, args);
  const changes = Array.from(
    stdout.toString().matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]*)\0/gy),
    (match) => ({ modes: match.slice(1, 3), ids: match.slice(3, 5), path: match[5] ?? '' }),
  );
  const isPlain = ({ modes, path }: Change): boolean =>
    modes.every((mode) => PLAIN_MODES.has(mode)) && !SPECIAL_NAMES.has(basename(path));
  return ok && changes.every(isPlain) ? changes : undefined;
}

/** How many bytes the changes add to a checkout. NaN if the mirror lacks one of the files. */
async function growthOf(job: Job, mirror: Mirror, changes: readonly Change[]): Promise<number> {
  const blobs = changes.flatMap(({ ids }) =>
    ids.flatMap((id, side) => (isAbsent(id) ? [] : [{ id, sign: side === 0 ? -1 : 1 }])),
  );
  const { stdout } = await inMirror(job, mirror, ['cat-file', '--batch-check=%(objectsize)'], {
    input: blobs.map(({ id }) => `${id}\n`).join(''),
  });
  const sizes = stdout.toString().split('\n');
  return blobs.reduce(
    (sum, { sign }, index) => sum + sign * Math.max(Number(sizes[index] || NaN), BLOCK_BYTES),
    0,
  );
}

function withFolders(path: string): string[] {
  return path === '.' ? [] : [path, ...withFolders(dirname(path))];
}

/**
 * Takes the `previous` checkout out of the cache, writes only the files that differ in `commit`, and moves it to `dir`.
 * Returns undefined if that is not possible or safe; the caller then writes a fresh checkout.
 */
export async function reuseCheckout(
  job: Job,
  mirror: Mirror,
  previous: ReusableCheckout,
  { commit, dir }: { readonly commit: string; readonly dir: string },
): Promise<Built | undefined> {
  const tree = ['cat-file', '-e', `${commit}^{tree}`];
  await readFetching(job, mirror, commit, async () => (await inMirror(job, mirror, tree)).ok || undefined);
  const changes = await changesBetween(job, mirror, previous.commit, commit);
  const growth = changes ? await growthOf(job, mirror, changes) : NaN;
  if (changes === undefined || Number.isNaN(growth)) return undefined;
  const draft = job.scratch();
  const taken = job.workspace.leaseRegistry.take(previous.entry, draft);
  const paths = [...new Set(changes.flatMap(({ path }) => withFolders(join('files', path))))];
  if (taken === undefined || !isIntact(draft, taken.snapshot, paths)) return undefined;
  const bytes = taken.bytes + growth;
  if (bytes > LIMITS.unpackedBytes || taken.snapshot.size + changes.length > LIMITS.unpackedFiles)
    return undefined;

  const root = join(draft, 'files');
  const { ok } = await inMirror(job, mirror, ['read-tree', '-m', '-u', previous.commit, commit], {
    env: { GIT_WORK_TREE: root, GIT_INDEX_FILE: join(draft, 'index') },
    timeoutMs: LIMITS.transferMs,
  });
  if (!ok) return undefined;
  // A symbolic link that was dangling may have a target now, so check them all again.
  refuseEscapingLinks(
    root,
    linksIn(taken.snapshot).map((path) => relative('files', path)),
  );
  renameSync(draft, dir);
  return { bytes, snapshot: updateSnapshot(dir, taken.snapshot, paths) };
}
