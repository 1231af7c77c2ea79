import { compareText } from '../../formats/compare-text.ts';
import { Func } from '../go/func.ts';
import { print } from '../go/print.ts';
import { fn, type Functions, shallow, type TemplateFunction, variadic } from '../go/signature.ts';
import { isNil, isTrue, kindOf, TextDict, typeOf, type Value } from '../go/values.ts';
import { TemplateError } from '../limits.ts';

function incomparable(left: Value, right: Value): TemplateError {
  const kinds = [kindOf(left), kindOf(right)];
  const hint =
    kinds.includes('float64') && kinds.includes('int') ? ' (numbers in parameters are floats: use int)' : '';
  return new TemplateError(`incompatible types for comparison: ${typeOf(left)} and ${typeOf(right)}${hint}`);
}

function equals(left: Value, right: Value): boolean {
  if (isNil(left) || isNil(right)) return isNil(left) && isNil(right);
  if (typeof left !== typeof right || typeof left === 'object') throw incomparable(left, right);
  return left === right;
}

function less(left: Value, right: Value): boolean {
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right) < 0;
  if (typeof left === 'bigint' && typeof right === 'bigint') return left < right;
  if (typeof left === 'number' && typeof right === 'number') return left < right;
  throw incomparable(left, right);
}

function lengthOf(value: Value): bigint {
  if (typeof value === 'string') return BigInt(Buffer.byteLength(value));
  if (Array.isArray(value)) return BigInt(value.length);
  if (value instanceof Map) return BigInt(value.size);
  throw new TemplateError(`${typeOf(value)} has no length`);
}

function itemAt(container: Value, key: Value): Value {
  if (container instanceof Map && typeof key === 'string') {
    return container.get(key) ?? (container instanceof TextDict ? '' : null);
  }
  if (typeof key !== 'bigint' || !(Array.isArray(container) || typeof container === 'string')) {
    throw new TemplateError(`can't index ${typeOf(container)} with ${typeOf(key)}`);
  }
  if (key < 0n || key >= lengthOf(container)) throw new TemplateError('index out of range');
  return Array.isArray(container)
    ? container[Number(key)]
    : BigInt(Buffer.from(container).readUInt8(Number(key)));
}

/** Go's `Sprint`, which puts a space between two operands if neither is a string. */
export function sprint(values: readonly Value[]): string {
  const spaced = (index: number): boolean =>
    index > 0 && typeof values[index] !== 'string' && typeof values[index - 1] !== 'string';
  return values.map((value, index) => (spaced(index) ? ' ' : '') + print(value)).join('');
}

/**
 * Builds `and` or `or`. The evaluator returns early at the deciding argument, so this only has to return the
 * last one.
 */
function shortCircuit(stopsAt: boolean): TemplateFunction {
  return { ...shallow(variadic(['any'], 'any', (first, rest) => [first, ...rest].at(-1))), stopsAt };
}

export const builtins: Functions = {
  and: shortCircuit(false),
  or: shortCircuit(true),
  call: {
    run([target, ...args], budget) {
      if (target instanceof Func) return target.run(args, budget);
      throw new TemplateError(`${typeOf(target)} is not a function`);
    },
  },
  not: shallow(fn(['any'], (value) => !isTrue(value))),
  len: shallow(fn(['any'], lengthOf)),
  index: shallow(variadic(['any'], 'any', (container, keys) => keys.reduce(itemAt, container))),
  eq: shallow(
    variadic(['any', 'any'], 'any', (left, right, rest) =>
      [right, ...rest].some((other) => equals(left, other)),
    ),
  ),
  ne: shallow(fn(['any', 'any'], (left, right) => !equals(left, right))),
  lt: fn(['any', 'any'], less),
  le: fn(['any', 'any'], (left, right) => less(left, right) || equals(left, right)),
  gt: fn(['any', 'any'], (left, right) => less(right, left)),
  ge: fn(['any', 'any'], (left, right) => !less(left, right)),
  print: variadic([], 'any', sprint),
  println: variadic([], 'any', (values) => `${values.map((value) => print(value)).join(' ')}\n`),
};
