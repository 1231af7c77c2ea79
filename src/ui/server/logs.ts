import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from 'hono';
import { stream } from 'hono/streaming';
import { z } from 'zod';
import type { Application } from '../../model/application.ts';
import { readAppLogs } from '../../operate/inspect/app-logs.ts';
import type { Installation } from '../../operate/installation.ts';
import type { LogMessage } from '../api.ts';
import { problemOf } from './problem.ts';
import { parsed } from './requests.ts';

const BATCH_MS = 100;
/** Past this many unsent lines, the oldest are dropped: a page could not show them either. */
const MOST_UNSENT = 20_000;
const LONGEST_LINE = 10_000;
/** The API server checks rights only when a stream opens. So with sign-in, the page must open it again this often. */
const RENEW_MS = 45_000;

const optionsSchema = z.object({
  kind: z.string().optional(),
  name: z.string().optional(),
  follow: z.stringbool().optional(),
  previous: z.stringbool().optional(),
  tail: z.coerce.number().int().min(1).max(1000).default(1000),
});

/** One `LogMessage` a line, until the log ends or the page leaves. */
export function streamLogs(context: Context, installation: Installation, app: Application): Response {
  const options = parsed(optionsSchema, context.req.query());
  context.header('content-type', 'application/x-ndjson');
  return stream(context, async (output) => {
    const left = new AbortController();
    output.onAbort(() => left.abort());
    let unsent: LogMessage[] = [];
    const send = (message: LogMessage): void => {
      if (unsent.push(message) > MOST_UNSENT)
        unsent = [{ gap: 'some lines came too fast to be shown' }, ...unsent.slice(MOST_UNSENT / 2)];
    };
    const renew = (): void => {
      send({ renew: true });
      left.abort();
    };
    const renewal = installation.home.onBehalfOf && setTimeout(renew, RENEW_MS);
    const reading = { isOver: false };
    void readAppLogs(installation, app, options, {
      onLine: (line) => {
        const text = line.text.length > LONGEST_LINE ? `${line.text.slice(0, LONGEST_LINE)}…` : line.text;
        send({ line: { ...line, text } });
      },
      onGap: (gap) => send({ gap }),
      signal: AbortSignal.any([left.signal, installation.signal]),
    })
      .catch((error: unknown) => send({ problem: problemOf(error) }))
      .finally(() => {
        reading.isOver = true;
        clearTimeout(renewal);
        // After one container's error, the others' streams are still open.
        left.abort();
      });
    while (!reading.isOver || unsent.length > 0) {
      await sleep(BATCH_MS);
      const batch = unsent.splice(0);
      if (batch.length > 0)
        await output.write(batch.map((message) => `${JSON.stringify(message)}\n`).join(''));
    }
  });
}
