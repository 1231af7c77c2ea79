import { isNil, sortedEntries, type Value } from './values.ts';

/** Go writes at least two digits in an exponent. */
export function widenExponent(text: string): string {
  return text.replace(/e([-+])(\d)$/, 'e$10$2');
}

export function floatText(value: number): string {
  if (Number.isNaN(value)) return 'NaN';
  if (!Number.isFinite(value)) return value > 0 ? '+Inf' : '-Inf';
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  const size = Math.abs(value);
  return size < 1e-4 || size >= 1e6 ? widenExponent(value.toExponential()) : String(value);
}

/** Formats a value as Go's `%v` does. `leaf` formats everything that is not a list, a map or nil. */
export function print(value: Value, leaf: (value: Value) => string = printScalar): string {
  if (isNil(value)) return '<nil>';
  if (Array.isArray(value)) return `[${value.map((item) => print(item, leaf)).join(' ')}]`;
  if (!(value instanceof Map)) return leaf(value);
  const entries = sortedEntries(value).map(([key, item]) => `${leaf(key)}:${print(item, leaf)}`);
  return `map[${entries.join(' ')}]`;
}

function printScalar(value: Value): string {
  return typeof value === 'number' ? floatText(value) : (value as { toString(): string }).toString();
}
