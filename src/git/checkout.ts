import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf } from '../formats/digest.ts';
import { InputError } from '../messages/errors.ts';
import { identityOf, type Repository } from '../workspace/access/credentials.ts';
import type { Built, Job } from '../workspace/job.ts';
import { describeBytes, LIMITS } from '../workspace/limits.ts';
import { refuseEscapingLinks } from '../workspace/files/links.ts';
import { readText } from '../workspace/files/paths.ts';
import { isCommit } from '../formats/revisions.ts';
import { BLOCK_BYTES } from '../cache/sweep.ts';
import { errorOutputOf } from './command.ts';
import { inMirror, type Mirror, openMirror, readFetching } from './mirror.ts';
import { reuseCheckout, type ReusableCheckout } from './reuse-checkout.ts';
import { transportOf } from './url.ts';

export interface Submodule {
  readonly path: string;
  readonly commit: string;
  /** As written in `.gitmodules`, so it may be relative to the parent's URL. */
  readonly url: string;
}

interface TreeEntry {
  readonly mode: string;
  readonly id: string;
  readonly size: number;
  readonly path: string;
}

const [LINK, SUBMODULE] = ['120000', '160000'];
/** The size (about 500 small files) from which updating an old checkout is faster than writing a new one. */
const WORTH_REUSING_BYTES = 500 * BLOCK_BYTES;

/** Returns a cached folder with a commit's files. All callers share it, so it must not be written to. */
export async function checkOutWithoutSubmodules(
  job: Job,
  repository: Repository,
  commit: string,
): Promise<string> {
  transportOf(repository.url);
  requireCommit(commit);
  const key = ['checkout', identityOf(repository), commit];
  const entry = await job.entry(key, (dir, shared) =>
    buildCheckout(shared, repository, { entry: job.entryPath(key), commit }, dir),
  );
  const root = join(entry, 'files');
  if (
    repository.credentials.enableLfs &&
    readText(root, join(root, '.gitattributes'))?.includes('filter=lfs')
  )
    throw new InputError(`repository ${repository.url} uses Git LFS (enableLfs), which is not supported`);
  return root;
}

/** Like `checkOutWithoutSubmodules`, but submodules are checked out too, recursively. */
export async function checkOut(job: Job, repository: Repository, commit: string, depth = 0): Promise<string> {
  const root = await checkOutWithoutSubmodules(job, repository, commit);
  const submodules = JSON.parse(readFileSync(join(root, '..', 'submodules.json'), 'utf8')) as Submodule[];
  if (submodules.length === 0) return root;
  const { withSubmodules } = await import('./submodules.ts');
  return withSubmodules(job, { repository, root, submodules, depth }, checkOut);
}

export function requireCommit(commit: string): void {
  if (!isCommit(commit)) throw new InputError(`"${commit}" is not a full commit ID`);
}

/**
 * Fills `dir` with a commit's files. For a large repository, the previous checkout is updated in place if possible, so
 * the cost depends on the size of the change and not of the repository.
 */
async function buildCheckout(
  job: Job,
  repository: Repository,
  wanted: ReusableCheckout,
  dir: string,
): Promise<Built> {
  const { reusableCheckouts, reusedCheckouts } = job.workspace;
  const { entry, commit } = wanted;
  const mirror = await openMirror(job, repository);
  // This commit's checkout was reused for another commit and is wanted again. Write a separate copy, so that the two
  // commits do not keep taking one checkout from each other.
  if (reusedCheckouts.has(entry)) return { bytes: await writeCommit(job, mirror, commit, dir) };
  const id = digestOf(identityOf(repository));
  const previous = reusableCheckouts.get(id);
  const reused = previous && (await reuseCheckout(job, mirror, previous, { commit, dir }));
  if (previous && reused) reusedCheckouts.set(previous.entry, true);
  const built = reused ?? { bytes: await writeCommit(job, mirror, commit, dir) };
  if (built.bytes >= WORTH_REUSING_BYTES) reusableCheckouts.set(id, wanted);
  return built;
}

async function writeCommit(job: Job, mirror: Mirror, commit: string, dir: string): Promise<number> {
  const { repository } = mirror;
  const entries = await readFetching(job, mirror, commit, () => listTree(job, mirror, commit));
  const bytes = entries.reduce((sum, { size }) => sum + Math.max(size, BLOCK_BYTES), 0);
  if (entries.length > LIMITS.unpackedFiles || bytes > LIMITS.unpackedBytes) {
    const limit = `${LIMITS.unpackedFiles} files or ${describeBytes(LIMITS.unpackedBytes)}`;
    throw new InputError(`repository ${repository.url}: commit ${commit} contains more than ${limit}`);
  }
  const root = join(dir, 'files');
  mkdirSync(root);
  const outcome = await inMirror(job, mirror, ['read-tree', '--reset', '-u', commit], {
    env: { GIT_WORK_TREE: root, GIT_INDEX_FILE: join(dir, 'index') },
    timeoutMs: LIMITS.transferMs,
  });
  if (!outcome.ok) throw new Error(`repository ${repository.url}: ${errorOutputOf(outcome)}`);
  const withMode = (wanted: string): TreeEntry[] => entries.filter(({ mode }) => mode === wanted);
  refuseEscapingLinks(
    root,
    withMode(LINK).map(({ path }) => path),
  );
  const submodules = await describeSubmodules(job, mirror, { commit, root }, withMode(SUBMODULE));
  writeFileSync(join(dir, 'submodules.json'), JSON.stringify(submodules));
  return bytes;
}

/** Lists a commit's files. Undefined if any object is missing from the mirror, as after a fetch that was killed. */
async function listTree(job: Job, mirror: Mirror, commit: string): Promise<TreeEntry[] | undefined> {
  const { ok, stdout } = await inMirror(job, mirror, ['ls-tree', '-r', '-l', '-z', `${commit}^{commit}`]);
  const entries = Array.from(
    stdout.toString().matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/gy),
    ([, mode = '', id = '', size, path = '']) => ({ mode, id, size: size === '-' ? 0 : Number(size), path }),
  );
  return ok && entries.every(({ size }) => size >= 0) ? entries : undefined;
}

async function describeSubmodules(
  job: Job,
  mirror: Mirror,
  { commit, root }: { readonly commit: string; readonly root: string },
  entries: readonly TreeEntry[],
): Promise<Submodule[]> {
  if (entries.length === 0) return [];
  const args = ['config', '--no-includes', '--blob', `${commit}:.gitmodules`, '--list', '-z'];
  const lines = (await inMirror(job, mirror, args)).stdout.toString().split('\0');
  const settings = new Map(lines.map((line) => line.split('\n', 2) as [string, string]));
  return entries.flatMap(({ path, id }) => {
    const [key = ''] = [...settings].find(([name, value]) => name.endsWith('.path') && value === path) ?? [];
    const setting = (name: string): string | undefined => settings.get(key.replace(/path$/, name));
    if (key === '') {
      // A submodule entry that is not in `.gitmodules` was committed by accident. Remove its empty folder, or an app
      // with this path would render no resources and prune them all.
      rmSync(join(root, path), { recursive: true, force: true });
      return [];
    }
    const url = setting('url');
    if (url === undefined) throw new InputError(`.gitmodules has no URL for the submodule ${path}`);
    return setting('update') === 'none' ? [] : [{ path, commit: id, url }];
  });
}
