import { existsSync, mkdirSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { InputError } from '../../messages/errors.ts';
import type { FindProgram } from '../../programs/names.ts';
import { runProgram } from '../../programs/run.ts';

/** Read-only Git commands on the user's own checkouts. */
export interface LocalGit {
  remotes(root: string): Promise<string[]>;
  /**
   * All refs, local branches first. `target` is the ref that a remote's HEAD points to, and is empty for other
   * refs.
   */
  refs(root: string): Promise<{ ref: string; isCurrent: boolean; target: string }[]>;
  /** Undefined if the checkout has no such revision. */
  commitOf(root: string, revision: string): Promise<string | undefined>;
  /** The merge base of HEAD and `commit`, or `commit` itself if a shallow clone has none. */
  forkPoint(root: string, commit: string): Promise<string>;
  /** Whether the clone may lack branches and tags: it is shallow, or fetches single branches. */
  isPartial(root: string): Promise<boolean>;
  /** The paths in which the working tree differs from a commit, untracked files included. */
  changedSince(root: string, commit: string): Promise<string[]>;
  /** Writes a commit's files, with those of the submodules that are checked out, into a new folder. */
  export(root: string, commit: string, target: string): Promise<void>;
}

const TIME_LIMIT_MS = 300_000;
/** Git sets these when it runs a hook. Left set, they would direct every call to the hook's repository. */
const HOOK_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export function createLocalGit(findProgram: FindProgram): LocalGit {
  async function git(root: string, args: readonly string[], env = {}): Promise<string> {
    const { ok, exitCode, ending, stdout, stderr } = await runProgram(
      await findProgram('git'),
      ['-C', root, ...args],
      {
        env: { ...process.env, ...HOOK_VARIABLES, ...env },
        timeoutMs: TIME_LIMIT_MS,
        largestOutputMib: 256,
      },
    );
    // Status 1 is git's "not found".
    if (ok || (exitCode === 1 && stderr === '')) return stdout.toString().trim();
    throw new InputError(`${root}: git failed: ${stderr.trim() || ending}`);
  }

  async function exportCommit(root: string, commit: string, target: string): Promise<void> {
    mkdirSync(target, { recursive: true });
    // A temporary index leaves the user's untouched and, unlike `git archive`, does not drop export-ignore files.
    const env = { GIT_INDEX_FILE: `${target}.tiphys-index` };
    const plain = ['-c', 'core.sparseCheckout=false', '-c', 'core.splitIndex=false'];
    await git(root, [...plain, 'read-tree', commit], env);
    await git(root, [...plain, 'checkout-index', '--all', `--prefix=${target}/`], env);
    rmSync(env.GIT_INDEX_FILE, { force: true });
    if (!existsSync(join(target, '.gitmodules'))) return;
    for (const entry of (await git(root, ['ls-tree', '-r', '-z', commit])).split('\0')) {
      const [, pinned, path] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
      if (pinned !== undefined && path !== undefined && existsSync(join(root, path, '.git')))
        await exportCommit(join(root, path), pinned, join(target, path));
    }
  }

  return {
    async remotes(root) {
      const lines = await git(root, ['config', '--get-regexp', String.raw`^remote\..*\.url$`]);
      return lines === '' ? [] : lines.split('\n').map((line) => line.slice(line.indexOf(' ') + 1));
    },
    async refs(root) {
      const lines = await git(root, ['for-each-ref', '--format=%(refname):%(symref):%(HEAD)']);
      return lines.split('\n').map((line) => {
        const [ref = '', target = '', mark] = line.split(':');
        return { ref, target, isCurrent: mark === '*' };
      });
    },
    async commitOf(root, revision) {
      if (revision.startsWith('-')) return undefined;
      return (await git(root, ['rev-parse', '--verify', '--quiet', `${revision}^{commit}`])) || undefined;
    },
    async forkPoint(root, commit) {
      return (await git(root, ['merge-base', commit, 'HEAD'])) || commit;
    },
    async isPartial(root) {
      const fetched = await git(root, ['config', '--get-regexp', String.raw`^remote\..*\.fetch$`]);
      const isShallow = (await git(root, ['rev-parse', '--is-shallow-repository'])) === 'true';
      return isShallow || (fetched !== '' && !fetched.includes('*'));
    },
    async changedSince(root, commit) {
      const names = ['-z', '--name-only', '--no-renames', '--no-relative', '--ignore-submodules=none'];
      const lists = await Promise.all([
        git(root, ['diff', ...names, commit, '--'], { GIT_OPTIONAL_LOCKS: '0' }),
        git(root, ['ls-files', '-z', '--others', '--exclude-standard']),
      ]);
      return lists
        .flatMap((list) => list.split('\0'))
        .filter(Boolean)
        .map((path) => path.replace(/\/$/, ''));
    },
    export: exportCommit,
  };
}

/** An absolute path, with symbolic links resolved in the part of it that exists. */
export function resolvedPath(path: string): string {
  const full = resolve(path);
  return existsSync(full)
    ? realpathSync(full)
    : join(resolvedPath(dirname(full)), relative(dirname(full), full));
}

/** The root of the Git checkout that contains a path. */
export function checkoutRoot(path: string): string | undefined {
  for (let folder = resolvedPath(path); ; folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}
