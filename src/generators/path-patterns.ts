import { posix } from 'node:path';
import { RE2JS } from 're2js';
import { InputError } from '../messages/errors.ts';

/**
 * Argo CD matches `directories` with Go's `path.Match`. It matches `files` as a Git pathspec, where `*` also
 * matches `/`, or with its newer globbing (doublestar), where only `**` does.
 */
export type Dialect = 'directory' | 'pathspec' | 'doublestar';

const LONGEST_PATTERN = 1000;
const PART = /\\.|\[[!^]?\]?(?:\[:[a-z]+:\]|\\.|[^\]\\])*\]|(?<=^|\/)\*\*(?:\/|$)|./gsu;

function literal(text: string): string {
  return `\\x{${(text.codePointAt(0) ?? 0).toString(16)}}`;
}

function classOf(part: string, dialect: Dialect): string {
  const negated = part[1] === '^' || (part[1] === '!' && dialect !== 'directory');
  const members = part
    .slice(negated ? 2 : 1, -1)
    .replace(/\[:[a-z]+:\]|\\(.)|([^-])/gsu, (whole, escaped?: string, plain?: string) => {
      const char = escaped ?? plain;
      return char === undefined ? whole : literal(char);
    });
  return `[${negated ? '^' : ''}${members}]`;
}

function translate(pattern: string, dialect: Dialect): string {
  const one = dialect === 'pathspec' ? '.' : '[^/]';
  let braces = 0;
  return pattern.replace(PART, (part) => {
    if (part === '[' || part === '\\') throw new InputError('it ends too early');
    if (part.startsWith('\\')) return literal(part.slice(1));
    if (part.startsWith('[')) return classOf(part, dialect);
    if (part === '?') return one;
    if (dialect === 'doublestar') {
      if (part.startsWith('**')) return part === '**' ? '.*' : '(?:.*/)?';
      if (part === '{') braces++;
      if (braces > 0 && '{,}'.includes(part)) {
        if (part === '}') braces--;
        return part === '{' ? '(?:' : part.replace(',', '|').replace('}', ')');
      }
    }
    return part.startsWith('*') ? `${one}*${part.endsWith('/') ? '/' : ''}` : literal(part);
  });
}

function compile(pattern: string, dialect: Dialect): (path: string) => boolean {
  if (pattern.length > LONGEST_PATTERN)
    throw new InputError(`a path is longer than ${LONGEST_PATTERN} characters`);
  if (pattern === '' && dialect !== 'directory') throw new InputError('a path is empty');
  const clean =
    dialect === 'directory' ? pattern : posix.normalize(dialect === 'pathspec' ? pattern : `./${pattern}`);
  if (dialect === 'pathspec' && /^(?:[/:]|\.\.(?:\/|$))/.test(clean)) {
    throw new InputError(`path "${pattern}" must be a plain path inside the repository`);
  }
  let expression: RE2JS;
  try {
    expression = RE2JS.compile(translate(clean, dialect), RE2JS.DOTALL);
  } catch {
    throw new InputError(`path "${pattern}" is not a valid pattern`);
  }
  // A pathspec that names a directory matches everything in it.
  const folder = `${clean.replace(/\/$/, '')}/`.replace(/^\.\/$/, '');
  const start = /^[^*?[{\\]*/.exec(clean)?.[0] ?? '';
  return (path) =>
    (dialect === 'pathspec' && path.startsWith(folder)) ||
    (path.startsWith(start) && expression.matches(path));
}

/** The paths that match a pattern and no `exclude` pattern. The order of the patterns does not matter. */
export function selectPaths(
  paths: readonly string[],
  patterns: readonly { readonly path: string; readonly exclude?: boolean }[],
  dialect: Dialect,
): string[] {
  const rules = patterns.map(({ path, exclude = false }) => ({ exclude, matches: compile(path, dialect) }));
  return paths.filter((path) => {
    const matching = rules.filter(({ matches }) => matches(path));
    return matching.length > 0 && !matching.some(({ exclude }) => exclude);
  });
}
