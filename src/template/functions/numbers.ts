import { parseDecimal, parseInteger } from '../go/literals.ts';
import { print } from '../go/print.ts';
import { fn, type Functions, type TemplateFunction, variadic } from '../go/signature.ts';
import type { Value } from '../go/values.ts';
import { checkCount, TemplateError } from '../limits.ts';

/**
 * An exact decimal, `units / scale`, where the scale is a power of ten. Sprig's `addf 0.1 0.2` is exactly
 * 0.3.
 */
interface Decimal {
  readonly units: bigint;
  readonly scale: bigint;
}

const QUOTIENT_SCALE = 10n ** 16n;
const MOST_OPERANDS = 100;

/** As in Sprig, a value that is not a number converts to 0, here and in `floatOf`. */
function integerOf(value: Value): bigint {
  if (typeof value === 'bigint' || typeof value === 'boolean') return BigInt(value);
  if (typeof value === 'number')
    return Number.isFinite(value) ? BigInt.asIntN(64, BigInt(Math.trunc(value))) : 0n;
  return typeof value === 'string' ? (parseInteger(value.replace(/\.0+$/, '')) ?? 0n) : 0n;
}

function floatOf(value: Value): number {
  if (typeof value === 'string') return parseDecimal(value) ?? 0;
  return typeof value === 'object' || value === undefined ? 0 : Number(value);
}

function nonZero(divisor: bigint): bigint {
  if (divisor === 0n) throw new TemplateError('division by zero');
  return divisor;
}

type Operation<T> = (left: T, right: T) => T;

function fold(values: readonly Value[], operation: Operation<bigint>): bigint {
  return values.map(integerOf).reduce((left, right) => BigInt.asIntN(64, operation(left, right)));
}

function binary(operation: Operation<bigint>): TemplateFunction {
  return fn(['any', 'any'], (left, right) => fold([left, right], operation));
}

function folding(operation: Operation<bigint>): TemplateFunction {
  return variadic(['any'], 'any', (first, rest) => fold([first, ...rest], operation));
}

function decimalOf(value: Value): Decimal {
  const float = floatOf(value);
  if (!Number.isFinite(float)) throw new TemplateError('the number is too large');
  const [mantissa = '', exponent] = float.toExponential().split('e');
  const shift = BigInt(Number(exponent) - (mantissa.split('.')[1]?.length ?? 0));
  const units = BigInt(mantissa.replace('.', ''));
  return shift < 0n ? { units, scale: 10n ** -shift } : { units: units * 10n ** shift, scale: 1n };
}

function foldDecimals(values: readonly Value[], operation: Operation<Decimal>): number {
  if (values.length > MOST_OPERANDS) throw new TemplateError(`more than ${MOST_OPERANDS} arguments`);
  const { units, scale } = values.map(decimalOf).reduce(operation);
  return Number(`${units}e-${String(scale).length - 1}`);
}

function decimals(operation: Operation<Decimal>): TemplateFunction {
  return variadic(['any'], 'any', (first, rest) => foldDecimals([first, ...rest], operation));
}

function sum(left: Decimal, right: Decimal): Decimal {
  return { units: left.units * right.scale + right.units * left.scale, scale: left.scale * right.scale };
}

function quotient(left: Decimal, right: Decimal): Decimal {
  const doubled = (2n * left.units * right.scale * QUOTIENT_SCALE) / nonZero(right.units * left.scale);
  return { units: (doubled + (doubled < 0n ? -1n : 1n)) / 2n, scale: QUOTIENT_SCALE };
}

function round(value: Value, places: number, [threshold = 0.5]: readonly number[]): number {
  const shifted = floatOf(value) * 10 ** places;
  return (shifted % 1 >= threshold ? Math.ceil(shifted) : Math.floor(shifted)) / 10 ** places;
}

function steps(start: number, stop: number, step: number): bigint[] {
  const length = step === 0 ? 0 : Math.max(0, Math.ceil((stop - start) / step));
  checkCount(length);
  return Array.from({ length }, (_, index) => BigInt(start + index * step));
}

function sequence(args: readonly number[]): string {
  const [start = 1, step] = args.slice(0, -1);
  const end = args.at(-1);
  if (end === undefined || args.length > 3) return '';
  const direction = end < start ? -1 : 1;
  return steps(start, end + direction, step ?? direction).join(' ');
}

const max = folding((left, right) => (left > right ? left : right));

export const numbers: Functions = {
  int: fn(['any'], integerOf),
  int64: fn(['any'], integerOf),
  float64: fn(['any'], floatOf),
  atoi: fn(['text'], (text) =>
    /^[-+]?\d+$/.test(text) ? integerOf(text.replace(/^([-+]?)0+(?=\d)/, '$1')) : 0n,
  ),
  toDecimal: fn(['any'], (value) =>
    /^[-+]?[0-7]+$/.test(print(value)) ? integerOf(print(value).replace(/\d/, '0$&')) : 0n,
  ),
  add: variadic([], 'any', (values) => fold([0n, ...values], (left, right) => left + right)),
  add1: fn(['any'], (value) => BigInt.asIntN(64, integerOf(value) + 1n)),
  sub: binary((left, right) => left - right),
  div: binary((left, right) => left / nonZero(right)),
  mod: binary((left, right) => left % nonZero(right)),
  mul: folding((left, right) => left * right),
  max,
  biggest: max,
  min: folding((left, right) => (left < right ? left : right)),
  addf: variadic([], 'any', (values) => foldDecimals([0, ...values], sum)),
  add1f: fn(['any'], (value) => foldDecimals([value, 1], sum)),
  subf: decimals((left, right) => sum(left, { ...right, units: -right.units })),
  mulf: decimals((left, right) => ({ units: left.units * right.units, scale: left.scale * right.scale })),
  divf: decimals(quotient),
  maxf: variadic(['any'], 'any', (first, rest) =>
    rest.map(floatOf).reduce((left, right) => Math.max(left, right), floatOf(first)),
  ),
  minf: variadic(['any'], 'any', (first, rest) =>
    rest.map(floatOf).reduce((left, right) => Math.min(left, right), floatOf(first)),
  ),
  ceil: fn(['any'], (value) => Math.ceil(floatOf(value))),
  floor: fn(['any'], (value) => Math.floor(floatOf(value))),
  round: variadic(['any', 'int'], 'float', round),
  until: fn(['int'], (count) => steps(0, count, Math.sign(count))),
  untilStep: fn(['int', 'int', 'int'], steps),
  seq: variadic([], 'int', sequence),
};
