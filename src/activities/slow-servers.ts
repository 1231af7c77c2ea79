import { LRUCache } from 'lru-cache';

/**
 * How long a server stays marked slow. This exceeds the longest retry pause. A fast step clears the mark
 * early.
 */
const SLOW_FOR_MS = 300_000;
const MOST_ADDRESSES = 10_000;

/**
 * Remembers which repositories and clusters are slow. Their steps skip the local activity, which would block
 * a workflow task.
 */
export interface SlowServers {
  isSlow(address: string | undefined): boolean;
  mark(address: string | undefined, slow: boolean): void;
}

/** Returns the address and its host, so that one hanging host marks all of its repositories as slow. */
function withHost(address: string | undefined): string[] {
  return address === undefined ? [] : [address, /^[a-z]+:\/\/[^/]+/.exec(address)?.[0] ?? address];
}

export function createSlowServers(): SlowServers {
  const slow = new LRUCache<string, true>({ max: MOST_ADDRESSES, ttl: SLOW_FOR_MS });
  return {
    isSlow: (address) => withHost(address).some((each) => slow.has(each)),
    mark(address, isSlow) {
      for (const each of withHost(address)) slow.set(each, isSlow || undefined);
    },
  };
}
