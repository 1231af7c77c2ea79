import { resolve } from 'node:path';
import { InputError, messageOf } from '../messages/errors.ts';
import type { FindProgram, ProgramName } from './names.ts';
import { CATALOG, type Program } from './catalog.ts';
import { cacheDirectory, type Environment, inCache, isExecutable, onPath, settingOf } from './locations.ts';
import { outputOf } from './run.ts';

const VERSION_TIMEOUT_MS = 30_000;

export interface FinderOptions {
  /** Whether to install a missing program into the cache folder. The default is true. */
  readonly install?: boolean;
  readonly cacheDir?: string;
  readonly env?: Environment;
  /** Called when an install begins, since it can take a minute. */
  readonly onProgress?: (message: string) => void;
}

function missing(program: Program, cause?: string): string {
  const state = cause === undefined ? 'is not installed' : `could not be installed (${cause})`;
  const { name, pinned, advice } = program;
  if (pinned?.versionArgs === undefined)
    return `${name} ${state}: ${advice}, then put it on PATH or set ${settingOf(program)}`;
  return `${name} ${minorOf(pinned.version)} ${state}: ${advice}, then put it on PATH. To use another version, set ${settingOf(program)}`;
}

function minorOf(version: string): string | undefined {
  return /\d+\.\d+/.exec(version)?.[0];
}

async function installed(program: Program, env: Environment, cacheDir: string): Promise<string | undefined> {
  const { name, file = name } = program;
  const [found, cached] = [onPath(name, env) ?? onPath(file, env), inCache(program, cacheDir)];
  const { version = '', versionArgs } = program.pinned ?? {};
  if (versionArgs === undefined) return found ?? cached;
  if (found === undefined || cached !== undefined) return cached;
  const said = await outputOf(found, versionArgs, { env, timeoutMs: VERSION_TIMEOUT_MS }).catch(() => '');
  return minorOf(said) === minorOf(version) ? found : undefined;
}

/** Finds a program by its environment variable, on PATH or in the cache folder, and otherwise installs it. */
export async function locateProgram(program: Program, options: FinderOptions = {}): Promise<string> {
  const { env = process.env, cacheDir = cacheDirectory(env) } = options;
  const chosen = env[settingOf(program)];
  if (chosen) {
    const path = chosen.includes('/') ? resolve(chosen) : onPath(chosen, env);
    if (path !== undefined && isExecutable(path)) return path;
    throw new InputError(`${settingOf(program)} is "${chosen}", which is not an executable file`);
  }
  const found = await installed(program, env, cacheDir);
  if (found !== undefined) return found;
  const { pinned } = program;
  if (pinned === undefined || options.install === false) throw new InputError(missing(program));
  try {
    const { installProgram } = await import('./installer.ts');
    return await installProgram({ ...program, pinned }, { cacheDir, env, onProgress: options.onProgress });
  } catch (error) {
    throw new Error(missing(program, messageOf(error)), { cause: error });
  }
}

/** Caches each program's path. A failed search is not cached, so it is tried again on the next call. */
export function createProgramFinder(options: FinderOptions = {}): FindProgram {
  const searches = new Map<ProgramName, Promise<string>>();
  return (name) => {
    const search =
      searches.get(name) ??
      locateProgram(CATALOG[name], options).catch((error: unknown) => {
        searches.delete(name);
        throw error;
      });
    searches.set(name, search);
    return search;
  };
}
