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
  /** It does not look into its arguments and copies nothing, so their size is not charged. */
  readonly shallow?: boolean;
  /** It changes a map in place. */
  readonly mutates?: boolean;
  /** The truth at which it stops evaluating arguments: `and` and `or`. */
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

/** A function whose work is more than the size of its arguments and its result, which are always charged. */
export function metered(make: (budget: Budget) => TemplateFunction): TemplateFunction {
  return { run: (args, budget) => make(budget).run(args, budget) };
}

export function mutating(target: TemplateFunction): TemplateFunction {
  return { ...target, mutates: true };
}

export function shallow(target: TemplateFunction): TemplateFunction {
  return { ...target, shallow: true };
}

/** Adds Sprig's `mustX` for each `x`: where `x` can only fail by ending the template, the two are the same. */
export function withMust(functions: Functions): Functions {
  return Object.fromEntries(
    Object.entries(functions).flatMap(([name, target]) => [
      [name, target],
      [`must${name.charAt(0).toUpperCase()}${name.slice(1)}`, target],
    ]),
  );
}
