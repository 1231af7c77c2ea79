import { type ProgramResult, type RunOptions as ProgramOptions, runProgram } from '../../programs/run.ts';
import { LIMITS } from '../limits.ts';

export type { ProgramResult };
export type RunOptions = Partial<Omit<ProgramOptions, 'largestOutputMib' | 'ownGroup'>>;

/** Runs a program on untrusted repository content: with no terminal, and with only PATH from our environment. */
export function run(program: string, args: readonly string[], options: RunOptions): Promise<ProgramResult> {
  return runProgram(program, args, {
    ...options,
    env: { PATH: process.env['PATH'], HOME: '/nonexistent', LC_ALL: 'C', ...options.env },
    timeoutMs: options.timeoutMs ?? LIMITS.toolMs,
    largestOutputMib: LIMITS.manifestBytes / 2 ** 20,
    ownGroup: true,
  });
}
