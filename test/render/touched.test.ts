import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { touchingFiles } from '../../src/render/inputs/touched.ts';

const file = fc
  .array(fc.constantFrom('a', 'b', 'ab'), { minLength: 1, maxLength: 3 })
  .map((parts) => parts.join('/'));
const input = fc.oneof(
  fc.constantFrom('./', '*'),
  fc.tuple(file, fc.constantFrom('', '/', '/*')).map((parts) => parts.join('')),
);

test('a changed file touches its own path, all below it, its folder, and each whole folder above it', () => {
  const touches = (changed: string, path: string) =>
    `${path}/`.startsWith(`${changed}/`) ||
    path === './' ||
    (path.endsWith('/') && changed.startsWith(path)) ||
    path === join(dirname(changed), '*');
  const agrees = fc.property(fc.array(input, { maxLength: 3 }), fc.uniqueArray(file), (inputs, files) => {
    const expected = files.filter((changed) => inputs.some((path) => touches(changed, path)));
    expect(touchingFiles(inputs, files)).toEqual(expected.toSorted());
  });
  fc.assert(agrees, { seed: 1, numRuns: 1000 });
});

test('a folder’s .gitattributes touches all below that folder', () => {
  const changed = ['a/.gitattributes', 'ab/.gitattributes'];
  for (const path of ['a/b/file', 'a/b/*', 'a/b/'])
    expect(touchingFiles([path], changed)).toEqual([changed[0]]);
});
