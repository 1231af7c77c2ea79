import { LRUCache } from 'lru-cache';

const MOST_SHARED_CHARACTERS = 4_000_000;
/** An open TLS connection holds about 100 KiB of buffers. */
const KEPT_CONNECTIONS = 128;
/** undici frees a connection a moment after its answer, so requests in a row take turns on two. */
const LEAST_KEPT_CONNECTIONS = 2;

/** What the clients of many clusters have in common, so that one more cluster costs little memory. */
export interface Commons {
  /** The value itself, or an earlier one with the same JSON. Each cluster is still asked for its own. */
  readonly share: <Value extends readonly unknown[]>(value: Value) => Value;
  /** How many connections for requests one cluster may keep open while it is idle. */
  readonly keptConnections: () => number;
}

export function createCommons(countClusters: () => number = () => 1): Commons {
  const values = new LRUCache<string, readonly unknown[]>({
    maxSize: MOST_SHARED_CHARACTERS,
    sizeCalculation: (_, json) => json.length,
  });
  return {
    share(value) {
      const json = JSON.stringify(value);
      const earlier = values.get(json) as typeof value | undefined;
      if (earlier === undefined) values.set(json, value);
      return earlier ?? value;
    },
    keptConnections: () => Math.max(KEPT_CONNECTIONS / countClusters(), LEAST_KEPT_CONNECTIONS),
  };
}
