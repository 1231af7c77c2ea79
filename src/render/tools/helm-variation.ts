import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RenderJob } from '../job.ts';
import { filesUnder } from '../../workspace/files/walk.ts';

/**
 * Template functions whose result depends on randomness, the time, map order or the network. Fields and variables do
 * not match.
 */
const VARYING =
  /(?<![\w.$"-])(?:rand[A-Z]\w*|uuidv4|shuffle|gen[A-Z]\w*|htpasswd|bcrypt|encryptAES|getHostByName|now|ago|date|dateInZone|date_in_zone|htmlDate\w*|durationRound|keys|values)(?![\w"-])/;
/** A template action, `{{ … }}`. Strings inside it may contain braces. */
const ACTION = /\{\{(?:"(?:[^"\\\n]|\\.){0,4096}"|`[^`]{0,65536}`|[^}]|\}(?!\}))*/g;

const LOOKUP = /(?<![\w.$"-])lookup(?![\w"-])/;

function calls(functions: RegExp, text: string): boolean {
  for (const [action] of text.matchAll(ACTION)) if (functions.test(action)) return true;
  return false;
}

/** Records on the job whether these templates may render differently each time, and whether they call `lookup`. */
export function noteCalls(job: RenderJob, texts: readonly string[]): void {
  job.varies ||= texts.some((text) => calls(VARYING, text));
  job.callsLookup ||= texts.some((text) => calls(LOOKUP, text));
}

/**
 * `noteCalls` for all files of a chart, values included, since `tpl` can run them. A packaged subchart is assumed to do
 * both.
 */
export function noteChartCalls(job: RenderJob, root: string, dir: string): void {
  for (const file of filesUnder(root, dir)) {
    if (file.endsWith('.tgz')) job.varies = job.callsLookup = true;
    if (job.varies && job.callsLookup) return;
    if (!file.startsWith('.git/')) noteCalls(job, [readFileSync(join(dir, file), 'utf8')]);
  }
}
