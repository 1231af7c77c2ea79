import { stringify } from 'csv-stringify/sync';
import type { AuditEntry } from '../../model/event.ts';

const COLUMNS = [
  'time',
  'action',
  'actor',
  'app',
  'applicationSet',
  'revision',
  'outcome',
  'reason',
  'resources',
];

export function actorOf({ actor, claimed }: AuditEntry): string {
  return claimed ? `${actor} (claimed)` : actor;
}

/** A spreadsheet would run `=…` as a formula, and show the revision `1.10` as 1.1. A leading quote prevents both. */
export function auditCsv(entries: readonly AuditEntry[], header = true): string {
  const asText = (text: string): string =>
    /^\s*\d+(?:\.\d+)?(?:e\d+)?$|^\s+[=+@-]/i.test(text) ? `'${text}` : text;
  const rows = entries.map((entry) => ({
    ...entry,
    actor: actorOf(entry),
    resources: entry.resources.join('; '),
  }));
  return stringify(rows, {
    header,
    columns: COLUMNS,
    escape_formulas: true,
    quoted_match: /[;\t\r]/,
    cast: { string: asText },
  });
}

/** One file, in pieces. */
export async function* auditCsvChunks(batches: AsyncIterable<AuditEntry[]>): AsyncGenerator<string> {
  yield auditCsv([]);
  for await (const batch of batches) yield auditCsv(batch, false);
}
