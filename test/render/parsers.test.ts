import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../src/messages/errors.ts';
import { highestIn } from '../../src/formats/versions.ts';
import { substitute } from '../../src/render/build-environment.ts';
import { releasesIn } from '../../src/render/remote/chart-index.ts';
import { redactLine } from '../../src/render/tools/redact.ts';
import { importsIn } from '../../src/render/tools/jsonnet-imports.ts';
import { parseRemoteBase } from '../../src/render/tools/kustomize-remote.ts';

const SEEDED = { seed: 3, numRuns: 300 };
const TAGS = ['v1.0.0', '1.2', '1.9.0', '1.10.0', '1.11.0-rc.1', '2.0.0', 'latest'];

test.each([
  ['1.x', '1.10.0'],
  ['~1.2', '1.2'],
  ['^1.0.0, != 1.10.0', '1.9.0'],
  ['>= v1.0.0 < 1.2', 'v1.0.0'],
  ['1.0 - 1.9', '1.9.0'],
  ['<1.1 || >=2', '2.0.0'],
  ['=> 1.0.0-0, < 2.0.0-0', '1.11.0-rc.1'],
  ['1.x-0', '1.11.0-rc.1'],
  ['3.*', undefined],
  ['latest', undefined],
  ['1.x ||', undefined],
])('the range %s picks %s', (range, tag) => expect(highestIn(range, TAGS)).toBe(tag));

test.each([
  ['$A ${A}x $Ax', 'a ax '],
  ['$$A $ $', '$A $ $'],
  ['$1x ${} ${A', 'x  A'],
  ['$constructor', ''],
])('%j expands to %j', (text, expanded) => expect(substitute(text, { A: 'a' })).toBe(expanded));

test('doubling every dollar sign keeps any text as it is', () => {
  const texts = fc.string({ unit: fc.constantFrom('$', '{', '}', 'A', ' ', '1') });
  fc.assert(
    fc.property(texts, (text) => substitute(text.split('$').join('$$'), { A: 'a' }) === text),
    SEEDED,
  );
});

test('an import is found whatever strings and comments come before it', () => {
  const noise = fc.string({
    unit: fc.constantFrom('"', "'", '\\', '|||', '/*', '//', '#', ' import "x" ', '@'),
  });
  const harmless = fc
    .tuple(noise, fc.nat(4))
    .map(
      ([text, form]) =>
        [
          JSON.stringify(text),
          `@'${text.replaceAll("'", "''")}'`,
          `# ${text}\n`,
          `/* ${text.replaceAll('*/', '')} */`,
          `|||\n  a${text}\n\n  b\n|||`,
        ][form],
    );
  fc.assert(
    fc.property(fc.array(harmless), (parts) => {
      expect(importsIn(`${parts.join(' + ')} + importstr 'wanted'`, 'f')).toEqual([
        { path: 'wanted', isCode: false },
      ]);
    }),
    SEEDED,
  );
});

const PARSERS: Record<string, (text: string) => unknown> = {
  range: (text) => highestIn(text, TAGS),
  variables: (text) => substitute(text, {}),
  imports: (text) => importsIn(text, 'f'),
  'remote base': parseRemoteBase,
  'chart index': (text) => releasesIn(text, 'a', 'url'),
  complaint: (text) => redactLine(text, { secrets: ['import', text] }),
};
const PIECES = [
  '${',
  '"',
  "'",
  '\\',
  '|||',
  '|||\n ',
  '/*',
  '\n',
  ' ',
  '1.',
  'x',
  '!=',
  '/',
  ':',
  '@',
  '.git',
  'import',
  '\n  a:\n  - ',
];

test.each(Object.entries(PARSERS))(
  'the %s parser gives a value or a clear error, even for long input',
  (_, parse) => {
    const attempt = (text: string) => {
      try {
        parse(text);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
      }
    };
    fc.assert(fc.property(fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 30 }), attempt), SEEDED);
    for (const piece of PIECES) attempt(piece.repeat(200_000));
  },
);
