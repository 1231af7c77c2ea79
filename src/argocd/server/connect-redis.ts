import { Redis } from 'ioredis';
import type { RedisSettings } from './redis-settings.ts';

const COMMAND_TIMEOUT_MS = 5000;
const RETRY_MS = 1000;

/** A client that reconnects forever, and fails commands immediately while it is disconnected. */
export function connectRedis(settings: RedisSettings): Redis {
  const { address, sentinels, sentinelMaster, gzip: _, ...rest } = settings;
  return new Redis({
    ...rest,
    ...(sentinels.length === 0
      ? address
      : {
          sentinels: [...sentinels],
          name: sentinelMaster,
          sentinelTLS: settings.tls,
          enableTLSForSentinelMode: settings.tls !== undefined,
          sentinelRetryStrategy: () => RETRY_MS,
          failoverDetector: true,
        }),
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    commandTimeout: COMMAND_TIMEOUT_MS,
    // A connection that has gone silent is dropped, so that a new one can be made.
    socketTimeout: 2 * COMMAND_TIMEOUT_MS,
    retryStrategy: () => RETRY_MS,
    // After a fail-over behind a proxy, the old connection leads to a replica.
    reconnectOnError: ({ message }) => message.startsWith('READONLY'),
  });
}

export function describeRedis({ address, sentinels }: RedisSettings): string {
  return (sentinels.length > 0 ? sentinels : [address]).map(({ host, port }) => `${host}:${port}`).join(', ');
}
