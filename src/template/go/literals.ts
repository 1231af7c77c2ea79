import { TemplateError } from '../limits.ts';

const NAMED_ESCAPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\\': '\\' }),
);
const ESCAPE_NAMES: ReadonlyMap<string, string> = new Map(
  [...NAMED_ESCAPES].map(([name, char]) => [char, name]),
);
const ESCAPE = /((?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2})+)|\\(u[\da-fA-F]{4}|U[\da-fA-F]{8})|\\(.)/gs;
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o[0-7]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const LONGEST_NUMBER = 400;

export const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;

export function hex(code: number, width: number): string {
  return code.toString(16).padStart(width, '0');
}

/** Parses an int64 literal in any of Go's bases. */
export function parseInteger(text: string): bigint | undefined {
  if (text.length > LONGEST_NUMBER) return undefined;
  const [, sign, digits] = INTEGER.exec(text.replace(/(?<=[\da-fox])_(?=[\da-f])/gi, '')) ?? [];
  if (digits === undefined) return undefined;
  const value = BigInt(digits.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

export function parseDecimal(text: string): number | undefined {
  return FLOAT.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

function decodeBytes(escapes: string, inText: boolean): string {
  const bytes = escapes
    .split('\\')
    .slice(1)
    .map((digits) => (digits.startsWith('x') ? parseInt(digits.slice(1), 16) : parseInt(digits, 8)));
  return Buffer.from(bytes).toString(inText ? 'utf8' : 'latin1');
}

/** Decodes a literal in any of Go's three kinds of quotes. */
export function unquote(literal: string): string {
  const [mark] = literal;
  const body = literal.slice(1, -1);
  if (mark === '`') return body.replaceAll('\r', '');
  return body.replace(ESCAPE, (_, bytes?: string, point?: string, name = ''): string => {
    if (bytes !== undefined) return decodeBytes(bytes, mark === '"');
    const code = parseInt(point?.slice(1) ?? '', 16);
    if (code < 0xd800 || (code > 0xdfff && code <= 0x10ffff)) return String.fromCodePoint(code);
    const char = name === mark ? mark : NAMED_ESCAPES.get(String(name));
    if (char !== undefined) return char;
    throw new TemplateError('bad escape in a quoted string (double the backslash, or use `backquotes`)');
  });
}

/** Quotes a string as Go's `%q` does. */
export function quote(text: string, mark = '"'): string {
  const escaped = text.replace(/[^ !#-&(-[\]-~]/gu, (char) => {
    const code = char.codePointAt(0) ?? 0;
    const name = char === mark ? mark : ESCAPE_NAMES.get(char);
    if (name !== undefined) return `\\${name}`;
    if (!UNPRINTABLE.test(char)) return char;
    if (code < 0x80) return `\\x${hex(code, 2)}`;
    return code < 0x10000 ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
  });
  return `${mark}${escaped}${mark}`;
}
