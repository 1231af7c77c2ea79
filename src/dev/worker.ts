import { createWriteStream } from 'node:fs';
import { startChild } from '../programs/child.ts';

export interface WorkerOptions {
  /** The path of the built CLI. */
  readonly cli: string;
  readonly variables: Readonly<Record<string, string>>;
  /** Settings that the user's own variables override. */
  readonly defaults: Readonly<Record<string, string>>;
  readonly logFile: string;
  /** Prints what the worker is waiting for while it starts. */
  readonly say: (line: string) => void;
}

export interface DevWorker {
  /** Resolves with a message for the user when the worker exits. */
  readonly ended: Promise<string>;
  ready(): Promise<void>;
  stop(): Promise<unknown>;
}

/** Variables that would point the worker at the user's real cluster or Temporal. They are not passed on. */
const CONNECTION_VARIABLES = /^(KUBECONFIG$|TIPHYS_(CONTEXT$|TEMPORAL_|TASK_QUEUE$|SHARD$))/;

function logEntry(line: string): { readonly msg?: string; readonly cause?: string } {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}

/** Starts `tiphys worker`, the same program that runs in production. */
export function startWorker({ cli, variables, defaults, logFile, say }: WorkerOptions): DevWorker {
  const inherited = Object.entries(process.env).filter(([name]) => !CONNECTION_VARIABLES.test(name));
  const log = createWriteStream(logFile, { mode: 0o600 });
  let isReady = false;
  // At least `info`, because a quieter level would leave out the "ready" line that we wait for.
  const level = process.env['TIPHYS_LOG_LEVEL'] === 'debug' ? 'debug' : 'info';
  const child = startChild('the worker', process.execPath, [cli, 'worker', `--log-level=${level}`], {
    env: { ...defaults, ...Object.fromEntries(inherited), ...variables },
    onLine(line) {
      log.write(`${line}\n`);
      const { msg = '', cause } = logEntry(line);
      isReady ||= msg === 'ready';
      if (msg.startsWith('waiting for ')) say(`The worker is ${msg}: ${cause}`);
    },
  });
  return {
    ended: child.exited.then((how) => {
      log.end();
      return `the worker ended (${how}):\n${child.tail()}`;
    }),
    ready: () => child.until(() => isReady),
    stop: () => child.stop('SIGTERM', 5000),
  };
}
