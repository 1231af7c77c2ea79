import { PlacedError } from '../go/lex.ts';

export interface Token {
  readonly kind: 'number' | 'text' | 'name' | 'sign' | 'end';
  /** For a quoted text: without the quotes, and with escapes resolved. */
  readonly text: string;
  readonly at: number;
}

const TOKEN = new RegExp(
  [
    String.raw`\s+|//.*|/\*[^]*?\*/`,
    String.raw`(?<number>\d[\d_]*(?:\.\d+)?(?:e[-+]?\d+)?)`,
    String.raw`(?<text>'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|\x60[^\x60]*\x60)`,
    String.raw`(?<name>[\p{L}_$][\p{L}\d_$]*)`,
    String.raw`(?<sign>\?\.|\?\?|&&|\|\||[=!<>]=|\*\*|\.\.|[-+*/%^!<>?:.,#|()[\]{}=;])`,
  ].join('|'),
  'uy',
);
const ESCAPES: Readonly<Record<string, string>> = {
  n: '\n',
  t: '\t',
  r: '\r',
  '\\': '\\',
  "'": "'",
  '"': '"',
};

function unquote(quoted: string, at: number): string {
  const inner = quoted.slice(1, -1);
  if (quoted.startsWith('`')) return inner;
  return inner.replace(/\\(u[\da-fA-F]{4}|.)/g, (escape, code: string) => {
    const char = code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : ESCAPES[code];
    if (char === undefined) throw new PlacedError(`unknown escape ${escape}: double the backslash`, at);
    return char;
  });
}

export function tokensOf(source: string): Token[] {
  const pattern = new RegExp(TOKEN);
  const tokens: Token[] = [];
  for (let at = 0; at < source.length; at = pattern.lastIndex) {
    const groups = pattern.exec(source)?.groups;
    if (groups === undefined) {
      const isQuote = /['"`]/.test(source.charAt(at));
      throw new PlacedError(isQuote ? 'this quote is not closed' : `unexpected "${source.charAt(at)}"`, at);
    }
    for (const kind of ['number', 'text', 'name', 'sign'] as const) {
      const text = groups[kind];
      if (text !== undefined) tokens.push({ kind, text: kind === 'text' ? unquote(text, at) : text, at });
    }
  }
  return tokens;
}
