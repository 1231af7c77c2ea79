import type { Redis } from 'ioredis';
import { digestOf } from '../../formats/digest.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Logger } from '../../messages/logger.ts';
import { type ServerCache, serverCache } from './cache.ts';
import type { RedisSettings } from './redis-settings.ts';

/** How often the settings are read again: a password may have been rotated, or a server installed. */
const REREAD_MS = { working: 60_000, broken: 10_000 };

/** The connection to Argo CD's Redis. It survives outages and follows changes to the settings. */
export interface RedisLink {
  /** Undefined while disconnected. Returns a new object after each reconnection. */
  cache(): ServerCache | undefined;
  /** Re-reads the settings when that is due, and reconnects if they have changed. It never throws. */
  maintain(): Promise<void>;
  close(): void;
}

export function createRedisLink(find: () => Promise<RedisSettings | undefined>, logger: Logger): RedisLink {
  let client: Redis | undefined;
  let cache: ServerCache | undefined;
  let settingsDigest = digestOf([undefined]);
  let readAt = -Infinity;
  let lastWarning: string | undefined;

  function warnOnce(error: unknown): void {
    if (lastWarning !== messageOf(error))
      logger.warn(
        { error: messageOf(error) },
        "cannot reach Argo CD's Redis: its server shows no trees or diffs",
      );
    lastWarning = messageOf(error);
  }

  function close(): void {
    client?.removeAllListeners('ready').removeAllListeners('close').disconnect();
    client = cache = undefined;
  }

  async function connect(settings: RedisSettings): Promise<void> {
    // Import on demand, so that a worker without Redis never loads the library.
    const { connectRedis, describeRedis } = await import('./connect-redis.ts');
    const redis = connectRedis(settings);
    client = redis
      .on('error', warnOnce)
      .on('close', () => (cache = undefined))
      .on('ready', () => {
        cache = serverCache(redis, settings.gzip);
        lastWarning = undefined;
        logger.info({ redis: describeRedis(settings) }, "publishing to Argo CD's Redis");
      });
  }

  return {
    cache: () => cache,
    async maintain() {
      if (performance.now() - readAt < REREAD_MS[lastWarning === undefined ? 'working' : 'broken']) return;
      readAt = performance.now();
      try {
        const settings = await find();
        if (cache !== undefined || settings === undefined) lastWarning = undefined;
        if (digestOf([settings]) === settingsDigest) return;
        settingsDigest = digestOf([settings]);
        close();
        if (settings !== undefined) await connect(settings);
      } catch (error) {
        warnOnce(error);
      }
    },
    close,
  };
}
