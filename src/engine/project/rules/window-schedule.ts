import { Cron } from 'croner';
import { parseDuration } from '../../../formats/duration.ts';
import { messageOf } from '../../../messages/errors.ts';
import type { SyncWindow } from '../../../model/project.ts';

const MAX_SCHEDULE_LENGTH = 500;
const FIVE_FIELDS = /^[\w*?,/-]+(\s+[\w*?,/-]+){4}$/;
const ZONE_PREFIX = /^(?:CRON_)?TZ=(\S+)\s+/;
const MINUTE_MS = 60_000;

export interface WindowSchedule {
  readonly window: SyncWindow;
  /** Whether the window is open at a time, and the next time at which that can change. */
  readonly at: (ms: number) => { readonly open: boolean; readonly untilMs: number };
}

function isTimeZone(timeZone: string): boolean {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone !== '';
  } catch {
    return false;
  }
}

function stateAt(cron: Cron, durationMs: number, ms: number): { open: boolean; untilMs: number } {
  const startAfter = (time: number): number => cron.nextRun(new Date(time))?.getTime() ?? Infinity;
  let start = startAfter(ms - durationMs);
  if (start > ms) return { open: false, untilMs: start };
  // Openings may overlap, so find the latest one that has begun, by binary search.
  for (let step = ms - start; step >= MINUTE_MS / 2; step = Math.floor(step / 2)) {
    const later = startAfter(start + step - 1);
    if (later > start && later <= ms) start = later;
    else if (startAfter(start) > ms) break;
  }
  return { open: true, untilMs: start + durationMs };
}

/** Reads a window's kind, schedule, duration and time zone, or says what is wrong with them. */
export function readWindow(window: SyncWindow): WindowSchedule | { readonly problem: string } {
  if (window.kind !== 'allow' && window.kind !== 'deny') {
    return { problem: `kind "${window.kind ?? ''}" is neither allow nor deny` };
  }
  const durationMs = parseDuration(window.duration ?? '');
  if (durationMs === undefined || /^0*[1-9]\d*$/.test(window.duration?.trim() ?? '')) {
    return { problem: `duration "${window.duration ?? ''}" is not a duration such as 1h30m` };
  }
  const schedule = (window.schedule ?? '').trim();
  const timezone = ZONE_PREFIX.exec(schedule)?.[1] ?? (window.timeZone || 'UTC');
  if (!isTimeZone(timezone)) return { problem: `timeZone "${timezone}" is not a zone such as Europe/Paris` };
  const fields = schedule.replace(ZONE_PREFIX, '').replaceAll('?', '*');
  if (fields.length > MAX_SCHEDULE_LENGTH || !FIVE_FIELDS.test(fields)) {
    return { problem: `schedule "${schedule.slice(0, 100)}" is not five cron fields` };
  }
  try {
    const cron = new Cron(fields, { timezone, sloppyRanges: true });
    if (cron.nextRun(new Date(0)) === null)
      return { problem: `schedule "${schedule}" never matches any date` };
    return { window, at: (ms) => stateAt(cron, durationMs, ms) };
  } catch (error) {
    return { problem: `schedule "${schedule}": ${messageOf(error).replace('CronPattern: ', '')}` };
  }
}
