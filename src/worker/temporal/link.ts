import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '@temporalio/client';
import { NativeConnection, type Worker } from '@temporalio/worker';
import { messageOf } from '../../messages/errors.ts';
import type { Logger } from '../../messages/logger.ts';
import { connectionOptions, connectTemporal, namespaceId, type TemporalOptions } from './client.ts';
import { ensureSearchAttributes } from './search-attributes.ts';

const ATTRIBUTES_CHECK_MS = 30_000;
/** When credentials are replaced, calls in flight on the old connection get this long to finish. */
const RETIRE_AFTER_MS = 10_000;

/** A worker's connection to Temporal, which survives the rotation of its TLS files and API key. */
export interface TemporalLink {
  /** A stable object that always uses the newest connection. */
  readonly client: Client;
  /** Renews this SDK worker's connection too when the credentials change. */
  attach(worker: Worker): void;
  /**
   * Loads any new credentials, and returns the ID of the Temporal namespace. Throws if the namespace is
   * unusable.
   */
  check(): Promise<string>;
}

export function createTemporalLink(options: TemporalOptions, logger: Logger): TemporalLink {
  let credentials = connectionOptions(options);
  let current = connectTemporal(options, credentials);
  let attached: { worker: Worker; credentials: typeof credentials } | undefined;
  let checked: { id: string; at: number } | undefined;
  let complaint: string | undefined;

  function renewClient(): void {
    const read = connectionOptions(options);
    if (isDeepStrictEqual(read, credentials)) return;
    // Validate the pair first: the certificate and the key are two files, and only one may have been updated
    // yet.
    const pair = read.tls?.clientCertPair;
    if (pair) createSecureContext({ cert: Buffer.from(pair.crt), key: Buffer.from(pair.key) });
    const { connection } = current;
    [credentials, current] = [read, connectTemporal(options, read)];
    setTimeout(() => void connection.close().catch(() => undefined), RETIRE_AFTER_MS).unref();
    logger.info({}, 'loaded the new credentials for Temporal');
  }

  async function renewWorker(): Promise<void> {
    if (attached === undefined || attached.credentials === credentials) return;
    const before = attached.worker.connection;
    attached.worker.connection = await NativeConnection.connect(credentials);
    attached.credentials = credentials;
    await before?.close();
  }

  return {
    client: new Proxy(current, { get: (_, name): unknown => Reflect.get(current, name) }),
    attach(worker) {
      attached = { worker, credentials };
    },
    async check() {
      try {
        renewClient();
        complaint = undefined;
      } catch (error) {
        if (complaint !== messageOf(error))
          logger.warn(
            { error: messageOf(error) },
            "cannot use Temporal's new credentials; keeping the old ones",
          );
        complaint = messageOf(error);
      }
      const id = await namespaceId(current);
      await renewWorker();
      if (checked?.id !== id || performance.now() - checked.at > ATTRIBUTES_CHECK_MS) {
        await ensureSearchAttributes(current);
        checked = { id, at: performance.now() };
      }
      return id;
    },
  };
}
