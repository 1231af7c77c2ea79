import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '../../kube/types.ts';
import { certificateFile, keyFile } from './control-plane-flags.ts';
import { freePort, LOOPBACK } from './ports.ts';
import { fakeRun } from './fake-log.ts';

export const NODE = 'sandbox';
const FOLLOW_INTERVAL_MS = 500;

function stampOf(time: string): string {
  return new Date(time).toISOString().replace('Z', '000000Z ');
}

/** Serves the kubelet's `/containerLogs/NAMESPACE/POD/CONTAINER` route, which the API server calls for a pod's log. */
async function serveLog(client: KubeClient, url: URL, response: ServerResponse): Promise<unknown> {
  const [, route, namespace = '', name = '', container = ''] = url.pathname.split('/');
  const asks = (option: string): boolean => url.searchParams.get(option) === 'true';
  const read = async (): Promise<ReturnType<typeof fakeRun>> => {
    const pod = await client.get({ group: '', kind: 'Pod', namespace, name });
    return pod ? fakeRun(pod, container, asks('previous')) : `pod "${name}" does not exist`;
  };
  if (route !== 'containerLogs') return response.writeHead(404).end('the sandbox runs no container');
  let run = await read();
  if (typeof run === 'string') return response.writeHead(400).end(run);

  const seconds = Number(url.searchParams.get('sinceSeconds') ?? Infinity);
  const sinceMs = Date.parse(url.searchParams.get('sinceTime') ?? '') || Date.now() - seconds * 1000;
  const tail =
    Date.parse(run.startedAt) < sinceMs ? 0 : Number(url.searchParams.get('tailLines') ?? Infinity);
  let [sent, time] = [Math.max(run.lines.length - tail, 0), run.startedAt];
  response.writeHead(200).flushHeaders();
  while (typeof run !== 'string') {
    for (const line of run.lines.slice(sent))
      response.write(`${asks('timestamps') ? stampOf(time) : ''}${line}\n`);
    if (!asks('follow') || !run.isRunning || response.destroyed) break;
    await sleep(FOLLOW_INTERVAL_MS);
    [sent, time] = [run.lines.length, new Date().toISOString()];
    run = await read();
  }
  return response.end();
}

/** Registers the sandbox's only Node, and serves its pods' logs until the signal aborts. */
export async function startNode(unscoped: KubeClient, dir: string, signal: AbortSignal): Promise<void> {
  const client = unscoped.scoped({ signal });
  const [cert, key] = await Promise.all([readFile(certificateFile(dir)), readFile(keyFile(dir))]);
  const server = createServer({ cert, key }, (request, response) => {
    serveLog(client, new URL(request.url ?? '', 'https://node'), response).catch(() => response.destroy());
  });
  const port = await freePort();
  await once(server.listen({ host: LOOPBACK, port, signal }), 'listening');
  signal.addEventListener('abort', () => server.closeAllConnections());
  await client.create({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: NODE },
    // The taint keeps DaemonSets from creating pods, as in a cluster with no node.
    spec: { taints: [{ key: 'sandbox.tiphys.io/pretended', effect: 'NoSchedule' }] },
    status: {
      addresses: [{ type: 'InternalIP', address: LOOPBACK }],
      daemonEndpoints: { kubeletEndpoint: { Port: port } },
    },
  });
}
