import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { z } from 'zod';
import { InputError } from '../../messages/errors.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { fieldAt, isRecord } from '../../formats/fields.ts';

const releaseSchema = z.object({
  version: z.string(),
  urls: z.tuple([z.string()], z.string()),
});

export type Release = z.infer<typeof releaseSchema>;

export interface ChartIndex {
  readonly text: string;
  /** The headers for a conditional request: `If-None-Match` or `If-Modified-Since`. */
  readonly conditions: Readonly<Record<string, string | undefined>>;
  /** The releases of each chart, parsed on first use. */
  readonly releases: Map<string, Release[]>;
}

/** The releases of one chart in the text of an `index.yaml`. */
export function releasesIn(index: string, chart: string, url: string): Release[] {
  const listed = fieldAt(parse(sectionOf(index, chart)), chart) ?? fromWhole(index, chart, url);
  // Like Helm, skip a release that is not valid.
  return [listed].flat().flatMap((release) => releaseSchema.safeParse(release).data ?? []);
}

/**
 * Cuts out one chart's section, if the index has the layout that Helm writes. A public index can be tens of megabytes.
 */
function sectionOf(index: string, chart: string): string {
  const start = index.indexOf(`\n  ${chart}:\n  - `);
  if (start < 0) return '';
  const end = /\n(?: {2})?[^\s#-]/g;
  end.lastIndex = start + 1;
  return index.slice(start, end.exec(index)?.index);
}

function fromWhole(index: string, chart: string, url: string): unknown {
  const entries = fieldAt(parse(index), 'entries');
  if (!isRecord(entries)) throw new InputError(`${url} is not a chart repository: its index.yaml is invalid`);
  if (Object.hasOwn(entries, chart)) return entries[chart];
  throw new InputError(`${url} has no chart "${chart}"${didYouMean(chart, Object.keys(entries))}`);
}

/** Parses every scalar as a string, so that version 1.10 does not become 1.1. */
function parse(text: string): unknown {
  try {
    return load(text, { schema: FAILSAFE_SCHEMA, json: true });
  } catch {
    return undefined;
  }
}
