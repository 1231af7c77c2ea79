import { compareText } from '../../formats/compare-text.ts';
import { quote } from '../go/literals.ts';
import { print } from '../go/print.ts';
import { fn, type Functions, variadic } from '../go/signature.ts';
import { type Dict, isNil, TextDict, type Value } from '../go/values.ts';
import { checkLength, TemplateError } from '../limits.ts';

const WHITE_SPACE = /\p{White_Space}/u;
const DOTS = '...';

/** Go measures and slices strings in bytes, so `edit` receives one character for each UTF-8 byte. */
function inBytes(text: string, edit: (bytes: string) => string): string {
  return Buffer.from(edit(Buffer.from(text).toString('latin1')), 'latin1').toString();
}

function textsOf(value: Value): string[] {
  return (Array.isArray(value) ? value : [value]).filter((item) => !isNil(item)).map((item) => print(item));
}

function trim(text: string, drops: (char: string) => boolean): string {
  const chars = Array.from(text);
  const kept = (char: string): boolean => !drops(char);
  return chars.slice(chars.findIndex(kept), chars.findLastIndex(kept) + 1).join('');
}

const trimAll = fn(['text', 'text'], (cutset, text) => {
  const chars = new Set(cutset);
  return trim(text, (char) => chars.has(char));
});

function join(parts: readonly string[], separator: string): string {
  checkLength((parts.length - 1) * separator.length);
  return parts.join(separator);
}

function repeat(count: number, text: string): string {
  if (count < 0) throw new TemplateError('the count is negative');
  checkLength(count * text.length);
  return text.repeat(count);
}

function indent(count: number, text: string): string {
  const margin = repeat(count, ' ');
  return margin + join(text.split('\n'), `\n${margin}`);
}

function split(separator: string, text: string, most = -1): string[] {
  const parts = separator === '' ? Array.from(text) : text.split(separator);
  if (most < 0 || parts.length <= most) return parts;
  return most === 0 ? [] : [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)];
}

function numbered(parts: readonly string[]): Dict {
  return new TextDict(parts.map((part, index) => [`_${index}`, part]));
}

function substring(start: number, end: number, bytes: string): string {
  const to = start >= 0 && (end < 0 || end > bytes.length) ? bytes.length : end;
  if (Math.max(start, 0) > to || to > bytes.length) throw new TemplateError('slice bounds out of range');
  return bytes.slice(Math.max(start, 0), to);
}

function abbreviate(bytes: string, offset: number, width: number): string {
  if (width < (offset > 0 ? 7 : 4) || bytes.length <= width) return bytes;
  const room = width - DOTS.length;
  const start = Math.min(offset, bytes.length - room);
  return start <= 4 ? bytes.slice(0, room) + DOTS : DOTS + abbreviate(bytes.slice(start), 0, room);
}

function wrap(bytes: string, columns: number, cutsWords: boolean): string[] {
  const width = Math.max(columns, 1);
  const lines: string[] = [];
  let at = 0;
  while (bytes.length - at > width) {
    const space = bytes.slice(at, at + width + 1).lastIndexOf(' ');
    if (bytes[at] === ' ') {
      at++;
    } else if (space < 0 && cutsWords) {
      lines.push(bytes.slice(at, (at += width)));
    } else {
      const end = space < 0 ? bytes.indexOf(' ', at + width) : at + space;
      if (end < 0) break;
      lines.push(bytes.slice(at, end));
      at = end + 1;
    }
  }
  return [...lines, bytes.slice(at)];
}

export const texts: Functions = {
  hello: fn([], () => 'Hello!'),
  toString: fn(['any'], (value) => print(value)),
  toStrings: fn(['any'], textsOf),
  trim: fn(['text'], (text) => trim(text, (char) => WHITE_SPACE.test(char))),
  trimAll,
  trimall: trimAll,
  trimPrefix: fn(['text', 'text'], (prefix, text) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  trimSuffix: fn(['text', 'text'], (suffix, text) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  nospace: fn(['text'], (text) => text.replace(/\p{White_Space}/gu, '')),
  contains: fn(['text', 'text'], (part, text) => text.includes(part)),
  hasPrefix: fn(['text', 'text'], (prefix, text) => text.startsWith(prefix)),
  hasSuffix: fn(['text', 'text'], (suffix, text) => text.endsWith(suffix)),
  trunc: fn(['int', 'text'], (count, text) =>
    inBytes(text, (bytes) => (count < 0 ? bytes.slice(count) : bytes.slice(0, count))),
  ),
  substr: fn(['int', 'int', 'text'], (start, end, text) =>
    inBytes(text, (bytes) => substring(start, end, bytes)),
  ),
  abbrev: fn(['int', 'text'], (width, text) => inBytes(text, (bytes) => abbreviate(bytes, 0, width))),
  abbrevboth: fn(['int', 'int', 'text'], (offset, width, text) =>
    inBytes(text, (bytes) => abbreviate(bytes, offset, width)),
  ),
  wrap: fn(['int', 'text'], (width, text) => inBytes(text, (bytes) => wrap(bytes, width, false).join('\n'))),
  wrapWith: fn(['int', 'text', 'text'], (width, end, text) =>
    inBytes(text, (bytes) => join(wrap(bytes, width, true), Buffer.from(end || '\n').toString('latin1'))),
  ),
  repeat: fn(['int', 'text'], repeat),
  indent: fn(['int', 'text'], indent),
  nindent: fn(['int', 'text'], (count, text) => `\n${indent(count, text)}`),
  replace: fn(['text', 'text', 'text'], (old, fresh, text) =>
    join(old === '' ? ['', ...Array.from(text), ''] : text.split(old), fresh),
  ),
  quote: variadic([], 'any', (values) =>
    textsOf(values)
      .map((text) => quote(text))
      .join(' '),
  ),
  squote: variadic([], 'any', (values) =>
    textsOf(values)
      .map((text) => `'${text}'`)
      .join(' '),
  ),
  cat: variadic([], 'any', (values) => textsOf(values).join(' ')),
  plural: fn(['text', 'text', 'int'], (one, many, count) => (count === 1 ? one : many)),
  splitList: fn(['text', 'text'], (separator, text) => split(separator, text)),
  split: fn(['text', 'text'], (separator, text) => numbered(split(separator, text))),
  splitn: fn(['text', 'int', 'text'], (separator, most, text) => numbered(split(separator, text, most))),
  join: fn(['text', 'any'], (separator, list) => join(textsOf(list), separator)),
  sortAlpha: fn(['any'], (list) =>
    Array.isArray(list) ? textsOf(list).toSorted(compareText) : [print(list)],
  ),
};
