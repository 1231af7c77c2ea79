// A full trail has about a million entries, which no process should hold at once. So it is read a part at a time.
import { compareText } from '../../formats/compare-text.ts';
import type { AuditEntry } from '../../model/event.ts';
import { HEAD, KEPT_MS, type Part, partName, type Tier, tierOf } from '../../state/trail/layout.ts';
import { entriesIn, readHead, readPart } from '../../state/trail/read.ts';
import { type EntryFilter, entryMatcher } from './filter.ts';
import type { Installation } from '../installation.ts';

export interface AuditFilter extends EntryFilter {
  readonly sinceMs?: number | undefined;
}

export interface Audit {
  /** Says what the trail has dropped for lack of room, within the time that was asked for. */
  readonly gaps: string[];
  /** The matching entries. No batch is empty, and a reader that stops early saves reading the other parts. */
  batches(order: 'oldest first' | 'newest first', leastSize?: number): AsyncGenerator<AuditEntry[]>;
}

const USUAL_BATCH = 10_000;
const NOTIFICATIONS_TIER = tierOf({ action: 'notify' } as AuditEntry);
const TIER_NAMES: Readonly<Record<Tier, string>> = {
  decisions: 'approvals, rollbacks, holds and deletions',
  deployments: 'syncs and rollouts',
  routine: 'self-heals and changes of status',
};

export async function openAudit(
  { client: home, namespace, auditCache }: Installation,
  { sinceMs = KEPT_MS, ...filter }: AuditFilter,
): Promise<Audit> {
  const access = { home, namespace };
  const { mayMatch, matches } = entryMatcher(filter);
  const since = new Date(Date.now() - Math.min(sinceMs, KEPT_MS)).toISOString();
  const matchesIn = (text: string, name: string): AuditEntry[] =>
    entriesIn(text.split('\n').filter(mayMatch).join('\n'), name).filter(matches);
  const matchesOf = (part: Part): Promise<AuditEntry[]> => {
    const read = async (): Promise<AuditEntry[]> => matchesIn(await readPart(access, part), partName(part));
    return auditCache?.forceFetch(JSON.stringify([part, filter]), { context: read }) ?? read();
  };

  // The head is read first: an entry that moves to a part meanwhile is then seen twice, and never missed.
  const { index, lines } = await readHead(access);
  const parts = index.parts.filter(
    ({ newest, tier }) => newest >= since && (!filter.undelivered || tier === NOTIFICATIONS_TIER),
  );
  return {
    gaps: Object.entries(index.dropped ?? {})
      .filter(([, time]) => time >= since)
      .map(
        ([tier, time]) =>
          `The trail was full, and has dropped the ${TIER_NAMES[tier as Tier]} up to ${time}.`,
      ),
    async *batches(order, leastSize = USUAL_BATCH) {
      const [sign, start] = order === 'oldest first' ? ([1, 'oldest'] as const) : ([-1, 'newest'] as const);
      const compare = (a: string, b: string): number => sign * compareText(a, b);
      const seen = new Set<string>();
      let waiting: AuditEntry[] = [];
      const take = (entries: readonly AuditEntry[]): void => {
        const fresh = entries.filter(({ id, time }) => time >= since && !seen.has(id) && seen.add(id));
        waiting = waiting.concat(fresh).sort((a, b) => compare(a.time, b.time));
      };
      take(matchesIn(lines, HEAD));
      for (const part of parts.toSorted((a, b) => compare(a[start], b[start]))) {
        // Parts overlap in time. Only the entries before the next part's start are in their final order.
        const ready = waiting.findLastIndex(({ time }) => compare(time, part[start]) < 0) + 1;
        if (ready >= leastSize) yield waiting.splice(0, ready);
        take(await matchesOf(part));
      }
      if (waiting.length > 0) yield waiting;
    },
  };
}

/** All matching entries, the oldest first. Use it only with a filter that few entries pass. */
export async function readAudit(
  installation: Installation,
  filter: AuditFilter,
): Promise<{ readonly entries: AuditEntry[]; readonly gaps: string[] }> {
  const audit = await openAudit(installation, filter);
  const { value: entries = [] } = (await audit.batches('oldest first', Infinity).next()) as {
    value?: AuditEntry[];
  };
  return { entries, gaps: audit.gaps };
}
