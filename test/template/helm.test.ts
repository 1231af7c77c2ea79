import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TemplateError } from '../../src/template/limits.ts';
import { folderWith } from '../generators/support.ts';
import { findProgram } from '../support/programs.ts';
import { DATA, template } from './grammar.ts';
import { fill } from './support.ts';

const seed = Number(process.env['TEMPLATE_SEED'] ?? 1);

const MALFORMED = String.raw`{{ ; {{}} ; {{.a ; {{"a}} ; {{if 1}} ; {{end}} ; {{else}} ; {{if}}{{end}} ; {{nil}} ; {{$y}} ; {{(1}} ; {{1)}} ; {{()}} ; {{.a-b}} ; {{1 | 2}} ; {{1 2}} ; {{"a".b}} ; {{..a}} ; {{"\d"}} ; {{'ab'}} ; {{1x}} ; {{break}} ; {{/* a */ 1}} ; {{ /* a */ }} ; {{nosuch}} ; {{template "none"}} ; {{.name 1}} ; {{.name.a}} ; {{range .name}}{{end}} ; {{upper}} ; {{upper 1}} ; {{upper .missing}} ; {{len 1}} ; {{if 1}}{{else}}{{else}}{{end}} ; {{range 1}}{{else if 1}}{{end}} ; {{if 1}}{{$y := 1}}{{end}}{{$y}} ; {{print"a"}} ; {{$x=1}} ; {{99999999999999999999}}`;

const cases = [...new Set([...fc.sample(template, { seed, numRuns: 3000 }), ...MALFORMED.split(' ; ')])].map(
  (source) => {
    try {
      // Helm always sets this option.
      return { source, output: fill(source, DATA, { goTemplateOptions: ['missingkey=zero'] }) };
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      return { source, error: error.message };
    }
  },
);

/** `include` keeps the `<no value>` that Helm takes out of a file's output. */
function chartOf(name: string, sources: string[]) {
  const lines = sources.map(
    (_, index) => `- "{{ include "t${index}" (toJson .Values | fromJson) | b64enc }}"`,
  );
  return [
    [`${name}/Chart.yaml`, `{apiVersion: v2, name: ${name}, version: 1.0.0}`],
    [`${name}/values.yaml`, JSON.stringify(DATA)],
    [
      `${name}/templates/_all.tpl`,
      sources.map((source, index) => `{{define "t${index}"}}${source}{{end}}`).join('\n'),
    ],
    [`${name}/templates/out.yaml`, `outputs:\n${lines.join('\n')}\n`],
  ];
}

async function helm(args: string[], files) {
  const cwd = folderWith(Object.fromEntries(files));
  const env = { ...process.env, TZ: 'UTC' };
  return spawnSync(await findProgram('helm'), args, { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
}

test('generated templates give what Helm gives', async () => {
  const good = cases.filter(({ error }) => error === undefined);
  const { stdout, stderr, status } = await helm(
    ['template', 'all'],
    chartOf(
      'all',
      good.map(({ source }) => source),
    ),
  );
  expect(status, `${stderr}\n${good[Number(/executing "t(\d+)"/.exec(stderr)?.[1])]?.source}`).toBe(0);
  const outputs = Array.from(stdout.matchAll(/^- "(.*)"$/gm), ([, text]) =>
    Buffer.from(text, 'base64').toString(),
  );
  expect(outputs).toHaveLength(good.length);
  expect(good.length).toBeGreaterThan(2000);
  // We have one type of integer, which shows only in the text that `printf` makes of a wrong verb.
  const different = good
    .map((each, index) => ({ ...each, helm: outputs[index] }))
    .filter(({ output, helm }) => output !== helm.replace(/u?int64=/g, 'int='));
  expect(different.toSorted((a, b) => a.source.length - b.source.length).slice(0, 20)).toEqual([]);
});

test('the templates that we refuse, Helm refuses too', async () => {
  const bad = cases.filter(({ error }) => error !== undefined);
  const names = bad.map((_, index) => `c${index}`);
  // One failure ends `helm template`, but `helm lint` goes on to the next chart.
  const { stdout } = await helm(
    ['lint', ...names],
    bad.flatMap(({ source }, index) => chartOf(names[index], [source])),
  );
  const reports = stdout.split('==> Linting').slice(1);
  expect(reports).toHaveLength(bad.length);
  expect(bad.map(({ source }) => source)).toEqual(expect.arrayContaining(MALFORMED.split(' ; ')));
  expect(
    bad.filter((_, index) => !/\[ERROR\] templates\/: (template:|parse error)/.test(reports[index])),
  ).toEqual([]);
});
