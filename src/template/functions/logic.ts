import { identityOf } from '../go/json.ts';
import { fn, type Functions, shallow, variadic } from '../go/signature.ts';
import { isTrue, kindOf, typeOf } from '../go/values.ts';
import { TemplateError } from '../limits.ts';

export const logic: Functions = {
  default: shallow(variadic(['any'], 'any', (fallback, [given]) => (isTrue(given) ? given : fallback))),
  empty: shallow(fn(['any'], (value) => !isTrue(value))),
  coalesce: shallow(variadic([], 'any', (values) => values.find(isTrue))),
  all: shallow(variadic([], 'any', (values) => values.every(isTrue))),
  any: shallow(variadic([], 'any', (values) => values.some(isTrue))),
  ternary: shallow(fn(['any', 'any', 'bool'], (yes, no, condition) => (condition ? yes : no))),
  deepEqual: fn(['any', 'any'], (left, right) => identityOf(left) === identityOf(right)),
  kindOf: shallow(fn(['any'], kindOf)),
  kindIs: shallow(fn(['text', 'any'], (kind, value) => kind === kindOf(value))),
  typeOf: shallow(fn(['any'], typeOf)),
  typeIs: shallow(fn(['text', 'any'], (type, value) => type === typeOf(value))),
  typeIsLike: shallow(fn(['text', 'any'], (type, value) => [type, `*${type}`].includes(typeOf(value)))),
  fail: fn(['text'], (message) => {
    throw new TemplateError(message);
  }),
};
