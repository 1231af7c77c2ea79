import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../src/template/functions/index.ts';
import { toDict } from '../../src/template/go/values.ts';
import { TemplateError } from '../../src/template/limits.ts';
import { createTemplating } from '../../src/template/templating.ts';
import { DATA, template } from './grammar.ts';
import { fill } from './support.ts';

const strict = { goTemplateOptions: ['missingkey=error'] };
const plain = { goTemplate: false };

test.each([
  ['{{.missing}} {{.missing.deeper}} {{.nothing}}', '<no value> <no value> <no value>'],
  ['{{.constructor}} {{index . "__proto__"}} {{hasKey . "toString"}}', '<no value> <no value> false'],
  ['{{define "n"}}<{{.}}{{$}}>{{end}}{{template "n" 1}}{{block "b" .name}}{{.}}{{end}}', '<11>web'],
  ['{{define "n"}}{{if .}}{{.}}{{template "n" sub . 1}}{{end}}{{end}}{{template "n" 3}}', '321'],
  ['{{normalize "-Feat/Über_1.-"}}', 'feat--ber-1'],
  ['{{slugify 12 "feat/my_long..branch"}} {{slugify 10 false "feat/my_long"}}', 'feat-my-long feat-my-lo'],
  ['{{fromYamlArray "- yes\\n- 0644"}} {{(fromYaml "a: b").a}}', '[true 420] b'],
  ['{{keys (dict "b" 1 "a" 2)}} {{values (dict "b" 1 "a" 2)}}', '[a b] [2 1]'],
  ['{{len "é"}} {{trunc 3 "aéb"}}', '2 aé'],
  ['{{date "2006-01-02" 86400}} {{gt now.Year 2000}} {{(toDate "2006" "x").Year}}', '1970-01-02 true 1'],
  [
    '{{len (randAlphaNum 9)}} {{len uuidv4}} {{randInt 4 5}} {{shuffle "aa"}} {{len (randBytes 3)}}',
    '9 36 4 aa 4',
  ],
])('%s gives %s', (source, expected) => {
  expect(fill(source, { name: 'web', nothing: null })).toBe(expected);
});

test.each([
  ['a\n {{.name | uper}}', 'field:2:12: function "uper" not defined (did you mean "upper"?)'],
  ['{{if false}}{{env "HOME"}}{{end}}', 'function "env" not defined'],
  ['{{constructor}}', 'function "constructor" not defined'],
  ['{{genCA "x" 1}}', 'function "genCA" is not supported'],
  ['{{.missing | default 1}}', 'field:1:3: map has no entry for key "missing"'],
  ['{{.app-name}}', 'bad character "-" in a name (write index . "the-key" for such a key)'],
  ['{{eq .count 3}}', 'float64 and int (numbers in parameters are floats: use int)'],
  ['{{fail "no region"}}', 'fail: no region'],
])('%j is refused with: %s', (source, message) => {
  expect(() => fill(source, DATA, strict)).toThrow(message);
});

test('an unknown option is named', () => {
  expect(() => fill('', {}, { goTemplateOptions: ['missingkey=fail'] })).toThrow(
    '"missingkey=fail" is not one of',
  );
});

test.each([
  'hunter2 {{if}}',
  '{{"hunter2" "hunter2"}}',
  '{{print "a""hunter2"}}',
  '{{"hunter2\\q"}}',
  ...'b64dec mustFromJson fromYaml fromYamlArray semver until first mustRegexMatch~.secret mustToDate~"2006" index~.secret lt~1'
    .split(' ')
    .map((call) => `{{${call.replace('~', ' ')} .secret}}`),
])('the error of %s quotes no text and no value', (source) => {
  expect(() => fill(source, { secret: 'hunter2: [(' })).toThrow(/^field:(?!.*hunter2)/s);
});

describe('evaluation is bounded', () => {
  const doubled = '{{$a := list 1}}{{range until 60}}{{$a = list $a $a}}{{end}}';
  test.each([
    ['{{range 9999999999}}{{end}}', 'steps'],
    ['{{range until 9999}}{{range until 9999}}{{end}}{{end}}', 'steps'],
    [`${doubled}{{$a}}`, 'steps'],
    [`${doubled}{{toJson $a}}`, 'steps'],
    ['{{$s := repeat 999999 "a"}}{{range 9999}}{{$_ := sha256sum $s}}{{end}}', 'steps'],
    ['{{regexFindAll "a*b|a" (repeat 20000 "a") -1}}', 'steps'],
    ['{{$l := list}}{{range 999999}}{{$l = append $l 1}}{{end}}', 'steps'],
    ['{{define "a"}}{{template "a"}}{{end}}{{template "a"}}', 'levels deep'],
    ['{{$d := dict}}{{set $d "self" $d}}', 'levels deep'],
    [`{{${'('.repeat(9999)}}}`, 'levels deep'],
    ['{{if 1}}'.repeat(9999), 'levels deep'],
    [`{{if 0}}${'{{else if 0}}'.repeat(9999)}`, 'levels deep'],
    ['{{fromJson (print (repeat 9999 "[") (repeat 9999 "]"))}}', 'levels deep'],
    ['{{until 9999999999}}', 'items'],
    ['{{$l := repeat 99999 "a\\n"}}{{range 90}}{{$l = list $l}}{{end}}{{toYaml $l}}', 'characters'],
    ['{{seq 9999999999}}', 'items'],
    ['{{repeat 9999999999 "a"}}', 'characters'],
    ['{{indent 99999 (repeat 99999 "\\n")}}', 'characters'],
    ['{{replace "" (repeat 99999 "a") (repeat 99999 "a")}}', 'characters'],
    ['{{printf "%999999v" (until 99999)}}', 'characters'],
    ['{{$s := "a"}}{{range 99}}{{$s = cat $s $s}}{{end}}', /characters|steps/],
    [`{{range 9999}}${'a'.repeat(999)}{{end}}`, 'characters'],
  ])('case %#', (source, limit) => {
    expect(() => fill(source)).toThrow(limit);
  });

  test('a pattern that makes other engines backtrack is answered', () => {
    expect(fill('{{regexMatch "^(a+)+$" (print (repeat 5000 "a") "!")}}')).toBe('false');
  });
});

test("what one element's template changes, the next does not see", () => {
  const [templating, shared] = [createTemplating({ goTemplate: true }), toDict({ map: {} })];
  const run = () => templating.with(shared).text('{{.map}}{{set .map "a" 1}}', []);
  expect([run(), run()]).toEqual(['map[]map[a:1]', 'map[]map[a:1]']);
});

test.each([
  ['{{a}}-{{ a }}', '{{b}}-{{b}}'],
  ['{{unknown}} {{}} {{list}} {{b}}', '{{unknown}} {{}} {{list}} $&'],
  ['{{a', '{{a'],
])('the plain template %s gives %s', (source, expected) => {
  expect(fill(source, { a: '{{b}}', b: '$&', list: [] }, plain)).toBe(expected);
});

describe('fuzzing gives a text or a TemplateError', () => {
  const settles = (source: string) => {
    for (const spec of [{}, strict, plain]) {
      try {
        expect(fill(source, DATA, spec)).toBeTypeOf('string');
      } catch (error) {
        expect(error).toBeInstanceOf(TemplateError);
      }
    }
  };
  const options = { seed: Number(process.env['TEMPLATE_SEED'] ?? 1), numRuns: 3000 };

  test('for any run of tokens', () => {
    const words = String.raw`{{ }} {{- -}} /* */ ( ) | . .name $ $x := = , " ' \ \u 1 - 0x 1e if else end range with define template block break nil len`;
    const piece = fc.oneof(
      fc.constantFrom(...words.split(' '), ' ', ' ', '`', '\n'),
      fc.string({ unit: 'binary', maxLength: 1 }),
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => settles(`{{${pieces.join('')}}}`)),
      options,
    );
  });

  test('for a good template with a piece cut out', () => {
    const cut = (source: string, at: number, length: number) =>
      settles(source.slice(0, at % source.length) + source.slice((at % source.length) + length));
    fc.assert(fc.property(template, fc.nat(), fc.nat(6), cut), options);
  });

  test('for any function with any arguments', () => {
    const odd = String.raw`nil . .mixed .missing now 0 -1 3 9223372036854775807 -9223372036854775808 1e308 (mulf~1e308~10) (round~1~999) "" "%[0]*.*c%U" "\xff" "[" "1.x" "2006" "-1h"`;
    const argument = fc.oneof(
      fc.constantFrom(...odd.split(' ')).map((text) => text.replaceAll('~', ' ')),
      fc.string().map((text) => JSON.stringify(text)),
    );
    const call = (name: string, args: string[]) => settles(`{{${name} ${args.join(' ')}}}`);
    fc.assert(
      fc.property(
        fc.constantFrom(...FUNCTION_NAMES),
        fc.array(argument, { minLength: 1, maxLength: 3 }),
        call,
      ),
      { ...options, numRuns: 20_000 },
    );
  });
});
