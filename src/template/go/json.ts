import { TemplateError } from '../limits.ts';
import { hex } from './literals.ts';
import { isNil, sortedEntries, Struct, type Value } from './values.ts';

interface Style {
  readonly pretty?: boolean;
  /** If true, `<`, `>` and `&` are not escaped. */
  readonly raw?: boolean;
}

function textJson(text: string, { raw }: Style): string {
  const escaped = raw ? /[\u2028\u2029]/g : /[<>&\u2028\u2029]/g;
  return JSON.stringify(text).replace(escaped, (char) => `\\u${hex(char.charCodeAt(0), 4)}`);
}

/** Writes JSON as Go does, with sorted keys and HTML-safe escapes. */
export function writeJson(value: Value, style: Style = {}, margin = '\n'): string {
  if (isNil(value)) return 'null';
  if (typeof value === 'string') return textJson(value, style);
  if (value instanceof Struct) return textJson(value.toJSON(), style);
  if (typeof value === 'number' && !Number.isFinite(value))
    throw new TemplateError('JSON has no such number');
  if (typeof value !== 'object') return Object.is(value, -0) ? '-0' : String(value);
  const [outer, inner, colon] = style.pretty ? [margin, `${margin}  `, ': '] : ['', '', ':'];
  const items = Array.isArray(value)
    ? value.map((item) => writeJson(item, style, inner))
    : sortedEntries(value).map(([key, item]) => textJson(key, style) + colon + writeJson(item, style, inner));
  const body = items.length === 0 ? '' : inner + items.join(`,${inner}`) + outer;
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

/** A string key that is the same for values that are deeply equal, including their types. */
export function identityOf(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(identityOf).join()}]`;
  if (value instanceof Map) return `{${sortedEntries(value).map(identityOf).join()}}`;
  return isNil(value) ? 'nil' : typeof value + JSON.stringify(value.toString());
}
