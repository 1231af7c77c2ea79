import { renameSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Built, Job } from '../workspace/job.ts';
import { LIMITS } from '../workspace/limits.ts';
import { refuseEscapingLinks } from '../workspace/files/links.ts';
import { isIntact, linksIn, updateSnapshot } from '../cache/snapshot.ts';
import { BLOCK_BYTES } from '../cache/sweep.ts';
import { inMirror, type Mirror, readFetching } from './mirror.ts';

/** A checkout in the cache that may be made into the next one of its repository. */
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

/** They bear on more than their own path. */
const SPECIAL_NAMES = new Set(['.gitattributes', '.gitmodules']);
const PLAIN_MODES = new Set(['000000', '100644', '100755']);

const isAbsent = (id: string): boolean => /^0+$/.test(id);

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

/** By how many bytes the changes make a checkout grow. NaN if the mirror lacks one of the files. */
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
 * Makes `dir` the checkout of a commit by writing only the files that differ from the spare's, which leaves the cache.
 * Undefined if it must be written whole after all.
 */
export async function moveCheckout(
  job: Job,
  mirror: Mirror,
  spare: ReusableCheckout,
  { commit, dir }: { readonly commit: string; readonly dir: string },
): Promise<Built | undefined> {
  const tree = ['cat-file', '-e', `${commit}^{tree}`];
  await readFetching(job, mirror, commit, async () => (await inMirror(job, mirror, tree)).ok || undefined);
  const changes = await changesBetween(job, mirror, spare.commit, commit);
  const growth = changes ? await growthOf(job, mirror, changes) : NaN;
  if (changes === undefined || Number.isNaN(growth)) return undefined;
  const draft = job.scratch();
  const taken = job.workspace.leaseRegistry.take(spare.entry, draft);
  const paths = [...new Set(changes.flatMap(({ path }) => withFolders(join('files', path))))];
  if (taken === undefined || !isIntact(draft, taken.snapshot, paths)) return undefined;
  const bytes = taken.bytes + growth;
  if (bytes > LIMITS.unpackedBytes || taken.snapshot.size + changes.length > LIMITS.unpackedFiles)
    return undefined;

  const root = join(draft, 'files');
  const { ok } = await inMirror(job, mirror, ['read-tree', '-m', '-u', spare.commit, commit], {
    env: { GIT_WORK_TREE: root, GIT_INDEX_FILE: join(draft, 'index') },
    timeoutMs: LIMITS.transferMs,
  });
  if (!ok) return undefined;
  // A link that led nowhere may now lead somewhere.
  refuseEscapingLinks(
    root,
    linksIn(taken.snapshot).map((path) => relative('files', path)),
  );
  renameSync(draft, dir);
  return { bytes, snapshot: updateSnapshot(dir, taken.snapshot, paths) };
}
