import { type Budget, TemplateError } from '../limits.ts';
import { type Dict, isNil, kindOf, type Value } from './values.ts';

interface Kinds {
  any: Value;
  text: string;
  bool: boolean;
  int: number;
  float: number;
  list: Value[];
  dict: Dict;
}

type Kind = keyof Kinds;
type Arguments<List extends readonly Kind[]> = { -readonly [Index in keyof List]: Kinds[List[Index]] };

export interface TemplateFunction {
  readonly run: (args: readonly Value[], budget: Budget) => Value;
  /**
   * True if the function neither traverses nor copies its arguments, so their size is not charged to the
   * budget.
   */
  readonly shallow?: boolean;
  /** True if the function changes a map in place. */
  readonly mutates?: boolean;
  /** For `and` and `or`: the truth value at which no further arguments are evaluated. */
  readonly stopsAt?: boolean;
}

export type Functions = Readonly<Record<string, TemplateFunction>>;

const EXPECTED = { text: 'string', bool: 'bool', int: 'int', float: 'float64', list: 'slice', dict: 'map' };

function convert(value: Value, kind: Kind, index: number): unknown {
  if (kind === 'any') return value ?? null;
  if (kind === 'dict' && isNil(value)) return new Map();
  if ((kind === 'int' || kind === 'float') && typeof value === 'bigint') return Number(value);
  if (kindOf(value) === EXPECTED[kind]) return value;
  const found = isNil(value) ? 'no value' : kindOf(value);
  throw new TemplateError(`argument ${index + 1}: expected ${EXPECTED[kind]}, got ${found}`);
}

export function fn<const List extends readonly Kind[]>(
  kinds: List,
  body: (...args: Arguments<List>) => Value,
): TemplateFunction {
  return {
    run: (args) => {
      if (args.length !== kinds.length) {
        throw new TemplateError(`wrong number of arguments: want ${kinds.length}, got ${args.length}`);
      }
      return body(...(kinds.map((kind, index) => convert(args[index], kind, index)) as Arguments<List>));
    },
  };
}

/** A function that takes any number of further arguments, which `body` gets as one last list. */
export function variadic<const List extends readonly Kind[], Rest extends Kind>(
  kinds: List,
  rest: Rest,
  body: (...args: [...Arguments<List>, Kinds[Rest][]]) => Value,
): TemplateFunction {
  return {
    run: (args) => {
      if (args.length < kinds.length) {
        throw new TemplateError(
          `wrong number of arguments: want at least ${kinds.length}, got ${args.length}`,
        );
      }
      const all = args.map((arg, index) => convert(arg, kinds[index] ?? rest, index));
      return body(
        ...(all.slice(0, kinds.length) as Arguments<List>),
        all.slice(kinds.length) as Kinds[Rest][],
      );
    },
  };
}

/**
 * Gives a function access to the budget, for work beyond the size of its arguments and result, which are
 * always charged.
 */
export function metered(make: (budget: Budget) => TemplateFunction): TemplateFunction {
  return { run: (args, budget) => make(budget).run(args, budget) };
}

export function mutating(target: TemplateFunction): TemplateFunction {
  return { ...target, mutates: true };
}

export function shallow(target: TemplateFunction): TemplateFunction {
  return { ...target, shallow: true };
}

/**
 * Adds Sprig's `mustX` alias for each function `x`. Use it where an error in `x` already fails the template,
 * so that the two behave alike.
 */
export function withMust(functions: Functions): Functions {
  return Object.fromEntries(
    Object.entries(functions).flatMap(([name, target]) => [
      [name, target],
      [`must${name.charAt(0).toUpperCase()}${name.slice(1)}`, target],
    ]),
  );
}
