import type { SecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { Client, type Dispatcher, Pool, ProxyAgent } from 'undici';
import { checkForAddress } from '../http/server-address.ts';
import { secureContextOf } from '../http/trust.ts';
import { hideUrlCredentials, InputError, messageOf } from '../messages/errors.ts';
import type { Credential } from './credentials.ts';
import type { Endpoint } from './endpoint.ts';
import { UnreachableError } from './errors.ts';
import { proxyFromEnvironment } from './proxy.ts';

/** Only reached while requests are slow, because `createRequestSlots` limits the quick ones. */
const REQUEST_CONNECTIONS = 256;
/** Below the idle timeout of common load balancers. */
const KEEP_ALIVE_MS = 50_000;
/** The keep-alive of connections beyond a cluster's allowance: just long enough for the next step of the same work. */
const SURPLUS_KEEP_ALIVE_MS = 2000;

/** A watch holds its connection for minutes, so watches have their own pool, with no limit. */
export type Lane = 'request' | 'watch';

export interface Connections {
  readonly url: URL;
  dispatcher(lane: Lane, credential: Credential): Dispatcher;
  close(): Promise<void>;
}

function parseUrl(text: string, what: string, schemes: readonly string[]): URL {
  const whole = text.includes('://') ? text : `https://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (url !== undefined && schemes.includes(url.protocol.slice(0, -1))) return url;
  throw new InputError(`${what} "${hideUrlCredentials(whole)}" is not a URL of ${schemes.join(' or ')}`);
}

/** One TLS context for all connections. Otherwise each would parse the certificates again and keep its own copy. */
function contextOf({ ca, cert, key }: Credential['tls']): SecureContext {
  try {
    return secureContextOf({ ca, cert, key });
  } catch (error) {
    throw new UnreachableError(`cannot load the cluster's credentials: ${messageOf(error)}`, 'CREDENTIALS');
  }
}

/** A pool in which only `allowance` connections get the long keep-alive. undici prefers the oldest free connection. */
function poolWithIdleLimit(origin: string | URL, options: object, allowance: () => number): Pool {
  let kept = 0;
  return new Pool(origin, {
    ...options,
    factory(url, own) {
      if (kept + 1 > allowance()) return new Client(url, { ...own, keepAliveTimeout: SURPLUS_KEEP_ALIVE_MS });
      kept++;
      // The pool drops a client that cannot connect, so stop counting it.
      return new Client(url, own).once('connectionError', () => kept--);
    },
  });
}

/** The keep-alive connections to one API server. */
export function openConnections({ cluster, commons }: Endpoint): Connections {
  const url = parseUrl(cluster.server, "the cluster's server", ['https', 'http']);
  const proxyUrl = cluster.proxyUrl || proxyFromEnvironment(url);
  const proxy = proxyUrl ? parseUrl(proxyUrl, "the cluster's proxy", ['http', 'https', 'socks5']) : undefined;
  const lanes = new Map<Lane, { readonly tls: Credential['tls']; readonly pool: Dispatcher }>();
  let closed = false;

  function open(lane: Lane, tls: Credential['tls']): Dispatcher {
    const options = {
      connections: lane === 'request' ? REQUEST_CONNECTIONS : null,
      keepAliveTimeout: KEEP_ALIVE_MS,
      // No timeouts here: the transport has its own timer, which starts when a request is queued.
      headersTimeout: 0,
      bodyTimeout: 0,
    };
    const allowance = (lane === 'request' && commons?.keptConnections) || (() => Infinity);
    const factory = (origin: string | URL, all: object): Pool => poolWithIdleLimit(origin, all, allowance);
    const byAddress = checkForAddress(tls.servername);
    const identity = byAddress && { ...byAddress, servername: undefined };
    const connect = url.protocol === 'https:' ? { ...tls, ...identity, secureContext: contextOf(tls) } : {};
    return proxy === undefined
      ? factory(url.origin, { ...options, connect })
      : new ProxyAgent({ ...options, factory, uri: proxy.href, requestTls: connect });
  }

  return {
    url,
    dispatcher(lane, { tls }) {
      if (closed) throw new Error('the client is closed');
      const held = lanes.get(lane);
      if (held !== undefined && isDeepStrictEqual(held.tls, tls)) return held.pool;
      const pool = open(lane, tls);
      held?.pool.close().catch(() => undefined);
      lanes.set(lane, { tls, pool });
      return pool;
    },
    async close() {
      closed = true;
      await Promise.all([...lanes.values()].map(({ pool }) => pool.destroy()));
      lanes.clear();
    },
  };
}
