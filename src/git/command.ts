import type { Environment } from '../programs/locations.ts';
import type { Job } from '../workspace/job.ts';
import { type ProgramResult, run, type RunOptions } from '../workspace/processes/run.ts';

export type GitConfig = readonly (readonly [key: string, value: string])[];

export interface GitOptions extends RunOptions {
  readonly config?: GitConfig;
}

const BASE_CONFIG: GitConfig = [
  ['core.hooksPath', '/dev/null'],
  ['core.fsmonitor', 'false'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
];

/** Passes Git's configuration through the environment: it may hold credentials, and other users can read arguments. */
export function gitEnvironment(config: GitConfig): Environment {
  const settings = [...BASE_CONFIG, ...config];
  return {
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
  };
}

export async function git(job: Job, args: readonly string[], options: GitOptions): Promise<ProgramResult> {
  const env = { GIT_ALLOW_PROTOCOL: 'none', ...gitEnvironment(options.config ?? []), ...options.env };
  const program = await job.options.findProgram('git');
  return run(program, args, { cwd: '/', ...options, env, signal: job.caller.signal });
}

/** Git's error output on one line, without its hints and boilerplate. */
export function errorOutputOf({ stderr, ending }: ProgramResult): string {
  const lines = stderr
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^(?:fatal|error): /, '').trim())
    .filter(
      (line) => !/^(?:$|@|hint:|Please make sure|and the repository exists|Could not read from)/.test(line),
    );
  return lines.join('; ') || `git ended with ${ending}`;
}
