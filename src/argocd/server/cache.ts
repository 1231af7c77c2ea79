import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Redis } from 'ioredis';
import { toJson } from '../../formats/json.ts';

/** The version of Argo CD's cache format, which ends each key. It has not changed since Argo CD 1.8. */
const FORMAT = '1.8.3';
/** The TTL of an app's keys. A worker keeps renewing them, so they expire soon after that worker dies. */
const APP_KEYS_TTL_MS = 15_000;
/** The TTL of released keys: long enough for another worker that still follows the app to renew them. */
const RELEASED_TTL_MS = 2000;
const CLUSTER_INFO_MS = 600_000;
const CHANNEL = { before: 'app|managed-resources|', after: `|${FORMAT}` };
const KEYS_AT_ONCE = 900;

/** Writes the diff (KEYS[2]) if this refresh still holds the ticket (KEYS[1]), or if there is no diff at all. */
const SET_UNLESS_OVERTAKEN = `
if redis.call('GET', KEYS[1]) == ARGV[1] or redis.call('EXISTS', KEYS[2]) == 0 then
  redis.call('SET', KEYS[2], ARGV[2], 'PX', ARGV[3])
end`;

/** The Redis keys that Argo CD's server reads. Apps are identified by their instance names. */
export interface ServerCache {
  /** The apps whose tree has a subscriber. The web UI subscribes to the tree of the app that it shows. */
  subscribed(): Promise<string[]>;
  setTree(instance: string, tree: object): Promise<void>;
  /**
   * Takes the ticket for writing an app's next diff, which stops an earlier refresh from overwriting it. Returns
   * undefined if no worker follows the app and `isLookedAt` is false.
   */
  takeTicket(instance: string, isLookedAt: boolean): Promise<string | undefined>;
  setManagedResources(instance: string, ticket: string, items: readonly object[]): Promise<void>;
  dropManagedResources(instance: string): Promise<void>;
  /** Renews the TTL of an app's keys, and reports which of them exist. */
  renew(instance: string): Promise<{ tree: boolean; managedResources: boolean }>;
  /** Lets an app's keys expire shortly. */
  release(instance: string): Promise<void>;
  remove(instances: readonly string[]): Promise<void>;
  /** An undefined `info` removes the cluster's key. */
  setClusterInfo(server: string, info: object | undefined): Promise<void>;
  hasClusterInfo(server: string): Promise<boolean>;
}

export function serverCache(redis: Redis, compressed: boolean): ServerCache {
  const key = (name: string): string => `${name}|${FORMAT}${compressed ? '.gz' : ''}`;
  const treeKey = (instance: string): string => key(`app|resources-tree|${instance}`);
  const diffKey = (instance: string): string => key(`app|managed-resources|${instance}`);
  const ticketKey = (instance: string): string => `tiphys|looked-at|${instance}`;
  const clusterKey = (server: string): string => key(`cluster|info|${server}`);
  const keysOf = (instance: string): string[] => [treeKey(instance), diffKey(instance), ticketKey(instance)];
  const encode = async (value: object): Promise<Buffer | string> =>
    compressed ? promisify(gzip)(toJson(value)) : toJson(value);

  return {
    async subscribed() {
      const channels = (await redis.pubsub('CHANNELS', `${CHANNEL.before}*${CHANNEL.after}`)) as string[];
      return channels.map((channel) => channel.slice(CHANNEL.before.length, -CHANNEL.after.length));
    },
    async setTree(instance, tree) {
      await redis.set(treeKey(instance), await encode(tree), 'PX', APP_KEYS_TTL_MS);
      await redis.publish(CHANNEL.before + instance + CHANNEL.after, '');
    },
    async takeTicket(instance, isLookedAt) {
      const ticket = randomUUID();
      const answer = await (isLookedAt
        ? redis.set(ticketKey(instance), ticket, 'PX', APP_KEYS_TTL_MS)
        : redis.set(ticketKey(instance), ticket, 'PX', APP_KEYS_TTL_MS, 'XX'));
      return answer === null ? undefined : ticket;
    },
    async setManagedResources(instance, ticket, items) {
      const keys = [ticketKey(instance), diffKey(instance)];
      await redis.eval(
        SET_UNLESS_OVERTAKEN,
        keys.length,
        ...keys,
        ticket,
        await encode(items),
        APP_KEYS_TTL_MS,
      );
    },
    dropManagedResources: async (instance) => void (await redis.del(diffKey(instance))),
    async renew(instance) {
      const [tree, diff, ticket] = await Promise.all(
        keysOf(instance).map((it) => redis.pexpire(it, APP_KEYS_TTL_MS)),
      );
      if (ticket === 0) await redis.set(ticketKey(instance), '', 'PX', APP_KEYS_TTL_MS, 'NX');
      return { tree: tree === 1, managedResources: diff === 1 };
    },
    release: async (instance) =>
      void (await Promise.all(keysOf(instance).map((it) => redis.pexpire(it, RELEASED_TTL_MS)))),
    async remove(instances) {
      const keys = instances.flatMap(keysOf);
      for (let start = 0; start < keys.length; start += KEYS_AT_ONCE)
        await redis.del(keys.slice(start, start + KEYS_AT_ONCE));
    },
    async setClusterInfo(server, info) {
      if (info === undefined) await redis.del(clusterKey(server));
      else await redis.set(clusterKey(server), await encode(info), 'PX', CLUSTER_INFO_MS);
    },
    hasClusterInfo: async (server) => (await redis.exists(clusterKey(server))) === 1,
  };
}
