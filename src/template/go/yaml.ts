import { compareText } from '../../formats/compare-text.ts';
import { plainScalar } from '../../yaml/scalars.ts';
import { checkLength } from '../limits.ts';
import { hex } from './literals.ts';
import { floatText } from './print.ts';
import { isNil, Struct, type Value } from './values.ts';

const WIDTH = 80;
const SPECIAL = /[^\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const TO_ESCAPE = new RegExp(String.raw`${SPECIAL.source}|["\\\n]`, 'gu');
const NOT_PLAIN = /^(?:[ #,[\]{}&*!|>'"%@`]|[-?](?: |$)|---|\.\.\.)|:(?: |$)| #| $/;
const DATE_OR_BASE_60 =
  /^\d{4}-\d\d?-\d\d?(?:[Tt]\d\d?:\d\d?:\d\d?(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)| \d\d?:\d\d?:\d\d?(?:\.\d+)?)?$|^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$/;
const ESCAPED = '\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029';
const ESCAPES = '0abtnvfre"\\NLP';

/**
 * The column at which a value starts, and the indent of its continuation lines. A key is never wrapped, so it
 * has no indent.
 */
interface Place {
  readonly column: number;
  readonly indent?: number;
}

function escape(char: string): string {
  const code = char.codePointAt(0) ?? 0;
  if (ESCAPED.includes(char)) return `\\${ESCAPES.charAt(ESCAPED.indexOf(char))}`;
  const [mark, digits] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return `\\${mark}${hex(code, digits).toUpperCase()}`;
}

/** Wraps a scalar at the first single space past the line width. `mark` is its quote character. */
function fold(body: string, mark: string, { column, indent }: Place): string {
  if (indent === undefined) return mark + body + mark;
  let added = 0;
  let lineStart = -column - mark.length;
  const folded = body.replace(/ +/g, (spaces, at: number) => {
    const atEdge = at === 0 || at === body.length - 1;
    if (at - lineStart <= WIDTH || atEdge || (spaces.length > 1 && mark !== '"')) return spaces;
    checkLength((added += indent));
    const rest = spaces.length > 1 ? `\\${spaces.slice(1)}` : '';
    lineStart = at + spaces.length - rest.length - indent;
    return `\n${' '.repeat(indent)}${rest}`;
  });
  return mark + folded + mark;
}

function block(text: string, indent: number): string {
  const ending = !text.endsWith('\n') ? '-' : text === '\n' || text.endsWith('\n\n') ? '+' : '';
  const lines = text.replace(/\n$/, '').replace(/^(?=.)/gm, ' '.repeat(indent));
  return `|${/^[ \n]/.test(text) ? '2' : ''}${ending}\n${lines}`;
}

function writeText(text: string, place: Place): string {
  checkLength((text.split('\n').length - 1) * (place.indent ?? 0));
  const multiline = text.includes('\n');
  const ambiguous = text === '' || plainScalar(text) !== text || DATE_OR_BASE_60.test(text);
  if (
    ambiguous ||
    SPECIAL.test(text) ||
    (multiline && (place.indent === undefined || / (?:\n|$)/.test(text)))
  ) {
    return fold(text.replace(TO_ESCAPE, escape), '"', place);
  }
  if (multiline) return block(text, place.indent ?? 0);
  return NOT_PLAIN.test(text) ? fold(text.replaceAll("'", "''"), "'", place) : fold(text, '', place);
}

/**
 * Orders keys as Go's YAML library does: letters sort after other characters, and digits compare as numbers
 * (`a2` before `a10`).
 */
function compareKeys(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  if (at === left.length || at === right.length) return left.length - right.length;
  const [leftLetter = 0, rightLetter = 0] = [left, right].map((key) => Number(/\p{L}/u.test(key.charAt(at))));
  if (leftLetter + rightLetter > 0) return leftLetter - rightLetter || compareText(left, right);
  let start = at;
  while (/\d/.test(left.charAt(start - 1))) start--;
  const [leftRun = '', rightRun = ''] = [left, right].map((key) => /^\d*/.exec(key.slice(start))?.[0]);
  return Number(leftRun) - Number(rightRun) || leftRun.length - rightRun.length || compareText(left, right);
}

function write(value: Value, column: number, indent: number): string {
  const margin = `\n${' '.repeat(indent)}`;
  if (isNil(value)) return 'null';
  if (typeof value === 'number')
    return Number.isInteger(value) && Math.abs(value) < 2 ** 63 ? String(value) : floatText(value);
  if (typeof value === 'string' || value instanceof Struct) {
    return writeText(typeof value === 'string' ? value : value.toJSON(), {
      column,
      indent: Math.max(indent, 2),
    });
  }
  let length = 0;
  const counted = (text: string): string => {
    checkLength((length += text.length + margin.length));
    return text;
  };
  if (Array.isArray(value))
    return value.map((item) => counted(`- ${write(item, indent + 2, indent + 2)}`)).join(margin) || '[]';
  if (!(value instanceof Map)) return String(value);
  const fields = [...value.keys()].toSorted(compareKeys).map((name) => {
    const [key, item] = [writeText(name, { column }), value.get(name)];
    if (Array.isArray(item) && item.length > 0)
      return counted(`${key}:${margin}${write(item, indent, indent)}`);
    const gap = item instanceof Map && item.size > 0 ? `${margin}  ` : ' ';
    return counted(`${key}:${gap}${write(item, indent + key.length + 2, indent + 2)}`);
  });
  return fields.join(margin) || '{}';
}

/**
 * Writes YAML with exactly the layout of Go's library. The output of `toYaml` often ends up in `helm.values`,
 * where a different layout would change every Application when Tiphys takes over.
 */
export function writeGoYaml(value: Value): string {
  return write(value, 0, 0);
}
