import { TemplateError } from '../limits.ts';

export interface Token {
  readonly type:
    'text' | 'open' | 'close' | 'word' | 'field' | 'variable' | 'number' | 'quoted' | 'sign' | 'end';
  readonly text: string;
  readonly at: number;
  /** True if white space precedes the token: `.a .b` is two operands, and `.a.b` is one. */
  readonly spaced: boolean;
}

const SPACE = ' \t\r\n';
const NAME = String.raw`[\p{L}\p{Nd}_]`;
const AFTER_NAME = /[ \t\r\n.,|:()]|\}\}|$/y;
const CLOSE = /[ \t\r\n]-\}\}|\}\}/y;
const PATTERNS: readonly (readonly [Token['type'], RegExp])[] = [
  ['quoted', /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|`[^`]*`/y],
  ['number', /(?:[-+]?\.?\d|[-+])(?:[eE][-+]|[\w.])*/y],
  ['field', new RegExp(String.raw`\.${NAME}*`, 'uy')],
  ['variable', new RegExp(String.raw`\$${NAME}*`, 'uy')],
  ['word', new RegExp(`${NAME}+`, 'uy')],
  ['sign', /:=|[=|(),]/y],
];

/** An error at an offset in a template's text. */
export class PlacedError extends TemplateError {
  readonly at: number;

  constructor(message: string, at: number) {
    super(message);
    this.at = at;
  }
}

function matchAt(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(source)?.[0];
}

function isSpace(char: string | undefined): boolean {
  return char !== undefined && SPACE.includes(char);
}

function skipSpace(source: string, start: number): number {
  let at = start;
  while (isSpace(source[at])) at++;
  return at;
}

function readToken(source: string, at: number, spaced: boolean): Token {
  for (const [type, pattern] of PATTERNS) {
    const text = matchAt(pattern, source, at);
    if (text === undefined) continue;
    const end = at + text.length;
    if (['field', 'variable', 'word'].includes(type) && matchAt(AFTER_NAME, source, end) === undefined) {
      const hint = type === 'field' ? ' (write index . "the-key" for such a key)' : '';
      throw new PlacedError(`bad character ${JSON.stringify(source[end])} in a name${hint}`, end);
    }
    return { type, text, at, spaced };
  }
  if (at >= source.length) throw new PlacedError('unclosed action: }} is missing', at);
  if (/["'`]/.test(source.charAt(at))) throw new PlacedError('unterminated quoted string', at);
  throw new PlacedError(`unexpected ${JSON.stringify(source[at])}`, at);
}

/** Reads the tokens of an action, starting after `{{`. Returns the offset of the closing delimiter. */
function readAction(source: string, start: number, tokens: Token[]): number {
  tokens.push({ type: 'open', text: '{{', at: start, spaced: false });
  let at = start;
  let spaced = false;
  while (matchAt(CLOSE, source, at) === undefined) {
    const token: Token | undefined = isSpace(source[at]) ? undefined : readToken(source, at, spaced);
    if (token !== undefined) tokens.push(token);
    spaced = token === undefined;
    at += token?.text.length ?? 1;
  }
  tokens.push({ type: 'close', text: '}}', at, spaced });
  return at;
}

function skipComment(source: string, start: number): number {
  const end = source.indexOf('*/', start + 2);
  if (end < 0) throw new PlacedError('unclosed comment', start);
  if (matchAt(CLOSE, source, end + 2) === undefined) throw new PlacedError('a comment must end at }}', end);
  return end + 2;
}

export function lex(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < source.length;) {
    const open = source.indexOf('{{', at);
    const trims = open >= 0 && source[open + 2] === '-' && isSpace(source[open + 3]);
    let textEnd = open < 0 ? source.length : open;
    if (trims) while (textEnd > at && isSpace(source[textEnd - 1])) textEnd--;
    if (textEnd > at) tokens.push({ type: 'text', text: source.slice(at, textEnd), at, spaced: false });
    if (open < 0) break;
    const start = open + (trims ? 4 : 2);
    const close = source.startsWith('/*', start)
      ? skipComment(source, start)
      : readAction(source, start, tokens);
    at = source[close] === '}' ? close + 2 : skipSpace(source, close + 4);
  }
  return tokens;
}
