import { temporalFlags } from '../../install/temporal.ts';
import type { FindProgram } from '../../programs/names.ts';
import { type Child, startChild } from '../../programs/child.ts';
import { freePort, LOOPBACK } from './ports.ts';

export interface TemporalOptions {
  readonly findProgram: FindProgram;
  /** Without it, histories are lost when the server stops. */
  readonly databaseFile?: string;
  readonly ui?: boolean;
  /** Uses Temporal's usual ports, 7233 and 8233, if they are free. */
  readonly usualPorts?: boolean;
  readonly extraArgs?: readonly string[];
}

export interface TemporalServer {
  readonly address: string;
  readonly uiUrl: string | undefined;
  pid(): number;
  /** Resolves when the current server process exits. */
  exited(): Promise<number | string>;
  /** Starts it again on the same ports, after `stop`. */
  start(): Promise<void>;
  stop(): Promise<void>;
}

/** Temporal's dev server, on loopback. */
export async function startTemporal(options: TemporalOptions): Promise<TemporalServer> {
  const program = await options.findProgram('temporal');
  const port = await freePort(options.usualPorts ? 7233 : undefined);
  const uiPort = options.ui ? await freePort(options.usualPorts ? 8233 : undefined) : undefined;
  const args = [
    'server',
    'start-dev',
    `--ip=${LOOPBACK}`,
    `--port=${port}`,
    uiPort === undefined ? '--headless' : `--ui-port=${uiPort}`,
    ...temporalFlags(options.databaseFile),
    ...(options.extraArgs ?? []),
  ];
  const launch = async (): Promise<Child> => {
    const started = startChild('temporal', program, args);
    try {
      await started.until(() => /Server: +\S+:\d+/.test(started.tail()));
      return started;
    } catch (error) {
      await started.stop('SIGKILL');
      throw error;
    }
  };
  let child = await launch();
  return {
    address: `${LOOPBACK}:${port}`,
    uiUrl: uiPort === undefined ? undefined : `http://${LOOPBACK}:${uiPort}`,
    pid: () => child.pid,
    exited: () => child.exited,
    async start() {
      child = await launch();
    },
    // SIGKILL, because a graceful stop takes seconds and SQLite's journal already protects committed data.
    async stop() {
      await child.stop('SIGKILL');
    },
  };
}
