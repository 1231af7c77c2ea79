import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import type { Program } from './catalog.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** A file written last, so that an interrupted install is never used. */
export const COMPLETE_MARK = '.complete';

/** `TIPHYS_CACHE_DIR`, or `tiphys` in the user's cache folder. Everything in it can be fetched again. */
export function cacheDirectory(env: Environment = process.env): string {
  return resolve(
    env['TIPHYS_CACHE_DIR'] || join(env['XDG_CACHE_HOME'] || join(homedir(), '.cache'), 'tiphys'),
  );
}

/** The environment variable that sets a program's path: `TIPHYS_KUBE_APISERVER` for `kube-apiserver`. */
export function settingOf(program: Program): string {
  return `TIPHYS_${program.name.toUpperCase().replaceAll('-', '_')}`;
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Relative entries of PATH are ignored, because the working folder may be an untrusted checkout. */
export function onPath(name: string, env: Environment): string | undefined {
  return (env['PATH'] ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

export function installFolder(program: Program, cacheDir: string): string {
  return join(cacheDir, 'programs', `${program.name}-${program.pinned?.version}`);
}

export function pathIn(folder: string, { name, file = name }: Program): string {
  return join(folder, 'bin', file);
}

export function inCache(program: Program, cacheDir: string): string | undefined {
  const folder = installFolder(program, cacheDir);
  const path = pathIn(folder, program);
  return existsSync(join(folder, COMPLETE_MARK)) && isExecutable(path) ? path : undefined;
}
