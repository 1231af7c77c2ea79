import { compareText } from '../../formats/compare-text.ts';
import { compileRegexp } from '../functions/regexps.ts';
import { Duration } from '../go/duration.ts';
import { identityOf } from '../go/json.ts';
import { Time } from '../go/time.ts';
import { isNil, typeOf, type Value } from '../go/values.ts';
import { checkCount, TemplateError } from '../limits.ts';

export function isNumber(value: Value): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

function mismatch(sign: string, left: Value, right: Value): never {
  throw new TemplateError(`invalid operation: ${typeOf(left)} ${sign} ${typeOf(right)}`);
}

export function order(left: Value, right: Value): number {
  if (isNumber(left) && isNumber(right)) return Number(left) - Number(right);
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  if (left instanceof Time && right instanceof Time) return left.ms - right.ms;
  return left instanceof Duration && right instanceof Duration
    ? left.ms - right.ms
    : mismatch('<', left, right);
}

function equals(left: Value, right: Value): boolean {
  if (isNumber(left) && isNumber(right)) return order(left, right) === 0;
  if (left instanceof Time && right instanceof Time) return order(left, right) === 0;
  return identityOf(left) === identityOf(right);
}

function isIn(item: Value, container: Value): boolean {
  if (Array.isArray(container)) return container.some((other) => equals(item, other));
  if (container instanceof Map) return typeof item === 'string' && container.has(item);
  return isNil(container) ? false : mismatch('in', item, container);
}

function add(sign: '+' | '-', left: Value, right: Value): Value {
  const factor = sign === '+' ? 1 : -1;
  if (typeof left === 'bigint' && typeof right === 'bigint') return left + BigInt(factor) * right;
  if (isNumber(left) && isNumber(right)) return Number(left) + factor * Number(right);
  if (sign === '+' && typeof left === 'string' && typeof right === 'string') return left + right;
  if (sign === '-' && left instanceof Time && right instanceof Time) return new Duration(left.ms - right.ms);
  if (!(right instanceof Duration)) return mismatch(sign, left, right);
  if (left instanceof Time) return new Time(left.ms + factor * right.ms, left.zone);
  return left instanceof Duration ? new Duration(left.ms + factor * right.ms) : mismatch(sign, left, right);
}

function multiply(left: Value, right: Value): Value {
  if (typeof left === 'bigint' && typeof right === 'bigint') return BigInt.asIntN(64, left * right);
  if (isNumber(left) && isNumber(right)) return Number(left) * Number(right);
  const [count, unit] = left instanceof Duration ? [right, left] : [left, right];
  return isNumber(count) && unit instanceof Duration
    ? new Duration(Number(count) * unit.ms)
    : mismatch('*', left, right);
}

function range(from: number, to: number): Value {
  checkCount(to - from);
  return Array.from({ length: to - from + 1 }, (_, index) => BigInt(Math.trunc(from) + index));
}

type Operator = (left: Value, right: Value, sign: string) => Value;

function onNumbers(body: (left: number, right: number) => Value): Operator {
  return (left, right, sign) =>
    isNumber(left) && isNumber(right) ? body(Number(left), Number(right)) : mismatch(sign, left, right);
}

/** A missing label or annotation matches nothing. */
function onTexts(body: (left: string, right: string) => boolean): Operator {
  return (left, right, sign) =>
    typeof left === 'string' && typeof right === 'string'
      ? body(left, right)
      : !isNil(left) && !isNil(right) && mismatch(sign, left, right);
}

/** The binary operators, except those that short-circuit: `and`, `or` and `??`. */
export const OPERATORS: Readonly<Record<string, Operator>> = {
  '==': equals,
  '!=': (left, right) => !equals(left, right),
  '<': (left, right) => order(left, right) < 0,
  '>': (left, right) => order(left, right) > 0,
  '<=': (left, right) => order(left, right) <= 0,
  '>=': (left, right) => order(left, right) >= 0,
  in: isIn,
  matches: onTexts((text, pattern) => compileRegexp(pattern).matcher(text).find()),
  contains: onTexts((text, part) => text.includes(part)),
  startsWith: onTexts((text, part) => text.startsWith(part)),
  endsWith: onTexts((text, part) => text.endsWith(part)),
  '..': onNumbers(range),
  '+': (left, right) => add('+', left, right),
  '-': (left, right) => add('-', left, right),
  '*': multiply,
  '/': onNumbers((left, right) => left / right),
  '%': (left, right) =>
    typeof left === 'bigint' && typeof right === 'bigint' && right !== 0n
      ? left % right
      : mismatch('%', left, right),
  '**': onNumbers(Math.pow),
  '^': onNumbers(Math.pow),
};
