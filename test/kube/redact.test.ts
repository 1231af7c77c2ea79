import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redact, secretValuesOf } from '../../src/kube/redact.ts';

test.each([
  ['spec.x: Invalid value: "a \\" b": too long', 'spec.x: Invalid value: (hidden): too long'],
  [
    'spec: Invalid value: {"a":{"b":"c d"}}: field is immutable',
    'spec: Invalid value: (hidden): field is immutable',
  ],
  ['spec: Invalid value: core.PodSpec{A:"b c"}: immutable', 'spec: Invalid value: (hidden): immutable'],
  ['spec.a: Invalid value: "string": must be of type integer: "string"', undefined],
  ['configmaps "a" is forbidden: User "b" cannot get resource', undefined],
])('%s', (message, shown) => {
  expect(redact(message)).toBe(shown ?? message);
});

test('no message keeps a value of the Secret, plain or encoded, and none is long', () => {
  const value = fc.stringMatching(/^[A-Z0-9]{8,20}$/);
  const noise = fc.array(
    fc.constantFrom('Invalid value: ', '"', '{', '}', 'map[a:', '\\', ' ', ', got ', 'a.B{'),
  );
  const property = fc.property(value, noise, noise, fc.boolean(), (plain, before, after, encoded) => {
    const echoed = encoded ? btoa(plain) : plain;
    const message = [...before, echoed, ...after].join('').repeat(30);
    const shown = redact(message, secretValuesOf({ data: { a: btoa(plain) } }));
    return !shown.includes(echoed) && shown.length <= 1001;
  });
  expect(fc.check(property, { seed: 1 }).counterexample).toBeNull();
});
