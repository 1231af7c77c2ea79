import { isRecord } from './fields.ts';

// Marks a big integer while it passes through JSON as a string. The random part keeps it from colliding with user data.
const BIG_MARK = `\u0000big${Math.random().toString(36).slice(2)}:`;
const ESCAPED_MARK = JSON.stringify(BIG_MARK).slice(1, -1);
const MAY_HOLD_BIG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,\]}]/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** `JSON.stringify` that writes a `bigint` as a plain number. */
export function toJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    const marked = JSON.stringify(
      value,
      (_, item: unknown) => (typeof item === 'bigint' ? `${BIG_MARK}${item}` : item),
      indent,
    );
    return marked
      .split(`"${ESCAPED_MARK}`)
      .map((part, index) => (index === 0 ? part : part.replace('"', '')))
      .join('');
  }
}

/** `JSON.parse` that reads an integer beyond 2^53 as a `bigint`. */
export function fromJson(text: string): unknown {
  if (!MAY_HOLD_BIG_INTEGER.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,20}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${ESCAPED_MARK}${token}"` : token,
  );
  return JSON.parse(marked, (_, item: unknown) =>
    typeof item === 'string' && item.startsWith(BIG_MARK) ? BigInt(item.slice(BIG_MARK.length)) : item,
  );
}

/** JSON with sorted keys: equal values give equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map((item) => canonicalJson(item)).join(',')}]`;
  if (!isRecord(value)) return typeof value === 'bigint' ? String(value) : (JSON.stringify(value) ?? 'null');
  const fields = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .toSorted()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${fields.join(',')}}`;
}
