import { Readable } from 'node:stream';
import { type Context, Hono } from 'hono';
import { z } from 'zod';
import type { AuditEntry } from '../../model/event.ts';
import { parseName } from '../../operate/apps.ts';
import { auditCsvChunks } from '../../operate/audit/csv.ts';
import { type AuditFilter, openAudit } from '../../operate/audit/read.ts';
import { type Installation, withConsoleRights } from '../../operate/installation.ts';
import type { AuditPage } from '../api.ts';
import type { Visibility } from './fleet/visibility.ts';
import { parsed } from './requests.ts';

const MOST_SHOWN = 500;
const DAY_MS = 86_400_000;

const querySchema = z.object({
  app: z.string().optional(),
  search: z.string().max(500).optional(),
  days: z.preprocess((text) => text || 7, z.coerce.number().positive()),
  all: z.string().optional(),
});

export function auditRoutes(installation: Installation, visibility: Visibility): Hono {
  const reader = withConsoleRights(installation);

  function filterOf({ req }: Context): AuditFilter {
    const { app, search, days, all } = parsed(querySchema, req.query());
    const id = app ? parseName(installation, app, 'an app') : undefined;
    return { name: id && `${id.namespace}/${id.name}`, search, sinceMs: days * DAY_MS, all: all === 'true' };
  }

  /** Keeps the entries about what this person may read, or could read if it still existed. */
  async function* visible(batches: AsyncIterable<AuditEntry[]>): AsyncGenerator<AuditEntry[]> {
    for await (const batch of batches) {
      const maySee = await visibility({
        applications: batch.flatMap(({ app }) => app || []),
        applicationsets: batch.flatMap(({ app, applicationSet }) => (app ? [] : applicationSet)),
      });
      yield batch.filter(({ app, applicationSet }) =>
        app ? maySee.applications(app) : maySee.applicationsets(applicationSet),
      );
    }
  }

  async function pageOf(filter: AuditFilter): Promise<AuditPage> {
    const [audit, failures] = await Promise.all([
      openAudit(reader, filter),
      openAudit(reader, { name: filter.name, sinceMs: filter.sinceMs, undelivered: true }),
    ]);
    let [entries, undelivered] = [[] as AuditEntry[], 0];
    for await (const batch of visible(audit.batches('newest first', MOST_SHOWN + 1))) {
      entries = entries.concat(batch);
      if (entries.length > MOST_SHOWN) break;
    }
    for await (const batch of visible(failures.batches('newest first'))) undelivered += batch.length;
    return {
      entries: entries.slice(0, MOST_SHOWN),
      hasOlder: entries.length > MOST_SHOWN,
      gaps: audit.gaps,
      undelivered,
    };
  }

  return new Hono()
    .get('/', async (context) => context.json(await pageOf(filterOf(context))))
    .get('/csv', async (context) => {
      // An export reads each part once, and would only push the pages' entries out of the cache.
      const audit = await openAudit({ ...reader, auditCache: undefined }, filterOf(context));
      const chunks = Readable.from(auditCsvChunks(visible(audit.batches('oldest first'))), {
        objectMode: false,
      });
      // With chunked encoding, an error part-way fails the download instead of leaving a file that looks whole.
      const headers = { 'content-type': 'text/csv; charset=utf-8', 'transfer-encoding': 'chunked' };
      return context.body(Readable.toWeb(chunks) as ReadableStream, 200, headers);
    });
}
