import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const TIPHYS = `${ROOT}dist/tiphys.js`;

export interface RunOptions {
  readonly cwd?: string;
  /** Added to this process's environment. */
  readonly env?: Record<string, string | undefined>;
  readonly input?: string;
}

/** Runs a program to its end. It does not throw for an exit code. */
export function run(program: string, args: readonly string[], { cwd, env, input }: RunOptions = {}) {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      const code = error === null ? 0 : error.code;
      if (typeof code === 'number') resolve({ code, stdout, stderr });
      else reject(error);
    });
    child.stdin?.on('error', () => undefined).end(input);
  });
}

/** Runs a program that must succeed, and gives its stdout. */
export async function output(program: string, args: readonly string[], options?: RunOptions) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${code}:\n${stderr}${stdout}`);
  return stdout;
}

/** Runs the built command line. */
export const tiphys = (args: readonly string[], options?: RunOptions) =>
  // With further CAs, which no test needs, Node reads all of its own at each start.
  run(process.execPath, [TIPHYS, ...args], {
    ...options,
    env: { NODE_EXTRA_CA_CERTS: undefined, ...options?.env },
  });
