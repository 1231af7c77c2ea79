import { existsSync } from 'node:fs';
import { cp, mkdir, rename, rm } from 'node:fs/promises';
import { outputOf } from '../programs/run.ts';

export interface DemoCommit {
  /** The folder whose files the commit adds, apart from the paths in `except`. */
  readonly folder: string;
  readonly except?: readonly string[];
  readonly message: string;
  readonly tag?: string;
}

/**
 * Creates a repository with these commits. An existing one is left alone, so the user's own commits survive a restart.
 */
export async function ensureRepository(
  git: string,
  repository: string,
  commits: readonly DemoCommit[],
): Promise<void> {
  if (existsSync(repository)) return;
  const draft = `${repository}.draft`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft);
  // A minimal environment, so that neither the user's Git settings nor GIT_DIR affect these commits.
  const env = { PATH: process.env['PATH'], GIT_CONFIG_NOSYSTEM: '1' };
  const run = (...args: string[]): Promise<unknown> =>
    outputOf(git, args, { cwd: draft, env, timeoutMs: 60_000 });
  await run('init', '--initial-branch=main');
  await run('config', 'user.name', 'Demo');
  await run('config', 'user.email', 'demo@example.com');
  await run('config', 'commit.gpgSign', 'false');
  for (const { folder, except = [], message, tag } of commits) {
    await cp(folder, draft, { recursive: true, filter: (path) => !except.includes(path) });
    await run('add', '--all');
    await run('commit', '--message', message);
    if (tag !== undefined) await run('tag', tag);
  }
  await rename(draft, repository);
}
