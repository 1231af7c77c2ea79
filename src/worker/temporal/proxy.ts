import type { ConnectionOptions } from '@temporalio/client';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { proxyFromEnvironment } from '../../kube/proxy.ts';
import { InputError } from '../../messages/errors.ts';

export type TemporalProxy = NativeConnectionOptions['proxy'];

/** Matches a Service of this cluster or of Docker Compose, which an external proxy could not reach. */
const INTERNAL = /^[\w-]+$|\.svc(?:\.|$)/;

/**
 * The proxy for both connections to Temporal. By default, the client would use a proxy and the worker would
 * not.
 */
export function proxyFor(address: string, env: NodeJS.ProcessEnv = process.env): TemporalProxy {
  const target = URL.canParse(`https://${address}`) ? new URL(`https://${address}`) : undefined;
  const given = target && !INTERNAL.test(target.hostname) ? proxyFromEnvironment(target, env) : undefined;
  if (given === undefined) return undefined;
  if (!given.startsWith('http://') || !URL.canParse(given))
    throw new InputError(
      `Temporal can be reached only through an http:// proxy: change HTTPS_PROXY, or put ${address} in NO_PROXY`,
    );
  const { hostname, port, username, password } = new URL(given);
  const basicAuth = username
    ? { username: decodeURIComponent(username), password: decodeURIComponent(password) }
    : undefined;
  return { type: 'http-connect', targetHost: `${hostname}:${port || 80}`, basicAuth };
}

/** Tells the client's gRPC library to use this proxy and no other. */
export function routeOf(
  address: string,
  proxy: TemporalProxy,
): Pick<ConnectionOptions, 'address' | 'channelArgs'> {
  const own = { 'grpc.enable_http_proxy': 0 };
  if (proxy === undefined) return { address, channelArgs: own };
  const { targetHost, basicAuth } = proxy;
  return {
    address: targetHost,
    channelArgs: {
      ...own,
      'grpc.default_authority': address,
      'grpc.http_connect_target': `dns:${address}`,
      ...(basicAuth && { 'grpc.http_connect_creds': `${basicAuth.username}:${basicAuth.password}` }),
    },
  };
}
