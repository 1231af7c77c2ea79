import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { request as forward } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { writeFiles } from './git.ts';
import { type ClusterAccess, temporaryFolder } from './servers.ts';

/** True if it has dealt with the request, or means to leave it unanswered. */
type Intercept = (request: IncomingMessage, response: ServerResponse) => unknown;

/** Another address of a real API server, which lists what is asked and which a test can make misbehave. */
export async function relayTo(cluster: ClusterAccess) {
  const listener = createServer((request, response) => {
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
  // A client that is slow to reuse a connection must not find it closed.
  listener.keepAliveTimeout = 0;
  await once(listener.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = listener.address() as AddressInfo;
  const server = `http://127.0.0.1:${port}`;
  const dir = temporaryFolder('relay');
  writeFiles(dir, {
    kubeconfig: {
      clusters: [{ name: 'relay', cluster: { server } }],
      users: [{ name: 'relay', user: { token: cluster.token } }],
      contexts: [{ name: 'relay', context: { cluster: 'relay', user: 'relay' } }],
      'current-context': 'relay',
    },
  });
  const relay = {
    server,
    token: cluster.token,
    caData: cluster.caData,
    kubeconfig: join(dir, 'kubeconfig'),
    urls: [] as string[],
    intercept: (() => false) as Intercept,
    cut: () => listener.closeAllConnections(),
    /** Cuts every connection, now and until `up`. The port stays ours meanwhile. */
    down() {
      relay.intercept = (request) => request.socket.resetAndDestroy();
      relay.cut();
    },
    up: () => void (relay.intercept = () => false),
    close: () => listener.close().closeAllConnections(),
  };
  return relay;
}
