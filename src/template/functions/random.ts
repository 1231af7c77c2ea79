import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { fn, type Functions, type TemplateFunction } from '../go/signature.ts';
import { checkLength, TemplateError } from '../limits.ts';

const ASCII = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
const WIDEST_RANGE = 2 ** 47;

function randomString(allowed: RegExp): TemplateFunction {
  const chars = ASCII.filter((char) => allowed.test(char));
  return fn(['int'], (length) => {
    checkLength(length);
    return Array.from({ length }, () => chars[randomInt(chars.length)]).join('');
  });
}

/**
 * As in Argo CD, these return new values at every evaluation, so an Application that uses them changes every
 * time.
 */
export const random: Functions = {
  randAlphaNum: randomString(/[a-z\d]/i),
  randAlpha: randomString(/[a-z]/i),
  randNumeric: randomString(/\d/),
  randAscii: randomString(/./),
  randBytes: fn(['int'], (length) => {
    checkLength(length);
    return randomBytes(Math.max(length, 0)).toString('base64');
  }),
  randInt: fn(['int', 'int'], (low, high) => {
    if (high <= low || high - low > WIDEST_RANGE) throw new TemplateError('the range is empty or too wide');
    return BigInt(low + randomInt(high - low));
  }),
  shuffle: fn(['text'], (text) =>
    Array.from(text, (char) => ({ char, place: Math.random() }))
      .toSorted((left, right) => left.place - right.place)
      .map(({ char }) => char)
      .join(''),
  ),
  uuidv4: fn([], () => randomUUID()),
};
