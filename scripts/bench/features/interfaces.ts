// The command line and the console's API, as works to time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startChild } from '../../../src/programs/child.ts';
import { TIPHYS } from '../../../test/support/cli.ts';
import { cpuSeconds, peakMiB } from '../usage.ts';
import type { Bench, Work } from './bench.ts';

/** With extra CAs, Node parses all of its own at each start, which would hide ours. */
const environment = (own: Record<string, string>): NodeJS.ProcessEnv => ({
  ...process.env,
  NODE_EXTRA_CA_CERTS: undefined,
  ...own,
});

export function ownCpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Runs the CLI, which declines any question. The end of its output must match `ending`, so that no error is timed. */
export function command({ env }: Bench, args: string, ending: RegExp, program = TIPHYS): Work {
  return {
    cpu: () => cpuSeconds(process.pid) - ownCpuSeconds(),
    async run() {
      const child = spawn(process.execPath, [program, ...args.split(' ')], {
        env: environment(env),
        stdio: ['ignore', 'pipe', 'pipe'],
      });
      let [tail, peak] = ['', 0];
      for (const stream of [child.stdout, child.stderr])
        stream.on('data', (chunk: Buffer) => (tail = (tail + chunk.subarray(-2000).toString()).slice(-2000)));
      const sampler = setInterval(() => (peak = peakMiB(child.pid!) || peak), 50);
      child.once('exit', () => clearInterval(sampler));
      await once(child, 'close');
      if (!ending.test(tail)) throw new Error(`tiphys ${args} ended with:\n${tail}`);
      return peak > 150 ? `${Math.round(peak)} MiB` : undefined;
    },
  };
}

export interface RunningConsole {
  /** Calls the API with the printed token or with a session's cookie, and gives the answer's text. */
  ask(path: string, options?: { readonly body?: object; readonly cookie?: string }): Promise<string>;
  /** Counts the console's CPU time, and adds its peak memory so far to the remark. */
  work(run: () => Promise<string | void>): Work;
  /** One request, whose answer must match. */
  request(path: string, expected: RegExp, body?: object): Work;
}

export async function withConsole(
  { env }: Bench,
  use: (console: RunningConsole) => Promise<void>,
  settings: Record<string, string> = {},
): Promise<void> {
  const child = startChild('the console', process.execPath, [TIPHYS, 'ui'], {
    env: environment({ ...env, TIPHYS_UI_LISTEN: '127.0.0.1:0', ...settings }),
  });
  try {
    await child.until(() => /^http/m.test(child.tail()));
    const { origin, searchParams } = new URL(/^http\S+/m.exec(child.tail())![0]);
    const ask: RunningConsole['ask'] = async (path, { body, cookie = '' } = {}) => {
      const headers = { authorization: `Bearer ${searchParams.get('token')}`, cookie };
      const init = body && { method: 'POST', body: JSON.stringify(body) };
      const response = await fetch(`${origin}/api${path}`, { ...init, headers });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.text();
    };
    const work: RunningConsole['work'] = (run) => ({
      cpu: () => cpuSeconds(child.pid),
      run: async () => [await run(), `${Math.round(peakMiB(child.pid))} MiB`].filter(Boolean).join(', '),
    });
    const request: RunningConsole['request'] = (path, expected, body) =>
      work(async () => {
        const text = await ask(path, { body });
        if (!expected.test(text)) throw new Error(`${path} answered ${text.slice(0, 2000)}`);
      });
    await child.until(
      async () => 'TIPHYS_OIDC_ISSUER' in settings || (await ask('/fleet')).includes('"listed":true'),
    );
    await use({ ask, work, request });
  } finally {
    await child.stop('SIGKILL');
  }
}
