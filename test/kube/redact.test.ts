import fc from 'fast-check';
import { expect, test } from 'vitest';
import { secretMasker } from '../../src/engine/diff/rules/mask.ts';
import { redact } from '../../src/kube/redact.ts';
import { confidentialIn } from '../../src/model/confidential.ts';
import { maskSecret } from '../../src/offline/diff/mask-secret.ts';
import { configMap, deployment, secret } from '../support/objects.ts';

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
    const shown = redact(message, confidentialIn([{ kind: 'Secret', data: { a: btoa(plain) } }]));
    return !shown.includes(echoed) && shown.length <= 1001;
  });
  expect(fc.check(property, { seed: 1 }).counterexample).toBeNull();
});

const DENIED = 'admission webhook "check.example.com" denied the request: ';
const login = (password: string) => secret('grafana-secret', { password });

test.each<[string, object, string, string?]>([
  ['a value inside the name', login('grafana'), 'Secret "grafana-secret" is invalid: grafana-secret is weak'],
  ['the same value alone', login('grafana'), `${DENIED}grafana is weak`, `${DENIED}(hidden) is weak`],
  ['a value that is the key', login('password'), `${DENIED}data.password is weak`],
  ["a value in the server's phrase", login('admission'), `${DENIED}no`],
  ['a value inside another word', login('admin'), 'see admin-guide now', 'see (hidden) now'],
  ['a part of a URL', login('pg://app:swordfish@db/x'), 'swordfish is weak', '(hidden) is weak'],
  ['a line of a file', login('a: 1\npass: swordfish\n'), 'swordfish is weak', '(hidden) is weak'],
  ['a phrase', login('correct horse battery'), 'correct horse battery: weak', '(hidden): weak'],
  ['prose in a ConfigMap', configMap('a', { a: 'Every owner needs a label' }), 'it needs an owner label'],
  ['a constant', { spec: { strategy: { type: 'Recreate' } } }, "not when `type` is 'Recreate'"],
  ["a container's name", { spec: { containers: [{ name: 'sidecar' }] } }, 'container "sidecar" runs as root'],
  ['a number', { spec: { pin: 48151623, port: 8080 } }, '48151623 on 8080', '(hidden) on 8080'],
])('a mask neither keeps nor betrays %s', (_, object, message, shown) => {
  expect(redact(message, confidentialIn([object]))).toBe(shown ?? message);
});

test('a canary in any field is hidden however it is quoted, and the words around it stay', () => {
  const canary = fc.stringMatching(/^[a-z]{3}[0-9][A-Za-z0-9]{8,16}$/);
  const value = fc.constantFrom<(it: string) => string>(
    (it) => it,
    (it) => `https://me:${it}@db/x?a=b c`,
    (it) => `first\n  key = "${it}"\nlast\n`,
    (it) => `é<${it}>\\`,
  );
  const holder = fc.constantFrom<(it: string) => object>(
    (it) => secret('s', { key: it }),
    (it) => ({ ...secret('s', {}), data: { key: Buffer.from(it).toString('base64') } }),
    (it) => ({ ...secret('s', {}), stringdata: { key: it } }),
    (it) => configMap('c', { name: it }),
    (it) => configMap('c', {}, { annotations: { type: it } }),
    (it) => ({ ...deployment('d'), spec: { containers: [{ args: [it] }] } }),
    (it) => ({ kind: 'Widget', spec: { name: it } }),
  );
  const echo = fc.constantFrom<(whole: string, part: string) => string>(
    (whole) => whole,
    (whole) => JSON.stringify(whole),
    (whole) => encodeURIComponent(whole),
    (whole) => whole.toUpperCase(),
    (whole) => Buffer.from(whole).toString('base64'),
    (whole) => `[${Buffer.from(whole).join(' ')}]`,
    (_, part) => `x=${part};`,
    (_, part) => `${part.slice(0, 9)}...`,
  );
  const property = fc.property(canary, value, holder, echo, (mark, valueOf, objectOf, quote) => {
    const quoted = quote(valueOf(mark), mark);
    const shown = redact(`${DENIED}we saw ${quoted} and said no`, confidentialIn([objectOf(valueOf(mark))]));
    expect(shown.toLowerCase()).not.toContain(mark.slice(2, 8).toLowerCase());
    expect(shown).not.toContain(quoted);
    expect(shown).toMatch(
      /^admission webhook "check.example.com" denied the request: we saw [^]* and said no$/,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each<[string, object]>([
  ['stringdata', { stringdata: { key: 'c4n4ry' } }],
  ['a spec', { spec: { data: { key: 'c4n4ry' } } }],
  ['a key at the top', { password: 'c4n4ry' }],
  ['data under metadata', { metadata: { name: 's', data: { key: 'c4n4ry' } } }],
  ['a kind in lower case', { kind: 'secret', data: { key: 'c4n4ry' } }],
  ['the group core', { apiVersion: 'core/v1', data: { key: 'c4n4ry' } }],
])('a diff masks a Secret with %s', (_, fields) => {
  const object = { ...secret('s', {}), type: 'Opaque', ...fields };
  for (const masked of [secretMasker([])(object), maskSecret(object, undefined, 'after')]) {
    expect(JSON.stringify(masked)).not.toContain('c4n4ry');
    expect(masked).toMatchObject({ type: 'Opaque', metadata: { name: 's' } });
  }
});
