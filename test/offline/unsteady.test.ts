import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskText, RANDOM_PLACEHOLDER } from '../../src/offline/diff/mask-random.ts';

const bytes = (seed: string, length: number) =>
  createHash('shake256', { outputLength: length }).update(seed).digest();
const RANDOM = {
  randAlphaNum: (seed: string) => bytes(seed, 10).toString('hex'),
  randBytes: (seed: string) => bytes(seed, 60).toString('base64'),
  'padded randBytes': (seed: string) => bytes(seed, 32).toString('base64'),
  randAscii: (seed: string) => String.fromCodePoint(...bytes(seed, 40).map((byte) => 32 + (byte % 95))),
};

test.each([
  ['at the start', '+abcd/efgh', 'ijkl+mnop', RANDOM_PLACEHOLDER],
  ['at the end', 'abcd+efgh/', 'ij/klmnop', RANDOM_PLACEHOLDER],
  ['beside steady text', 'key: +abcd/ next', 'key: ef+gh/ij next', `key: ${RANDOM_PLACEHOLDER} next`],
  ['that the steady text has too', 'abcd/path', 'ef/gh/path', `${RANDOM_PLACEHOLDER}/path`],
])('a random sign %s is masked, though the other rendering has one elsewhere', (_, text, other, masked) => {
  expect([maskText(text, [other]), maskText(other, [text])]).toEqual([masked, masked]);
});

test.each(Object.entries(RANDOM))('three renderings keep just the text around %s', (_, random) => {
  const inner = fc.stringMatching(/^[:@ \n/+][a-z]{3,6}[:@ \n/+]$/);
  const end = fc.oneof(inner, fc.constantFrom('', '"', '/'));
  fc.assert(
    fc.property(end, fc.array(inner, { maxLength: 4 }), end, fc.nat(), (first, middle, last, seed) => {
      const rest = [...middle, last];
      const draws = rest.map((__, at) => [0, 1, 2].map((run) => random(`${seed} ${run} ${at}`)));
      // What all three have at the same end cannot be told from steady text.
      const differ = (three: string[], at: number) =>
        new Set(three.map((text) => text.replace(/=$/, '').at(at))).size > 1;
      fc.pre(draws.every((three) => differ(three, 0) && differ(three, -1)));
      const rendering = (run: number) => first + rest.map((part, at) => draws[at]![run] + part).join('');
      // Padding is as steady as the length, so it may stay.
      const masked = maskText(rendering(0), [rendering(1), rendering(2)]).replaceAll(
        `${RANDOM_PLACEHOLDER}=`,
        RANDOM_PLACEHOLDER,
      );
      expect(masked).toBe([first, ...rest].join(RANDOM_PLACEHOLDER));
    }),
    { seed: 1, numRuns: 500 },
  );
});
