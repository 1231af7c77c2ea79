import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../formats/duration.ts';
import { toJson } from '../formats/json.ts';
import { shortRevisions } from '../messages/phrases.ts';
import type { AuditEntry } from '../model/event.ts';
import { parseName } from '../operate/apps.ts';
import { actorOf, auditCsvChunks } from '../operate/audit/csv.ts';
import { openAudit } from '../operate/audit/read.ts';
import { isDataFormat, note, type Row, table } from '../operate/terminal/text.ts';
import { someOf } from '../state/conditions.ts';
import { writeYaml } from '../yaml/write.ts';
import { appCommand, operate, type OperatingOptions, outputOption, selectorOption } from './operating.ts';

interface Options extends OperatingOptions {
  readonly output: string;
  readonly selector?: string;
  readonly since?: number;
  readonly all?: boolean;
}

const HEADER = ['TIME', 'ACTION', 'OUTCOME', 'NAME', 'REVISION', 'ACTOR', 'DETAILS'];

/** A bare number is refused: `--since 7` would mean seconds. */
function ageMs(value: string): number {
  const ms = parseDuration(value.replace(/^(\d{1,4})d/, (_, days: string) => `${Number(days) * 24}h`));
  if (ms === undefined || /^\s*\d+\s*$/.test(value))
    throw new InvalidArgumentError(
      'It must be a duration in days, hours or minutes, such as 14d, 12h or 30m.',
    );
  return ms;
}

function rowOf(entry: AuditEntry): Row {
  const { time, action, app, applicationSet, revision, outcome, reason, resources } = entry;
  const details = [someOf(resources), reason].filter(Boolean).join(': ').replace(/\s+/g, ' ');
  const revisions = shortRevisions(revision.split(', '));
  return [
    time.replace(/\.\d+/, ''),
    action,
    outcome,
    app || applicationSet,
    revisions,
    actorOf(entry),
    details,
  ];
}

/** One document in this format, a batch at a time. A table's columns are aligned within each batch. */
export async function* chunksOf(
  batches: AsyncIterable<AuditEntry[]>,
  format: string,
): AsyncGenerator<string> {
  if (format === 'csv') return yield* auditCsvChunks(batches);
  let isFirst = true;
  for await (const batch of batches) {
    if (format === 'json') yield `${isFirst ? '[' : ','}${toJson(batch, 2).slice(1, -2)}`;
    else if (format === 'yaml') yield writeYaml(batch);
    else yield `${table([...(isFirst ? [HEADER] : []), ...batch.map(rowOf)]).join('\n')}\n`;
    isFirst = false;
  }
  if (isFirst && isDataFormat(format)) yield '[]\n';
  else if (isFirst) note('The audit trail has no such entry.');
  else if (format === 'json') yield '\n]\n';
}

export function register(program: Command): void {
  appCommand(program, 'audit', 'List what was synced, rolled back, approved and deleted, and by whom')
    .argument('[app]', 'an Application or an ApplicationSet, also one that is gone')
    .addOption(
      new Option('--since <duration>', 'how far back, such as 7d or 12h (default: all 90 days)').argParser(
        ageMs,
      ),
    )
    .addOption(selectorOption())
    .option('--all', 'also the starts of syncs, dry runs, and every change of status')
    .addOption(outputOption('wide', 'json', 'yaml', 'csv'))
    .action((app: string | undefined, options: Options) =>
      operate(options, async (installation) => {
        const { selector, since: sinceMs, all, output } = options;
        const id = app === undefined ? undefined : parseName(installation, app, 'an app');
        const name = id && `${id.namespace}/${id.name}`;
        const audit = await openAudit(installation, { name, selector, sinceMs, all });
        audit.gaps.forEach(note);
        for await (const chunk of chunksOf(audit.batches('oldest first'), output))
          // Waits for a slow reader, so that unwritten text does not pile up. A reader that has left ends the listing.
          if (await new Promise((resolve) => process.stdout.write(chunk, resolve))) break;
      }),
    );
}
