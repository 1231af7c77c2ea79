import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { Agent, request as forward } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { type ClusterAccess, temporaryFolder } from './servers.ts';

export interface Call {
  /** The name that `kubeconfigFor` was given. */
  readonly who: string;
  readonly method: string;
  readonly url: string;
  readonly body: string;
  /** False for a dry run too. */
  readonly writes: boolean;
}

export interface Answer {
  readonly status: number;
  readonly headers: IncomingMessage['headers'];
  readonly body: Buffer | string;
}

/** Decides what becomes of a request that is not a watch. A rejection cuts the connection. */
export type Intercept = (call: Call, send: () => Promise<Answer>) => Promise<Answer>;

export interface OpenWatch {
  readonly who: string;
  readonly response: ServerResponse;
  /** Set it, and the stream stays open and carries nothing more. */
  silent: boolean;
}

export function refusal(code: number, reason: string): Answer {
  const status = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message: reason };
  const headers = { 'content-type': 'application/json', ...(code === 429 && { 'retry-after': '1' }) };
  return { status: code, headers, body: JSON.stringify(status) };
}

/** Stands between workers and an API server. In an audit log, what came through it has the user agent `proxied`. */
export async function startProxy(cluster: ClusterAccess) {
  const agent = new Agent({ keepAlive: true, ca: atob(cluster.caData) });
  const sending = new Set<Promise<unknown>>();

  function open({ url, method, headers }: IncomingMessage, body?: Buffer) {
    const own = { authorization: `Bearer ${cluster.token}`, 'user-agent': 'proxied' };
    return new Promise<IncomingMessage>((resolve, reject) => {
      forward(cluster.server + url, { agent, method, headers: { ...headers, ...own } }, resolve)
        .on('error', reject)
        .end(body);
    });
  }

  async function relayWatch(who: string, request: IncomingMessage, response: ServerResponse) {
    const answer = await open(request);
    if (response.destroyed) return void answer.destroy();
    const watch = { who, response, silent: false };
    const isHeard = () => !watch.silent && !response.writableEnded;
    proxy.watches.add(watch);
    response.on('close', () => (proxy.watches.delete(watch), answer.destroy()));
    response.writeHead(answer.statusCode!, { 'content-type': 'application/json' }).flushHeaders();
    createInterface({ input: answer })
      .on('line', (line) => isHeard() && response.write(`${line}\n`))
      .on('close', () => isHeard() && response.end())
      .on('error', () => isHeard() && response.destroy());
  }

  async function relay(request: IncomingMessage, response: ServerResponse) {
    const { method = '', url = '' } = request;
    const who = request.headers.authorization?.replace('Bearer ', '') ?? '';
    if (/[?&]watch=true/.test(url)) return relayWatch(who, request, response);
    const body = await buffer(request);
    // What was sent is seen to its end, even if its sender dies.
    const send = () => {
      const sent = open(request, body).then(async (answer) => ({
        status: answer.statusCode!,
        headers: answer.headers,
        body: await buffer(answer),
      }));
      sending.add(sent);
      return sent.finally(() => sending.delete(sent));
    };
    const writes = method !== 'GET' && !url.includes('dryRun=');
    const answer = await proxy.intercept({ who, method, url, body: body.toString(), writes }, send);
    response.writeHead(answer.status, answer.headers).end(answer.body);
  }

  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    relay(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const proxy = {
    url,
    intercept: ((_, send) => send()) as Intercept,
    watches: new Set<OpenWatch>(),
    /** Settles when the API server has answered all that was sent to it. */
    drained: () => Promise.allSettled(sending),
    /** The path of a kubeconfig that leads here. */
    kubeconfigFor(who: string) {
      const path = join(temporaryFolder('proxy'), 'kubeconfig');
      const config = {
        clusters: [{ name: who, cluster: { server: url } }],
        users: [{ name: who, user: { token: who } }],
        contexts: [{ name: who, context: { cluster: who, user: who } }],
        'current-context': who,
      };
      writeFileSync(path, JSON.stringify(config));
      return path;
    },
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
  return proxy;
}

export type Proxy = Awaited<ReturnType<typeof startProxy>>;
