import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

/**
 * A free loopback port: `preferred` if possible, or else a random one below the system's ephemeral range, so that no
 * outgoing connection takes it while its server starts or restarts.
 */
export async function freePort(preferred?: number): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = attempt === 0 && preferred !== undefined ? preferred : randomInt(11_000, 32_000);
    if (await isFree(port)) return port;
  }
  throw new Error(`cannot listen on any port of ${LOOPBACK}`);
}
