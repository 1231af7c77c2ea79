import { isRecord } from '../../../formats/fields.ts';
import { toJson } from '../../../formats/json.ts';
import type { Health } from '../../../model/application.ts';
import type { KubeObject } from '../../../model/object.ts';
import { isBehind } from './generation.ts';
import type { Description, Sign, Value } from './signs.ts';
import {
  explain,
  health,
  readConditions,
  STALE,
  type StatusCondition,
  struggling,
  valuesAt,
} from './status.ts';

const IN_ORDER = [
  ['busy', 'Progressing'],
  ['degraded', 'Degraded'],
  ['missing', 'Missing'],
  ['unknown', 'Unknown'],
] as const;

interface Subject {
  readonly object: KubeObject;
  /** The conditions that are not for an older generation. */
  readonly conditions: readonly StatusCondition[];
  /** The text of the operator's message field. */
  readonly remark: string;
}

interface Reading {
  /** Whether the object matches the sign. */
  readonly shown: boolean;
  /** The relevant part of the object's status, for the health message. May be empty. */
  readonly found: string;
}

function isOneOf(value: unknown, values: readonly Value[]): boolean {
  return values.some((each) =>
    each instanceof RegExp ? typeof value === 'string' && each.test(value) : each === value,
  );
}

function isSet(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

function countOf(object: KubeObject, path: string): number {
  const [found] = valuesAt(object, path);
  return typeof found === 'number' ? found : 0;
}

function joined(...parts: readonly string[]): string {
  return [...new Set(parts)].filter(Boolean).join(': ');
}

function read(sign: Sign, subject: Subject): Reading {
  const { object, conditions, remark } = subject;
  if ('condition' in sign) {
    const named = conditions.filter(({ type }) => sign.condition === '*' || sign.condition === type);
    const match = named.find(
      ({ status, reason }) =>
        status === sign.status && (sign.reasons.length === 0 || isOneOf(reason, sign.reasons)),
    );
    const nearest = match ?? named[0];
    return { shown: match !== undefined, found: nearest ? explain(nearest) : remark };
  }
  if ('field' in sign) {
    const values = valuesAt(object, sign.field);
    const match = values.find((each) => (sign.values.length > 0 ? isOneOf(each, sign.values) : isSet(each)));
    const nearest = match ?? values.find(isSet);
    const text =
      typeof nearest === 'string' ? nearest : typeof nearest === 'object' ? 'set' : toJson(nearest ?? null);
    const found = nearest === undefined ? '' : `${sign.field} is ${text}`;
    return { shown: match !== undefined, found: text === remark ? remark : joined(found, remark) };
  }
  if ('count' in sign) {
    const [count, wanted] = [countOf(object, sign.count), countOf(object, sign.reaches)];
    return { shown: count >= wanted, found: `${sign.count} is ${count} of ${wanted}` };
  }
  if ('not' in sign) {
    const { shown, found } = read(sign.not, subject);
    return { shown: !shown, found };
  }
  const readings = ('all' in sign ? sign.all : sign.any).map((each) => read(each, subject));
  const decisive = readings.find(({ shown }) => shown === 'any' in sign);
  return decisive ?? { shown: 'all' in sign, found: readings[0]?.found ?? '' };
}

/** Words for what is awaited, such as `Ready to be True`. */
function describeSign(sign: Sign, verb = 'to'): string {
  if ('condition' in sign) {
    const reasons = sign.reasons.length > 0 ? ` (${sign.reasons.join(' or ')})` : '';
    return `${sign.condition === '*' ? 'a condition' : sign.condition} ${verb} be ${sign.status}${reasons}`;
  }
  if ('field' in sign) return `${sign.field} ${verb} be ${sign.values.join(' or ') || 'set'}`;
  if ('count' in sign) return `${sign.count} ${verb} reach ${sign.reaches}`;
  if ('not' in sign) return describeSign(sign.not, 'not to');
  return ('all' in sign ? sign.all : sign.any)
    .map((each) => describeSign(each, verb))
    .join('all' in sign ? ' and ' : ', or ');
}

/** Evaluates an object's health from the declarative description of its kind. */
export function describedHealth(description: Description, object: KubeObject): Health {
  const { generation = 'status.observedGeneration', message, healthy } = description;
  const isOld = (observed: unknown): boolean => generation !== false && isBehind(observed, object);
  const everyCondition = readConditions(
    valuesAt(object, `${description.conditions ?? 'status.conditions'}.*`),
  );
  const subject: Subject = {
    object,
    conditions: everyCondition.filter(({ observedGeneration }) => !isOld(observedGeneration || undefined)),
    remark: valuesAt(object, message ?? 'status.message').find((each) => typeof each === 'string') ?? '',
  };
  const first = (signs: readonly Sign[] = []): Reading | undefined =>
    signs.map((sign) => read(sign, subject)).find(({ shown }) => shown);

  const pause = first(description.suspended);
  // An operator may ignore an object whose spec suspends it, so a stale generation does not matter then. A pause that
  // only the status reports may be out of date, so the generation is checked first.
  const withoutStatus: Subject = { object: { ...object, status: undefined }, conditions: [], remark: '' };
  const isSuspendedBySpec = description.suspended?.some((sign) => read(sign, withoutStatus).shown) ?? false;
  if (!isSuspendedBySpec && generation !== false && valuesAt(object, generation).some(isOld)) return STALE;
  if (pause) return health('Suspended', pause.found);
  if (healthy.length > 0 && !(isRecord(object['status']) && isSet(object['status'])))
    return health(
      'Progressing',
      `Waiting for ${describeSign({ all: healthy })}: its operator has not answered yet`,
    );
  for (const [list, status] of IN_ORDER) {
    const reading = first(description[list]);
    if (reading) return health(status, reading.found);
  }
  const struggle = first(description.struggling);
  if (struggle) return struggling(struggle.found);
  const work = first(description.progressing);
  if (work) return health('Progressing', work.found);
  const lacking = healthy.find((sign) => !read(sign, subject).shown);
  if (lacking === undefined) return health('Healthy');
  if (read(lacking, { ...subject, conditions: everyCondition }).shown) return STALE;
  return health('Progressing', joined(`Waiting for ${describeSign(lacking)}`, read(lacking, subject).found));
}
