const LONGEST_PATTERN = 10_000;
const DEEPEST_BRACES = 50;
const SPECIAL = /[*?[{\\]/;

type Accepts = (char: string) => boolean;

/** One state of the compiled pattern (an NFA). All branches are followed at once, so no pattern causes backtracking. */
type Step =
  | { readonly type: 'one' | 'many'; readonly accepts: Accepts }
  | { readonly type: 'fork'; readonly targets: number[] };

interface Problem {
  readonly problem: string;
}

/** Parses a character class whose `[` is just before `start`: either one range or a list of characters. */
function readClass(chars: readonly string[], start: number): { accepts: Accepts; end: number } | Problem {
  const negated = chars[start] === '!';
  let at = negated ? start + 1 : start;
  if (chars[at] !== ']' && chars[at + 1] === '-') {
    const [low = 0, high = 0] = [chars[at]?.codePointAt(0), chars[at + 2]?.codePointAt(0)];
    if (chars[at + 3] !== ']')
      return { problem: 'a [ ] may contain only one range and nothing else; write {[a-z],[0-9]}' };
    if (high < low) return { problem: 'a range in [ ] ends before it starts' };
    const inRange = (code = 0): boolean => code >= low && code <= high;
    return { accepts: (char) => inRange(char.codePointAt(0)) !== negated, end: at + 3 };
  }
  const listed = new Set<string | undefined>();
  for (; at < chars.length && chars[at] !== ']'; at++)
    listed.add(chars[at] === '\\' ? chars[++at] : chars[at]);
  if (at >= chars.length) return { problem: 'a [ is never closed' };
  if (listed.size === 0) return { problem: 'a [ ] is empty' };
  return { accepts: (char) => listed.has(char) !== negated, end: at };
}

function compile(pattern: string, separators: string): Step[] | Problem {
  if (pattern.length > LONGEST_PATTERN) return { problem: `it is longer than ${LONGEST_PATTERN} characters` };
  const chars = Array.from(pattern);
  const steps: Step[] = [];
  const groups: { starts: number[]; exits: number[] }[] = [];
  const inSegment: Accepts = (char) => !separators.includes(char);
  for (let at = 0; at < chars.length; at++) {
    const char = chars[at];
    const group = groups.at(-1);
    if (char === '*') {
      const crossesSeparators = chars[at + 1] === '*';
      if (crossesSeparators) at++;
      steps.push({ type: 'many', accepts: crossesSeparators ? (): boolean => true : inSegment });
    } else if (char === '?') {
      steps.push({ type: 'one', accepts: inSegment });
    } else if (char === '[') {
      const read = readClass(chars, at + 1);
      if ('problem' in read) return read;
      steps.push({ type: 'one', accepts: read.accepts });
      at = read.end;
    } else if (char === '{') {
      if (groups.length >= DEEPEST_BRACES) return { problem: `{ } nests deeper than ${DEEPEST_BRACES}` };
      const starts = [steps.length + 1];
      steps.push({ type: 'fork', targets: starts });
      groups.push({ starts, exits: [] });
    } else if (char === ',' && group !== undefined) {
      steps.push({ type: 'fork', targets: group.exits });
      group.starts.push(steps.length);
    } else if (char === '}' && group !== undefined) {
      group.exits.push(steps.length);
      groups.pop();
    } else {
      const literal = char === '\\' ? chars[++at] : char;
      if (literal !== undefined) steps.push({ type: 'one', accepts: (other) => other === literal });
    }
  }
  // Argo CD treats the end of the pattern as a missing `}`.
  for (const group of groups) group.exits.push(steps.length);
  return steps;
}

/** Adds the states reachable without reading a character. Iterating a Set also visits the items added meanwhile. */
function spread(steps: readonly Step[], states: Set<number>): Set<number> {
  for (const state of states) {
    const step = steps[state];
    if (step?.type === 'many') states.add(state + 1);
    if (step?.type === 'fork') for (const target of step.targets) states.add(target);
  }
  return states;
}

/**
 * Matches as Argo CD does: `*`, `**`, `?`, `[abc]`, `[a-z]`, `[!abc]`, `{a,b}` and `\`. Only `**` and classes
 * match one of `separators`. A bad pattern matches nothing.
 */
export function matchGlob(pattern: string, text: string, separators = ''): boolean {
  if (!SPECIAL.test(pattern)) return pattern === text;
  if (pattern === '*' && separators === '') return true;
  const steps = compile(pattern, separators);
  if ('problem' in steps) return false;
  let states = spread(steps, new Set([0]));
  for (const char of text) {
    const next = new Set<number>();
    for (const state of states) {
      const step = steps[state];
      if (step === undefined || step.type === 'fork' || !step.accepts(char)) continue;
      next.add(step.type === 'many' ? state : state + 1);
    }
    if (next.size === 0) return false;
    states = spread(steps, next);
  }
  return states.has(steps.length);
}

/** The reason that a pattern is invalid. Undefined for a valid one. */
export function globProblem(pattern: string): string | undefined {
  const steps = SPECIAL.test(pattern) ? compile(pattern, '') : [];
  return 'problem' in steps ? steps.problem : undefined;
}
