import { identityOf } from '../go/json.ts';
import { fn, type Functions, metered, shallow, variadic, withMust } from '../go/signature.ts';
import { isNil, isTrue, type Value } from '../go/values.ts';
import { TemplateError } from '../limits.ts';

function without(list: readonly Value[], unwanted: readonly Value[]): Value[] {
  const identities = new Set(unwanted.map(identityOf));
  return list.filter((item) => !identities.has(identityOf(item)));
}

function slice(list: readonly Value[], [start = 0, end = list.length]: readonly number[]): Value {
  if (list.length === 0) return null;
  if (start < 0 || start > end || end > list.length) throw new TemplateError('slice index out of bounds');
  return list.slice(start, end);
}

function chunk(size: number, list: readonly Value[]): Value[] {
  if (size < 1) throw new TemplateError('the size must be at least 1');
  return Array.from({ length: Math.ceil(list.length / size) }, (_, index) =>
    list.slice(index * size, (index + 1) * size),
  );
}

function has(wanted: Value, list: Value): boolean {
  if (isNil(list)) return false;
  if (!Array.isArray(list)) throw new TemplateError('argument 2: expected slice');
  return without(list, [wanted]).length < list.length;
}

/**
 * Building a list item by item copies it each time. Copying is cheap, so this many items cost one step of the
 * budget.
 */
const COPIES_PER_STEP = 16;

const make = shallow(variadic([], 'any', (items) => items));
const append = shallow(
  metered((budget) =>
    fn(['list', 'any'], (list, item) => {
      budget.spend(list.length / COPIES_PER_STEP);
      return [...list, item];
    }),
  ),
);

export const lists: Functions = {
  list: make,
  tuple: make,
  concat: variadic([], 'list', (all) => all.flat()),
  ...withMust({
    append,
    push: append,
    prepend: fn(['list', 'any'], (list, item) => [item, ...list]),
    first: shallow(fn(['list'], (list) => list[0])),
    last: shallow(fn(['list'], (list) => list.at(-1))),
    rest: fn(['list'], (list) => list.slice(1)),
    initial: fn(['list'], (list) => list.slice(0, -1)),
    reverse: fn(['list'], (list) => list.toReversed()),
    uniq: fn(['list'], (list) => [...new Map(list.map((item) => [identityOf(item), item])).values()]),
    compact: fn(['list'], (list) => list.filter(isTrue)),
    without: variadic(['list'], 'any', without),
    has: fn(['any', 'any'], has),
    slice: variadic(['list'], 'int', slice),
    chunk: fn(['int', 'list'], chunk),
  }),
};
