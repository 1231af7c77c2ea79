import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { request as forward } from 'node:https';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { type ClientTimes, createClient } from '../../src/kube/client.ts';
import { fixedCredentials } from '../../src/kube/endpoint.ts';
import type { ClusterAccess } from '../support/index.ts';

/** True if it has dealt with the request, or means to leave it unanswered. */
type Intercept = (request: IncomingMessage, response: ServerResponse) => unknown;

export function refuse(response: ServerResponse, code: number, headers = {}) {
  return response
    .writeHead(code, headers)
    .end(JSON.stringify({ kind: 'Status', code, message: `no: ${code}` }));
}

/** A client whose way to the real API server leads through a relay that a test can make misbehave. */
export async function relayedClient(cluster: ClusterAccess, times: Partial<ClientTimes> = {}) {
  const relay = { urls: [] as string[], intercept: (() => false) as Intercept };
  const server = createServer((request, response) => {
    relay.urls.push(request.url!);
    if (relay.intercept(request, response)) return;
    const options = { method: request.method, headers: request.headers, ca: atob(cluster.caData) };
    const onward = forward(cluster.server + request.url, options, (answer) => {
      response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    });
    request.pipe(onward.on('error', () => response.destroy()));
    response.on('close', () => onward.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = createClient({ server: url, credentials: fixedCredentials(cluster) }, times);
  onTestFinished(async () => {
    await client.close();
    server.close().closeAllConnections();
  });
  return Object.assign(relay, { client, cut: () => server.closeAllConnections() });
}
