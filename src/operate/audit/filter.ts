import { isRoutine } from '../../engine/events/rules/outbox.ts';
import type { AuditEntry } from '../../model/event.ts';
import { matchesSelector, parseSelector } from '../../model/selector.ts';

export interface EntryFilter {
  /** `NAMESPACE/NAME` of an app or a set. It need not exist any more. */
  readonly name?: string | undefined;
  readonly selector?: string | undefined;
  /** Words that must each occur in some field, in any case. */
  readonly search?: string | undefined;
  /** Also the starts of syncs, dry runs, and changes of status other than to Degraded. */
  readonly all?: boolean | undefined;
  /** Only the notifications that could not be delivered. */
  readonly undelivered?: boolean | undefined;
}

export interface EntryMatcher {
  /** Tests an entry's JSON, so that most entries need no parsing. It never rejects one that `matches` accepts. */
  readonly mayMatch: (line: string) => boolean;
  readonly matches: (entry: AuditEntry) => boolean;
}

/** JSON never escapes these characters, so a run of them in a field is in the entry's JSON too. */
const UNESCAPED_RUN = /[\w./@-]+/g;

function isNotable(entry: AuditEntry): boolean {
  return !isRoutine(entry) || entry.action === 'self-heal' || entry.outcome === 'Degraded';
}

function hasWords({ labels, ...fields }: AuditEntry, words: readonly string[]): boolean {
  const pairs = Object.entries(labels).map((label) => label.join('='));
  const text = [...Object.values(fields), ...pairs].join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}

export function entryMatcher({
  name,
  selector = '',
  search = '',
  all,
  undelivered,
}: EntryFilter): EntryMatcher {
  const requirements = parseSelector(selector);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const runs =
    [name, undelivered ? 'notify' : '', ...words].join(' ').toLowerCase().match(UNESCAPED_RUN) ?? [];
  return {
    mayMatch: (line) => runs.every((run) => line.toLowerCase().includes(run)),
    matches: (entry) =>
      (all || isNotable(entry)) &&
      (!undelivered || (entry.action === 'notify' && entry.outcome === 'Failed')) &&
      (name === undefined || entry.app === name || entry.applicationSet === name) &&
      (selector === '' || matchesSelector(requirements, entry.labels)) &&
      (words.length === 0 || hasWords(entry, words)),
  };
}
