import { basename } from 'node:path';
import { execa } from 'execa';
import { InputError } from '../messages/errors.ts';
import { guardGroup } from './guard.ts';
import type { Environment } from './locations.ts';

export interface RunOptions {
  readonly cwd?: string;
  /** The program's whole environment. If absent, it inherits ours. */
  readonly env?: Environment;
  readonly input?: string | Buffer;
  readonly signal?: AbortSignal;
  readonly timeoutMs: number;
  /** The default is 100. */
  readonly largestOutputMib?: number;
  /** Runs it in its own process group, so it has no terminal and its subprocesses are killed with it. */
  readonly ownGroup?: boolean;
  /** The name to use in errors about a timeout or too much output. The default is the program's name. */
  readonly subject?: string;
  readonly onStart?: (setPaused: SetPaused) => void;
}

/** Pauses the program (true) or resumes it (false). Time spent paused does not count towards its timeout. */
export type SetPaused = (paused: boolean) => void;

export interface ProgramResult {
  readonly ok: boolean;
  /** Undefined if a signal ended it. */
  readonly exitCode: number | undefined;
  /** `exit code 1` or `signal SIGKILL`. */
  readonly ending: string;
  readonly stdout: Buffer;
  readonly stderr: string;
}

export class NotStartedError extends Error {
  override readonly name: string = 'NotStartedError';
  /** Such as `ENOENT`. */
  readonly code: string;

  constructor(program: string, code: string) {
    super(`${basename(program)} could not be started (${code})`);
    this.code = code;
  }
}

export class ProgramTimeoutError extends Error {
  override readonly name: string = 'ProgramTimeoutError';
}

const STDERR_CHARACTERS = 64 * 1024;
/** A guard (see `guardGroup`) costs a process, so it is started only for a program that runs longer than this. */
const GUARD_AFTER_MS = 1000;

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

function startLimit(timeoutMs: number, onTimeout: () => void): { readonly setPaused: SetPaused } {
  let leftMs = timeoutMs;
  let running: { timer: NodeJS.Timeout; since: number } | undefined;
  function setPaused(paused: boolean): void {
    if (running) leftMs -= performance.now() - running.since;
    clearTimeout(running?.timer);
    running = paused
      ? undefined
      : { timer: setTimeout(onTimeout, Math.max(leftMs, 0)), since: performance.now() };
  }
  setPaused(false);
  return { setPaused };
}

/**
 * Runs a program to completion, with no shell. execa's errors are never passed on, since they quote arguments and
 * output.
 */
export async function runProgram(
  program: string,
  args: readonly string[],
  options: RunOptions,
): Promise<ProgramResult> {
  const { cwd, env, input = '', signal, timeoutMs, ownGroup = false } = options;
  const { largestOutputMib = 100, subject = basename(program) } = options;
  signal?.throwIfAborted();
  if ([...args, ...Object.entries(env ?? {}).flat()].some((text) => text?.includes('\0')))
    throw new InputError(`${subject}: an argument or variable contains a NUL character`);
  const child = execa(program, args, {
    cwd,
    env,
    extendEnv: env === undefined,
    input,
    detached: ownGroup,
    // execa's own buffering takes seconds for an output of tens of megabytes.
    buffer: false,
    reject: false,
  });
  const { pid } = child;
  let hasEnded = false;
  const tell = (name: NodeJS.Signals): void => {
    if (pid !== undefined && !hasEnded) send(ownGroup ? -pid : pid, name);
  };
  // Only this process enforces the timeout, so a program that never ends must be killed if we die.
  let releaseGuard: (() => void) | undefined;
  const guarding =
    ownGroup && pid !== undefined
      ? setTimeout(() => (releaseGuard = guardGroup(pid)), GUARD_AFTER_MS)
      : undefined;
  let failure: Error | undefined;
  // Not execa's timeout and cancelSignal: they kill only the program, and then wait for its children to close the
  // pipes.
  const end = (cause: Error): void => {
    failure ??= cause;
    tell('SIGKILL');
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const chunks: Buffer[] = [];
  let [bytes, stderr] = [0, ''];
  child.stdout.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= largestOutputMib * 2 ** 20) chunks.push(chunk);
    else end(new InputError(`${subject} printed more than ${largestOutputMib} MiB`));
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    if (stderr.length < STDERR_CHARACTERS) stderr += text;
  });
  const onAbort = (): void => end(signal?.reason as Error);
  const limit = startLimit(timeoutMs, () =>
    end(new ProgramTimeoutError(`${subject} did not finish within ${timeoutMs / 1000} s`)),
  );
  options.onStart?.((paused) => {
    tell(paused ? 'SIGSTOP' : 'SIGCONT');
    limit.setPaused(paused || hasEnded);
  });
  signal?.addEventListener('abort', onAbort);
  const result = await child;
  hasEnded = true;
  limit.setPaused(true);
  clearTimeout(guarding);
  releaseGuard?.();
  signal?.removeEventListener('abort', onAbort);
  if (failure !== undefined) throw failure;
  if (pid === undefined) throw new NotStartedError(program, result.code ?? 'unknown cause');
  const { exitCode } = result;
  return {
    ok: exitCode === 0,
    exitCode,
    ending: exitCode === undefined ? `signal ${result.signal}` : `exit code ${exitCode}`,
    stdout: Buffer.concat(chunks),
    stderr,
  };
}

/** The output of a program that has to succeed. */
export async function outputOf(
  program: string,
  args: readonly string[],
  options: RunOptions,
): Promise<string> {
  const { ok, ending, stdout, stderr } = await runProgram(program, args, options);
  if (ok) return stdout.toString();
  throw new Error(`${options.subject ?? basename(program)} failed: ${stderr.trim() || ending}`);
}
