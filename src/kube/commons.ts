import { LRUCache } from 'lru-cache';

const MOST_SHARED_CHARACTERS = 4_000_000;
/** An open TLS connection holds about 100 KiB of buffers. */
const KEPT_CONNECTIONS = 128;
/** undici frees a connection slightly after its response, so sequential requests alternate between two. */
const LEAST_KEPT_CONNECTIONS = 2;

/** State that the clients of many clusters share, so that each further cluster costs little memory. */
export interface Commons {
  /** Interns a value: returns an earlier one with the same JSON, if any. Each cluster is still queried for its own. */
  readonly share: <Value extends readonly unknown[]>(value: Value) => Value;
  /** How many idle request connections one cluster may keep open. */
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
