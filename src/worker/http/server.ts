import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { Hono } from 'hono';
import { InputError, messageOf } from '../../messages/errors.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

/**
 * `/healthz` succeeds while the process runs. `/readyz` fails with a list of what the worker is waiting for.
 */
export function healthRoutes(problems: () => readonly string[]): Hono {
  return new Hono()
    .get('/healthz', (context) => context.text('ok\n'))
    .get('/readyz', (context) => {
      const found = problems();
      return found.length === 0 ? context.text('ok\n') : context.text(`${found.join('\n')}\n`, 503);
    });
}

/** Serves until the signal aborts, and returns the address that it bound. */
export async function serve(routes: Hono, { host, port }: Address, signal: AbortSignal): Promise<string> {
  const server = createAdaptorServer({ fetch: routes.fetch, overrideGlobalObjects: false }) as Server;
  try {
    await once(server.listen({ host, port, signal }), 'listening');
  } catch (error) {
    throw new InputError(`--listen ${host}:${port}: ${messageOf(error)}`);
  }
  signal.addEventListener('abort', () => server.closeAllConnections());
  return `${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}
