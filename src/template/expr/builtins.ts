import { parseDuration } from '../../formats/duration.ts';
import { Duration } from '../go/duration.ts';
import { identityOf, writeJson } from '../go/json.ts';
import { print } from '../go/print.ts';
import { fn, type Functions, variadic } from '../go/signature.ts';
import { parseTime, type Time } from '../go/time.ts';
import { isNil, sortedEntries, typeOf, type Value } from '../go/values.ts';
import { checkLength, TemplateError } from '../limits.ts';
import { isNumber, order } from './operators.ts';

export const RFC3339 = '2006-01-02T15:04:05Z07:00';

function refuse(what: string): never {
  throw new TemplateError(`the argument is not ${what}`);
}

export function truthOf(value: Value): boolean {
  if (typeof value === 'boolean') return value;
  throw new TemplateError(`expected true or false, got ${typeOf(value)}`);
}

export function readTime(text: string, layout = RFC3339): Time {
  return parseTime(layout, text) ?? refuse(`a time such as ${layout}`);
}

export function replaceAll(text: string, old: string, by: string): string {
  const parts = text.split(old);
  checkLength(text.length + parts.length * by.length);
  return parts.join(by);
}

function numberOf(value: Value): number {
  const number = isNumber(value) || (typeof value === 'string' && value !== '') ? Number(value) : Number.NaN;
  return Number.isFinite(number) ? number : refuse('a number');
}

function lengthOf(value: Value): bigint {
  if (typeof value === 'string' || Array.isArray(value)) return BigInt(Array.from<Value>(value).length);
  return value instanceof Map ? BigInt(value.size) : refuse('a list, a map or a text');
}

/** Nil for a key or an index that is not there. */
export function itemOf(container: Value, key: Value): Value {
  if (container instanceof Map) return (typeof key === 'string' ? container.get(key) : null) ?? null;
  return Array.isArray(container) && isNumber(key) ? (container.at(Number(key)) ?? null) : null;
}

type Predicate = (items: readonly Value[], ask: (item: Value) => Value) => Value;

const holding = (...[items, ask]: Parameters<Predicate>): Value[] =>
  items.filter((item) => truthOf(ask(item)));

/** The functions that evaluate their second argument for each item of the first. */
export const PREDICATES: ReadonlyMap<string, Predicate> = new Map<string, Predicate>([
  ['all', (items, ask) => items.every((item) => truthOf(ask(item)))],
  ['any', (items, ask) => items.some((item) => truthOf(ask(item)))],
  ['none', (items, ask) => !items.some((item) => truthOf(ask(item)))],
  ['one', (items, ask) => holding(items, ask).length === 1],
  ['count', (items, ask) => BigInt(holding(items, ask).length)],
  ['filter', holding],
  ['find', (items, ask) => items.find((item) => truthOf(ask(item))) ?? null],
  ['findLast', (items, ask) => items.findLast((item) => truthOf(ask(item))) ?? null],
  ['map', (items, ask) => items.map(ask)],
]);

export const FUNCTIONS: Functions = {
  len: fn(['any'], lengthOf),
  get: fn(['any', 'any'], itemOf),
  first: fn(['any'], (list) => itemOf(list, 0n)),
  last: fn(['any'], (list) => itemOf(list, -1n)),
  keys: fn(['dict'], (dict) => sortedEntries(dict).map(([key]) => key)),
  values: fn(['dict'], (dict) => sortedEntries(dict).map(([, value]) => value)),
  sort: fn(['list'], (list) => list.toSorted(order)),
  uniq: fn(['list'], (list) => [...new Map(list.map((item) => [identityOf(item), item])).values()]),
  concat: variadic([], 'list', (lists) => lists.flat()),
  join: variadic(['list'], 'text', (list, [glue = '']) => {
    checkLength(list.length * glue.length);
    return list.map((item) => print(item)).join(glue);
  }),
  split: fn(['text', 'text'], (text, at) => text.split(at)),
  replace: fn(['text', 'text', 'text'], replaceAll),
  lower: fn(['text'], (text) => text.toLowerCase()),
  upper: fn(['text'], (text) => text.toUpperCase()),
  trim: fn(['text'], (text) => text.trim()),
  trimPrefix: fn(['text', 'text'], (text, part) => (text.startsWith(part) ? text.slice(part.length) : text)),
  trimSuffix: fn(['text', 'text'], (text, part) =>
    text.endsWith(part) ? text.slice(0, text.length - part.length) : text,
  ),
  hasPrefix: fn(['text', 'text'], (text, part) => text.startsWith(part)),
  hasSuffix: fn(['text', 'text'], (text, part) => text.endsWith(part)),
  indexOf: fn(['text', 'text'], (text, part) => BigInt(text.indexOf(part))),
  string: fn(['any'], (value) => print(value)),
  int: fn(['any'], (value) => BigInt(Math.trunc(numberOf(value)))),
  float: fn(['any'], numberOf),
  toJSON: fn(['any'], (value) => writeJson(value, { pretty: true })),
  date: variadic(['text'], 'text', (text, [layout]) => readTime(text, layout)),
  duration: fn(
    ['any'],
    (text) => new Duration((isNil(text) ? undefined : parseDuration(print(text))) ?? refuse('a duration')),
  ),
};

/** The evaluator implements `now` itself, because it is given the time. */
export const BUILTIN_NAMES: readonly string[] = [...PREDICATES.keys(), ...Object.keys(FUNCTIONS), 'now'];
