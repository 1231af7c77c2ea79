import { parseDuration } from '../../formats/duration.ts';
import { fn, type Functions, metered, type TemplateFunction } from '../go/signature.ts';
import { parseTime, Time, UTC, type Zone } from '../go/time.ts';
import type { Value } from '../go/values.ts';
import { type Budget, TemplateError } from '../limits.ts';

const ZERO_TIME_MS = Date.parse('0001-01-01T00:00:00Z');
const STEPS_PER_ZONE = 1000;
const UNIT_SECONDS = Object.entries({ y: 31_536_000, mo: 2_592_000, d: 86_400, h: 3600, m: 60, s: 1 });

function needTime(value: Value): Time {
  if (value instanceof Time) return value;
  throw new TemplateError('expected a time');
}

/** Sprig treats an integer as Unix seconds, and any other value that is not a time as the current time. */
function timeOf(value: Value): Time {
  return value instanceof Time
    ? value
    : new Time(typeof value === 'bigint' ? Number(value) * 1000 : Date.now());
}

function zoneAt(ms: number, timeZone: string, budget: Budget): Zone {
  budget.spend(STEPS_PER_ZONE);
  const nameIn = (timeZoneName: 'short' | 'longOffset'): string =>
    new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName }).format(ms).split(' ').at(-1) ?? '';
  try {
    const [, sign = '+', hours = 0, minutes = 0] = /([-+])(\d+):(\d+)/.exec(nameIn('longOffset')) ?? [];
    return {
      name: nameIn('short'),
      offsetMinutes: Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)),
    };
  } catch {
    return UTC;
  }
}

function format(layout: string, value: Value, zone: string, budget: Budget): string {
  const { ms } = timeOf(value);
  return new Time(ms, zoneAt(ms, zone, budget)).format(layout);
}

function signedMs(text: string): number | undefined {
  const size = /^[-+]?(?:0$|[\d.]+[a-zµ])/.test(text) ? parseDuration(text.replace(/^[-+]/, '')) : undefined;
  return size !== undefined && text.startsWith('-') ? -size : size;
}

function modifying(must: boolean): TemplateFunction {
  return fn(['text', 'any'], (change, value) => {
    const { ms, zone } = needTime(value);
    const added = signedMs(change);
    if (added === undefined && must) throw new TemplateError('invalid duration');
    return new Time(ms + (added ?? 0), zone);
  });
}

function durationText(seconds: number): string {
  const size = Math.abs(seconds);
  const hours = size >= 3600 ? `${Math.floor(size / 3600)}h` : '';
  const minutes = size >= 60 ? `${Math.floor(size / 60) % 60}m` : '';
  return `${seconds < 0 ? '-' : ''}${hours}${minutes}${size % 60}s`;
}

function roundDuration(value: Value): string {
  let ms = value instanceof Time ? Date.now() - value.ms : 0;
  if (typeof value === 'string') ms = signedMs(value) ?? 0;
  if (typeof value === 'bigint') ms = Number(value) / 1e6;
  const seconds = Math.abs(ms) / 1000;
  const [unit, size] = UNIT_SECONDS.find(([, each]) => seconds > each) ?? ['s', Infinity];
  return `${Math.floor(seconds / size)}${unit}`;
}

const dateInZone = metered((budget) =>
  fn(['text', 'any', 'text'], (layout, value, zone) => format(layout, value, zone, budget)),
);

/** The local zone is always UTC, so that every worker generates the same Application. */
export const dates: Functions = {
  now: fn([], () => new Time(Date.now())),
  date: fn(['text', 'any'], (layout, value) => new Time(timeOf(value).ms).format(layout)),
  dateInZone,
  date_in_zone: dateInZone,
  htmlDate: fn(['any'], (value) => new Time(timeOf(value).ms).format('2006-01-02')),
  htmlDateInZone: metered((budget) =>
    fn(['any', 'text'], (value, zone) => format('2006-01-02', value, zone, budget)),
  ),
  dateModify: modifying(false),
  date_modify: modifying(false),
  mustDateModify: modifying(true),
  must_date_modify: modifying(true),
  toDate: fn(['text', 'text'], (layout, text) => parseTime(layout, text) ?? new Time(ZERO_TIME_MS)),
  mustToDate: fn(['text', 'text'], (layout, text) => {
    const time = parseTime(layout, text);
    if (time === undefined) throw new TemplateError('the date does not match the layout');
    return time;
  }),
  unixEpoch: fn(['any'], (value) => String(Math.floor(needTime(value).ms / 1000))),
  ago: fn(['any'], (value) => durationText(Math.round((Date.now() - timeOf(value).ms) / 1000))),
  duration: fn(['any'], (value) =>
    durationText(
      typeof value === 'bigint' || (typeof value === 'string' && /^[-+]?\d{1,10}$/.test(value))
        ? Number(value)
        : 0,
    ),
  ),
  durationRound: fn(['any'], roundDuration),
};
