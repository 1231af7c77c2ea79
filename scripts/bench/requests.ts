// What an API server has answered, from its own metrics.

/** By `VERB resource`, with ` (dry run)` after it for a dry run. */
export type RequestCounts = ReadonlyMap<string, number>;

const WRITES = ['POST', 'PUT', 'PATCH', 'APPLY', 'DELETE'];

/** A watch is counted when it ends. Discovery and schemas have no resource, and are left out. */
export function requestsIn(metrics: string): RequestCounts {
  const counts = new Map<string, number>();
  for (const [, labels = '', count] of metrics.matchAll(/^apiserver_request_total{(.*)} (\S+)$/gm)) {
    const label = (name: string): string => new RegExp(`\\b${name}="([^"]*)"`).exec(labels)?.[1] ?? '';
    if (label('resource') === '') continue;
    const resource = [label('resource'), label('subresource')].filter(Boolean).join('/');
    const key = `${label('verb')} ${resource}${label('dry_run') === '' ? '' : ' (dry run)'}`;
    counts.set(key, (counts.get(key) ?? 0) + Number(count));
  }
  return counts;
}

/** The most frequent come first. */
export function requestsBetween(before: RequestCounts, after: RequestCounts): RequestCounts {
  const counts = [...after].map(([key, count]) => [key, count - (before.get(key) ?? 0)] as const);
  return new Map(counts.filter(([, count]) => count > 0).toSorted(([, a], [, b]) => b - a));
}

/** Dry runs are none. */
export function writesTo(resource: string, counts: RequestCounts): number {
  return WRITES.reduce((sum, verb) => sum + (counts.get(`${verb} ${resource}`) ?? 0), 0);
}
