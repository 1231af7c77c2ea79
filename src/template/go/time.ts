import { TemplateError } from '../limits.ts';
import { Duration } from './duration.ts';
import { Struct, type Value } from './values.ts';

export interface Zone {
  readonly name: string;
  readonly offsetMinutes: number;
}

export const UTC: Zone = { name: 'UTC', offsetMinutes: 0 };

/** The zone that `TZ` names, as in Go, but with its offset for a name. */
function localZoneAt(ms: number): Zone {
  const offsetMinutes = -new Date(ms).getTimezoneOffset();
  return offsetMinutes === 0 ? UTC : { name: '', offsetMinutes };
}

const MINUTE = 60_000;
const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
/** The parts of Go's reference time, `Mon Jan 2 15:04:05 MST 2006`. */
const PART =
  /(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|0[1-6]|15|_2(?!006)|[1-5]|PM|pm|[-Z]07(?::?00)?|[.,](?:0{1,9}|9{1,9})(?!\d))/;

function two(value: number, fill = '0'): string {
  return String(value).padStart(2, fill);
}

function offsetText(part: string, minutes: number): string {
  if (part.startsWith('Z') && minutes === 0) return 'Z';
  const size = Math.abs(minutes);
  return (minutes < 0 ? '-' : '+') + two(Math.floor(size / 60)) + part.slice(3).replace('00', two(size % 60));
}

export class Time extends Struct {
  readonly type = 'time.Time';
  readonly ms: number;
  readonly zone: Zone;
  /** The time shifted by the zone's offset, so that its UTC fields give the local time. */
  readonly #clock: Date;

  constructor(ms: number, zone = UTC) {
    super();
    this.ms = ms;
    this.zone = zone;
    this.#clock = new Date(ms + zone.offsetMinutes * MINUTE);
    if (Number.isNaN(this.#clock.getTime())) throw new TemplateError('the time is out of range');
  }

  format(layout: string): string {
    const clock = this.#clock;
    const [year, month, day, hour] = [
      clock.getUTCFullYear(),
      clock.getUTCMonth(),
      clock.getUTCDate(),
      clock.getUTCHours(),
    ];
    const numbers = [
      month + 1,
      day,
      hour % 12 || 12,
      clock.getUTCMinutes(),
      clock.getUTCSeconds(),
      year % 100,
    ];
    const named: Record<string, string | undefined> = {
      January: MONTHS[month],
      Jan: MONTHS[month]?.slice(0, 3),
      Monday: DAYS[clock.getUTCDay()],
      Mon: DAYS[clock.getUTCDay()]?.slice(0, 3),
      MST: this.zone.name || offsetText('-0700', this.zone.offsetMinutes),
      2006: String(year).padStart(4, '0'),
      '002': String((Date.UTC(year, month, day) - Date.UTC(year, 0, 0)) / (1440 * MINUTE)).padStart(3, '0'),
      15: two(hour),
      _2: two(day, ' '),
      PM: hour < 12 ? 'AM' : 'PM',
      pm: hour < 12 ? 'am' : 'pm',
    };
    return layout.replace(new RegExp(PART, 'g'), (part) => {
      if (/^[-Z]/.test(part)) return offsetText(part, this.zone.offsetMinutes);
      if (!/^[.,]/.test(part))
        return named[part] ?? String(numbers[Number(part) - 1]).padStart(part.length, '0');
      const digits = String(clock.getUTCMilliseconds()).padStart(3, '0').padEnd(9, '0');
      const fraction = part.charAt(0) + digits.slice(0, part.length - 1);
      return part.endsWith('9') ? fraction.replace(/[.,]?0*$/, '') : fraction;
    });
  }

  call(method: string, [argument]: readonly Value[]): Value {
    const part = new Map(
      Object.entries({ Year: '2006', Day: '2', Hour: '15', Minute: '4', Second: '5', YearDay: '002' }),
    ).get(method);
    if (part !== undefined) return BigInt(this.format(part));
    if (method === 'Month' || method === 'Weekday')
      return this.format(method === 'Month' ? 'January' : 'Monday');
    if (method === 'Unix' || method === 'UnixMilli')
      return BigInt(Math.floor(this.ms / (method === 'Unix' ? 1000 : 1)));
    if (method === 'UTC') return new Time(this.ms);
    if (method === 'Local') return new Time(this.ms, localZoneAt(this.ms));
    if (method === 'String') return this.toString();
    if (argument instanceof Time) return this.#against(method, argument);
    if (method === 'Add' && argument instanceof Duration) return new Time(this.ms + argument.ms, this.zone);
    if (method === 'Add' && typeof argument === 'bigint')
      return new Time(this.ms + Number(argument) / 1e6, this.zone);
    return method === 'Format' && typeof argument === 'string' ? this.format(argument) : undefined;
  }

  #against(method: string, other: Time): Value {
    if (method === 'Sub') return new Duration(this.ms - other.ms);
    if (method === 'Before') return this.ms < other.ms;
    if (method === 'After') return this.ms > other.ms;
    return method === 'Equal' ? this.ms === other.ms : undefined;
  }

  toString(): string {
    return this.format('2006-01-02 15:04:05.999999999 -0700 MST');
  }

  toJSON(): string {
    return this.format('2006-01-02T15:04:05.999999999Z07:00');
  }
}

const FIELD_OF: Readonly<Record<string, number>> = {
  2006: 0,
  '06': 0,
  '01': 1,
  1: 1,
  '02': 2,
  2: 2,
  _2: 2,
  15: 3,
  '03': 3,
  3: 3,
  '04': 4,
  4: 4,
  '05': 5,
  5: 5,
};

function patternOf(part: string): RegExp {
  if (part === '2006') return /^\d{4}/;
  if (part === '5' || part === '05') return /^\d\d?(?:[.,]\d+)?/;
  if (/^[-Z]/.test(part)) return /^(?:Z|[-+]\d\d(?::?\d\d)?)/;
  if (/^[.,]/.test(part)) return /^/;
  if (Object.hasOwn(FIELD_OF, part)) return part.startsWith('0') ? /^\d\d/ : /^ ?\d\d?/;
  return /^[a-z]+/i;
}

/** Parses a time with a Go layout. Returns undefined if the text does not match. */
export function parseTime(layout: string, text: string): Time | undefined {
  const fields = [0, 1, 1, 0, 0, 0];
  let [rest, zone, half] = [text, UTC, ''];
  for (const [index, part] of layout.split(PART).entries()) {
    const read = index % 2 === 0 ? part : patternOf(part).exec(rest)?.[0];
    if (read === undefined || !rest.startsWith(read)) return undefined;
    rest = rest.slice(read.length);
    if (index % 2 === 0) continue;
    const field = FIELD_OF[part];
    if (field !== undefined)
      fields[field] = Number(read.replace(',', '.')) + (part === '06' ? (read < '69' ? 2000 : 1900) : 0);
    else if (part.startsWith('Jan')) fields[1] = MONTHS.findIndex((name) => name.startsWith(read)) + 1;
    else if (/^pm$/i.test(part)) half = read.toLowerCase();
    else if (/^[-+]/.test(read)) {
      const minutes =
        Number(`${read.charAt(0)}1`) * (Number(read.slice(1, 3)) * 60 + Number(read.slice(3).slice(-2)));
      zone = minutes === 0 ? UTC : { name: '', offsetMinutes: minutes };
    }
  }
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = fields;
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  if (rest !== '' || date.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second >= 60)
    return undefined;
  const hours = half === '' ? hour : (hour % 12) + (half === 'pm' ? 12 : 0);
  return new Time(
    date.getTime() + (hours * 60 + minute - zone.offsetMinutes) * MINUTE + Math.round(second * 1000),
    zone,
  );
}
