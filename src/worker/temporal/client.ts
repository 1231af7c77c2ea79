import { readFileSync } from 'node:fs';
import { type ChannelCredentials, credentials as grpcCredentials } from '@grpc/grpc-js';
import { Client, Connection, type TLSConfig } from '@temporalio/client';
import { type AddressCheck, checkForAddress } from '../../http/server-address.ts';
import { secureContextOf } from '../../http/trust.ts';
import { InputError, messageOf } from '../../messages/errors.ts';
import { proxyFor, routeOf, type TemporalProxy } from './proxy.ts';

const CALL_TIMEOUT_MS = 5000;

/** The `--temporal-*` flags. */
export interface TemporalOptions {
  readonly temporalAddress: string;
  readonly temporalNamespace: string;
  readonly temporalTls?: boolean;
  readonly temporalTlsCa?: string;
  readonly temporalTlsCert?: string;
  readonly temporalTlsKey?: string;
  readonly temporalTlsServerName?: string;
  readonly temporalApiKey?: string;
  readonly temporalApiKeyFile?: string;
}

function readSetting(flag: string, file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new InputError(`${flag}: cannot read ${file}: ${messageOf(error)}`);
  }
}

/**
 * The options shared by the client's and the worker's connections. An API key or any TLS flag turns TLS on.
 */
export function connectionOptions(options: TemporalOptions): {
  address: string;
  tls: TLSConfig | undefined;
  apiKey: string | undefined;
  proxy: TemporalProxy;
} {
  const {
    temporalTlsCa: ca,
    temporalTlsCert: cert,
    temporalTlsKey: key,
    temporalApiKeyFile: keyFile,
  } = options;
  if (!/^(?:[\w.-]+|\[[\da-f:]+\]):\d{1,5}$/i.test(options.temporalAddress))
    throw new InputError(
      `--temporal-address "${options.temporalAddress}" must be HOST:PORT, such as localhost:7233`,
    );
  if (!cert !== !key)
    throw new InputError('--temporal-tls-cert and --temporal-tls-key must be given together');
  const apiKey =
    (keyFile ? readSetting('--temporal-api-key-file', keyFile).toString() : options.temporalApiKey)?.trim() ||
    undefined;
  // Refuse an empty file, because without an API key the connection would also lose TLS.
  if (keyFile && apiKey === undefined) throw new InputError(`--temporal-api-key-file: ${keyFile} is empty`);
  const tls: TLSConfig = {
    serverNameOverride: options.temporalTlsServerName || undefined,
    serverRootCACertificate: ca ? readSetting('--temporal-tls-ca', ca) : undefined,
    clientCertPair:
      cert && key
        ? { crt: readSetting('--temporal-tls-cert', cert), key: readSetting('--temporal-tls-key', key) }
        : undefined,
  };
  const secure =
    options.temporalTls || apiKey !== undefined || Object.values(tls).some((value) => value !== undefined);
  const address = options.temporalAddress;
  return { address, tls: secure ? tls : undefined, apiKey, proxy: proxyFor(address) };
}

/**
 * Builds TLS credentials that match the worker's connection. The SDK's default would refuse an intermediate
 * certificate as the CA, and ignore `SSL_CERT_FILE`.
 */
function channelCredentialsOf(
  { serverRootCACertificate: ca, clientCertPair: pair }: TLSConfig,
  check: AddressCheck | undefined,
): ChannelCredentials {
  const identity = pair && { cert: Buffer.from(pair.crt), key: Buffer.from(pair.key) };
  return grpcCredentials.createFromSecureContext(
    secureContextOf({ ca: ca && Buffer.from(ca), ...identity }),
    check,
  );
}

/** Connects on first use. Close it with `client.connection.close()`. */
export function connectTemporal(options: TemporalOptions, credentials = connectionOptions(options)): Client {
  const { tls, apiKey } = credentials;
  const { address, channelArgs } = routeOf(credentials.address, credentials.proxy);
  const name = tls?.serverNameOverride;
  const byAddress =
    tls && checkForAddress(name ?? credentials.address.replace(/:\d+$/, '').replaceAll(/[[\]]/g, ''));
  const connection = Connection.lazy({
    address,
    credentials: tls && channelCredentialsOf(tls, byAddress),
    // The SDK does not accept `apiKey` together with custom credentials, so set the headers directly.
    metadata: {
      'temporal-namespace': options.temporalNamespace,
      ...(apiKey && { Authorization: `Bearer ${apiKey}` }),
    },
    // gRPC would otherwise wait up to two minutes before it tries a restarted server again.
    channelArgs: {
      ...channelArgs,
      ...(name && { 'grpc.ssl_target_name_override': name, 'grpc.default_authority': name }),
      // gRPC always sends a server name, so give it one that is not the IP address.
      ...(byAddress && { 'grpc.ssl_target_name_override': 'temporal.invalid' }),
      'grpc.initial_reconnect_backoff_ms': 200,
      'grpc.max_reconnect_backoff_ms': 2000,
    },
    // Turn off the SDK's retries. Callers retry themselves, and report what they are waiting for.
    interceptors: [],
  });
  return new Client({ connection, namespace: options.temporalNamespace });
}

export function withinTime<Result>(client: Client, call: () => Promise<Result>): Promise<Result> {
  return client.withDeadline(Date.now() + CALL_TIMEOUT_MS, call);
}

/** The message of the underlying gRPC error, which is more specific than the client's own. */
export function temporalMessage(error: unknown): string {
  return messageOf(error instanceof Error && error.cause instanceof Error ? error.cause : error);
}

/** The ID of the Temporal namespace. It changes if Temporal's database is lost and recreated. */
export async function namespaceId(client: Client): Promise<string> {
  const { namespace } = client.options;
  const answer = await withinTime(client, () => client.workflowService.describeNamespace({ namespace }));
  return answer.namespaceInfo?.id ?? '';
}
