import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { guardGroup } from './guard.ts';
import type { Environment } from './locations.ts';

export interface ChildOptions {
  readonly env?: Environment;
  readonly cwd?: string;
  /** Called with each line of stdout and stderr. */
  readonly onLine?: (line: string) => void;
}

export interface Child {
  readonly pid: number;
  /** The exit code, or the signal's name. */
  readonly exited: Promise<number | string>;
  /** The last lines of output. */
  tail(): string;
  signal(signal: NodeJS.Signals): void;
  /** Polls until `check` is true. Throws, with the last output, if the program exits or takes too long. */
  until(check: () => boolean | Promise<boolean>): Promise<void>;
  /** Sends the signal, and SIGKILL after `graceMs`. */
  stop(signal?: NodeJS.Signals, graceMs?: number): Promise<number | string>;
}

const TAIL_LINES = 30;
const START_TIMEOUT_MS = 180_000;

/** Starts a server in its own process group, which is killed when this process ends. */
export function startChild(
  name: string,
  path: string,
  args: readonly string[],
  options: ChildOptions = {},
): Child {
  const child = execa(path, args, {
    env: options.env,
    extendEnv: options.env === undefined,
    cwd: options.cwd,
    detached: true,
    stdin: 'ignore',
    buffer: false,
    forceKillAfterDelay: false,
    reject: false,
  });
  if (child.pid !== undefined) child.once('exit', guardGroup(child.pid));
  const lines: string[] = [];
  const record = (line: string): void => {
    if (lines.push(line) > TAIL_LINES) lines.shift();
    options.onLine?.(line);
  };
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', record);
  let ending: number | string | undefined;
  const exited = child.then(
    (result) => (ending = result.exitCode ?? result.signal ?? result.code ?? 'unknown'),
  );
  const tail = (): string => lines.join('\n');
  return {
    pid: child.pid ?? 0,
    exited,
    tail,
    signal: (signal) => void child.kill(signal),
    async until(check) {
      const deadline = Date.now() + START_TIMEOUT_MS;
      while (!(await check())) {
        if (ending !== undefined)
          throw new Error(`${name} ended (${ending}) before it was ready:\n${tail()}`);
        if (Date.now() > deadline) throw new Error(`${name} was not ready in time:\n${tail()}`);
        await sleep(50);
      }
    },
    stop(signal = 'SIGTERM', graceMs = 10_000) {
      child.kill(signal);
      const timer = setTimeout(() => child.kill('SIGKILL'), graceMs);
      return exited.finally(() => clearTimeout(timer));
    },
  };
}
