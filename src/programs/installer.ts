import { mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { lock } from 'proper-lockfile';
import { messageOf } from '../messages/errors.ts';
import type { Program } from './catalog.ts';
import { startChild } from './child.ts';
import { downloadProgram } from './download.ts';
import {
  COMPLETE_MARK,
  type Environment,
  inCache,
  installFolder,
  isExecutable,
  onPath,
  pathIn,
} from './locations.ts';

type PinnedProgram = Program & Required<Pick<Program, 'pinned'>>;

interface InstallOptions {
  readonly cacheDir: string;
  readonly env: Environment;
  readonly onProgress?: (message: string) => void;
}

/** One method of installing `bin/<name>` into a folder. */
interface Method {
  readonly label: string;
  readonly fill: (folder: string) => Promise<void>;
}

const CONDA_TOOLS = ['micromamba', 'mamba', 'conda', 'pixi'] as const;
const INSTALL_TIMEOUT_MS = 20 * 60_000;

async function runTool(path: string, args: readonly string[], env: Environment): Promise<void> {
  const child = startChild(path, path, args, { env });
  const timer = setTimeout(() => child.signal('SIGKILL'), INSTALL_TIMEOUT_MS);
  const ending = await child.exited;
  clearTimeout(timer);
  if (ending !== 0) throw new Error(child.tail().trim() || `it ended with ${ending}`);
}

function condaMethods(program: PinnedProgram, env: Environment): Method[] {
  const spec = `${program.pinned.condaPackage}==${program.pinned.version}`;
  return CONDA_TOOLS.flatMap((tool) => {
    const path = onPath(tool, env);
    if (path === undefined) return [];
    const run = (...args: string[]): Promise<void> => runTool(path, args, env);
    const fill = async (folder: string): Promise<void> => {
      if (tool === 'pixi') {
        await run('init', '--channel', 'conda-forge', folder);
        await run('add', '--manifest-path', join(folder, 'pixi.toml'), spec);
        await symlink(join('.pixi', 'envs', 'default', 'bin'), join(folder, 'bin'));
      } else {
        await run('create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', spec);
      }
    };
    return [{ label: `conda-forge through ${tool}`, fill }];
  });
}

function downloadMethods(program: PinnedProgram, env: Environment): Method[] {
  const platform = { os: process.platform, arch: process.arch === 'x64' ? 'amd64' : process.arch };
  const download = program.pinned.download?.(platform);
  if (download === undefined) return [];
  const fill = (folder: string): Promise<void> =>
    downloadProgram(download, pathIn(folder, program), env, INSTALL_TIMEOUT_MS);
  return [{ label: new URL(download.url).host, fill }];
}

async function tryEachMethod(
  program: PinnedProgram,
  folder: string,
  options: InstallOptions,
): Promise<string> {
  const path = pathIn(folder, program);
  const failures: string[] = [];
  for (const method of [...condaMethods(program, options.env), ...downloadMethods(program, options.env)]) {
    options.onProgress?.(`Installing ${program.name} ${program.pinned.version} from ${method.label}`);
    await rm(folder, { recursive: true, force: true });
    try {
      await method.fill(folder);
      if (!isExecutable(path)) throw new Error(`the package does not contain ${program.name}`);
      await writeFile(join(folder, COMPLETE_MARK), '');
      return path;
    } catch (error) {
      failures.push(`${method.label}: ${messageOf(error).trim().split('\n').at(-1)?.trim()}`);
    }
  }
  await rm(folder, { recursive: true, force: true });
  throw new Error(failures.join('; ') || `it needs one of ${CONDA_TOOLS.join(', ')} on this platform`);
}

/** Installs the pinned version into the cache folder. A lock makes other processes wait for the same program. */
export async function installProgram(program: PinnedProgram, options: InstallOptions): Promise<string> {
  const folder = installFolder(program, options.cacheDir);
  await mkdir(dirname(folder), { recursive: true });
  const release = await lock(folder, {
    realpath: false,
    stale: 30_000,
    retries: { retries: INSTALL_TIMEOUT_MS / 500, factor: 1, minTimeout: 500 },
    // The default handler throws from a timer, which would crash a worker that was only stalled.
    onCompromised: (error) => options.onProgress?.(`Lost the lock on ${folder}: ${error.message}`),
  });
  try {
    return inCache(program, options.cacheDir) ?? (await tryEachMethod(program, folder, options));
  } finally {
    await release().catch(() => undefined);
  }
}
