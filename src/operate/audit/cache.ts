import { LRUCache } from 'lru-cache';
import type { AuditEntry } from '../../model/event.ts';

const MOST_CACHED_ENTRIES = 50_000;

/** The entries of a part that match a filter, for a page that polls. A part's key changes with its content. */
export type AuditCache = LRUCache<string, AuditEntry[], () => Promise<AuditEntry[]>>;

export function createAuditCache(): AuditCache {
  return new LRUCache({
    maxSize: MOST_CACHED_ENTRIES,
    sizeCalculation: (entries) => entries.length + 1,
    fetchMethod: (_key, _stale, { context: read }) => read(),
    ignoreFetchAbort: true,
  });
}
