import { RE2JS, RE2JSSyntaxException } from 're2js';
import { fn, type Functions, metered, type TemplateFunction, withMust } from '../go/signature.ts';
import { type Budget, checkLength, LIMITS, TemplateError } from '../limits.ts';

interface Match {
  readonly start: number;
  readonly end: number;
  readonly groups: readonly string[];
}

const STEPS_TO_COMPILE = 100;
/**
 * In the worst case, a search tries every instruction at every remaining character. This many tries cost one
 * step of the budget.
 */
const TRIES_PER_STEP = 16;

class BadRegexp extends TemplateError {}

/** Compiles a regular expression with Go's syntax (RE2), which matches in linear time. */
export function compileRegexp(pattern: string): RE2JS {
  if (pattern.length > LIMITS.patternCharacters) {
    throw new TemplateError(`the regular expression is longer than ${LIMITS.patternCharacters} characters`);
  }
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    throw new BadRegexp(`bad regular expression: ${error.getDescription()}`);
  }
}

function search(
  budget: Budget,
  pattern: string,
  text: string,
  most = -1,
): { matches: Match[]; names: Map<string, unknown> } {
  const expression = compileRegexp(pattern);
  const size = expression.programSize();
  budget.spend(STEPS_TO_COMPILE + 10 * size);
  const matcher = expression.matcher(text);
  const matches: Match[] = [];
  while (matches.length !== most) {
    const previous = matches.at(-1);
    budget.spend(size + ((text.length - (previous?.end ?? 0)) * size) / TRIES_PER_STEP);
    if (!matcher.find()) break;
    const [start, end] = [matcher.start(), matcher.end()];
    const groups = Array.from(
      { length: expression.groupCount() + 1 },
      (_, index) => matcher.group(index) ?? '',
    );
    // Go skips an empty match that directly follows the previous match.
    if (end !== previous?.end) matches.push({ start, end, groups });
  }
  return { matches, names: new Map(Object.entries(expression.namedGroups())) };
}

function replacing(expands: boolean): TemplateFunction {
  return metered((budget) =>
    fn(['text', 'text', 'text'], (pattern, text, replacement) => {
      const { matches, names } = search(budget, pattern, text);
      budget.spend(matches.length * replacement.length);
      let output = '';
      let at = 0;
      for (const { start, end, groups } of matches) {
        let added = 0;
        const expand = (_: string, braced?: string, bare?: string): string => {
          const name = braced ?? bare;
          const group =
            name === undefined
              ? '$'
              : (groups[Number(/^(?:0|[1-9]\d*)$/.test(name) ? name : names.get(name))] ?? '');
          checkLength((added += group.length));
          return group;
        };
        output +=
          text.slice(at, start) +
          (expands ? replacement.replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, expand) : replacement);
        checkLength(output.length);
        at = end;
      }
      return output + text.slice(at);
    }),
  );
}

function split(budget: Budget, pattern: string, text: string, most: number): string[] {
  const { matches } = search(budget, pattern, text, most);
  if (most === 0) return [];
  if (pattern !== '' && text === '') return [''];
  const parts: string[] = [];
  let last = { start: 0, end: 0 };
  for (const match of matches) {
    if (parts.length === most - 1) break;
    if (match.end > 0) parts.push(text.slice(last.end, match.start));
    last = match;
  }
  return last.start === text.length ? parts : [...parts, text.slice(last.end)];
}

function found(budget: Budget, pattern: string, text: string, most: number): string[] {
  return search(budget, pattern, text, most).matches.map(({ start, end }) => text.slice(start, end));
}

function matching(must: boolean): TemplateFunction {
  return metered((budget) =>
    fn(['text', 'text'], (pattern, text) => {
      try {
        return found(budget, pattern, text, 1).length > 0;
      } catch (error) {
        if (must || !(error instanceof BadRegexp)) throw error;
        return false;
      }
    }),
  );
}

export const regexps: Functions = {
  regexMatch: matching(false),
  mustRegexMatch: matching(true),
  regexQuoteMeta: fn(['text'], (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')),
  ...withMust({
    regexFind: metered((budget) =>
      fn(['text', 'text'], (pattern, text) => found(budget, pattern, text, 1)[0] ?? ''),
    ),
    regexFindAll: metered((budget) =>
      fn(['text', 'text', 'int'], (pattern, text, most) => found(budget, pattern, text, most)),
    ),
    regexSplit: metered((budget) =>
      fn(['text', 'text', 'int'], (pattern, text, most) => split(budget, pattern, text, most)),
    ),
    regexReplaceAll: replacing(true),
    regexReplaceAllLiteral: replacing(false),
  }),
};
