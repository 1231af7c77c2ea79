import { compareText } from '../../formats/compare-text.ts';
import { isRecord } from '../../formats/fields.ts';
import { type Budget, CHARACTERS_PER_STEP, checkDepth } from '../limits.ts';

/**
 * Go's values: a `bigint` is an integer and a `number` a float64, as is every number that comes from JSON.
 * `null` is a nil that is stored somewhere, and `undefined` is no value at all.
 */
export type Value = undefined | null | boolean | string | bigint | number | Value[] | Dict | Struct;
export type Dict = Map<string, Value>;

/** Go's `map[string]string`, in which a missing key gives an empty string instead of nil. */
export class TextDict extends Map<string, Value> {}

/** A value with methods, such as a time, a duration or a version. */
export abstract class Struct {
  abstract readonly type: string;
  /** Calls a method. Returns undefined if there is no such method. */
  abstract call(method: string, args: readonly Value[]): Value;
  abstract toString(): string;
  abstract toJSON(): string;
}

export function isNil(value: Value): value is null | undefined {
  return value === null || value === undefined;
}

export function isTrue(value: Value): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return value instanceof Map ? value.size > 0 : Boolean(value) || Number.isNaN(value);
}

export function kindOf(value: Value): string {
  if (isNil(value)) return 'invalid';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float64';
  if (Array.isArray(value)) return 'slice';
  return value instanceof Map ? 'map' : 'struct';
}

export function typeOf(value: Value): string {
  if (isNil(value)) return '<nil>';
  if (Array.isArray(value)) return '[]interface {}';
  if (value instanceof Map)
    return value instanceof TextDict ? 'map[string]string' : 'map[string]interface {}';
  return value instanceof Struct ? value.type : kindOf(value);
}

export function sortedEntries(dict: Dict): [string, Value][] {
  return [...dict].toSorted(([left], [right]) => compareText(left, right));
}

/** Deep-copies JSON data into template values. A `TextDict` stays a `TextDict`. */
export function toValue(data: unknown, depth = 0): Value {
  checkDepth(depth);
  if (typeof data === 'bigint') return Number(data);
  if (typeof data === 'string' || typeof data === 'number' || typeof data === 'boolean') return data;
  if (Array.isArray(data)) return data.map((item) => toValue(item, depth + 1));
  if (data instanceof TextDict) return new TextDict(data);
  if (!isRecord(data)) return null;
  const entries: [string, unknown][] = data instanceof Map ? [...(data as Dict)] : Object.entries(data);
  return new Map(entries.map(([key, item]) => [key, toValue(item, depth + 1)]));
}

export function toDict(data: Readonly<Record<string, unknown>> | Dict): Dict {
  return toValue(data) as Dict;
}

/**
 * Charges the budget for a value's whole size. That bounds any later traversal, even of a value that contains
 * itself.
 */
export function weigh(value: Value, budget: Budget, depth = 0): void {
  checkDepth(depth);
  budget.spend(typeof value === 'string' ? 1 + value.length / CHARACTERS_PER_STEP : 1);
  if (Array.isArray(value)) for (const item of value) weigh(item, budget, depth + 1);
  if (!(value instanceof Map)) return;
  for (const [key, item] of value) {
    budget.spend(key.length / CHARACTERS_PER_STEP);
    weigh(item, budget, depth + 1);
  }
}
