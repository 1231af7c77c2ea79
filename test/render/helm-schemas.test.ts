import { join } from 'node:path';
import fc from 'fast-check';
import { create } from 'tar';
import { describe, expect, test } from 'vitest';
import { outsideReferences, withoutOutsideReferences } from '../../src/render/tools/helm-schemas.ts';
import { type Files, writeFiles } from '../support/git.ts';
import { chartFiles, folderWith, serve, workingTree } from '../support/renderer.ts';

const withSchema = (folder: string, name: string, schema: object): Files => ({
  ...chartFiles(folder, { name }, { a: 1 }),
  [`${folder}/values.schema.json`]: `\uFEFF${JSON.stringify(schema)}`,
});

function pack(cwd: string, name: string, into: string) {
  writeFiles(into, { '.keep': '' });
  create({ cwd, gzip: true, sync: true, file: join(into, `${name}-1.0.0.tgz`) }, [name]);
}

/** Each gives a rendering of a chart that has this schema somewhere. */
const PLACES = {
  'the chart': (schema: object) => workingTree(withSchema('app', 'probe', schema)).render(),
  'a subchart': (schema: object) =>
    workingTree({ ...chartFiles('app'), ...withSchema('app/charts/sub', 'sub', schema) }).render(),
  'a local dependency': (schema: object) => {
    const dependencies = [{ name: 'sub', version: '1.0.0', repository: 'file://../sub' }];
    return workingTree({
      ...chartFiles('app', { dependencies }),
      ...withSchema('sub', 'sub', schema),
    }).render();
  },
  'a package in a package': (schema: object) => {
    const { dir, render } = workingTree(chartFiles('app'));
    const outer = folderWith(chartFiles('outer', { name: 'outer' }));
    pack(folderWith(withSchema('inner', 'inner', schema)), 'inner', join(outer, 'outer/charts'));
    pack(outer, 'outer', join(dir, 'app/charts'));
    return render();
  },
  "a kustomization's chart": (schema: object) =>
    workingTree({
      ...withSchema('app/charts/probe', 'probe', schema),
      'app/kustomization.yaml': { helmCharts: [{ name: 'probe', releaseName: 'one' }] },
    }).render({}, { config: { 'kustomize.buildOptions': '--enable-helm' } }),
};

describe.each(Object.entries(PLACES))('a schema in %s', (_, render) => {
  test('is checked if it needs nothing else', () => {
    const schema = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      properties: { a: { $ref: '#/definitions/text' } },
      definitions: { text: { type: 'string' } },
    };
    return expect(render(schema)).rejects.toThrow(/don't meet the specifications of the schema/);
  });

  test('is not followed to a URL', async () => {
    const asked: unknown[] = [];
    const url = await serve((request, response) => (asked.push(request.url), response.end('{}')));
    const { names, warnings } = await render({ properties: { a: { $ref: `${url}/a.json` } } });
    expect([asked, names.length > 0]).toEqual([[], true]);
    expect(warnings).toEqual([
      { type: 'SchemaNotCheckedWarning', message: expect.stringContaining('values.schema.json') },
    ]);
  });

  test('is not followed to a file', () => {
    const $ref = `file://${folderWith({ 'a.json': '{}' })}/a.json`;
    return expect(render({ $ref })).rejects.toThrow('values.schema.json refers to a file outside the chart');
  });
});

describe.each(Object.entries(PLACES).slice(0, -1))('beside a URL, a schema in %s', (_, render) => {
  const remote = { $ref: 'https://schemas.invalid/b.json' };

  test('is still checked', () =>
    expect(render({ properties: { a: { type: 'string' }, b: remote } })).rejects.toThrow(
      /don't meet the specifications of the schema/,
    ));

  test('refuses nothing for what the URL might say', async () => {
    const { names } = await render({
      definitions: { remote },
      properties: { a: { oneOf: [remote, { type: 'number' }], not: { $ref: '#/definitions/remote' } } },
    });
    expect(names).toContain('probe');
  });
});

test('a reference is found at any depth, under any keyword that loads', () => {
  const keyword = fc.constantFrom('$ref', '$dynamicRef', '$recursiveRef', '$schema');
  const steps = fc.array(fc.oneof(fc.constantFrom('properties', 'default', '$ref'), fc.constant(0)));
  fc.assert(
    fc.property(keyword, steps, fc.webUrl(), (key, path, url) => {
      const schema = path.reduce<unknown>((inner, step) => (step === 0 ? [inner] : { [step]: inner }), {
        [key]: url,
      });
      expect(outsideReferences(JSON.stringify(schema))).toEqual([url]);
      expect(outsideReferences(withoutOutsideReferences(JSON.stringify(schema)))).toEqual([]);
    }),
    { seed: 1 },
  );
});

test('while the kinds of an API are unknown, only a chart that may ask for them waits', async () => {
  const { render } = workingTree(chartFiles('app'));
  expect((await render({}, { unknownApis: ['metrics.k8s.io/v1beta1'] })).names).toEqual(['probe']);
  await expect(render({}, { unknownApis: ['example.com/v1'] })).rejects.toThrow(
    'example.com/v1 is registered but not',
  );
  const helm = { valuesObject: { api: 'metrics.k8s.io/v1beta1/PodMetrics' } };
  await expect(render({ helm }, { unknownApis: ['metrics.k8s.io/v1beta1'] })).rejects.toThrow(
    'is registered but not',
  );
});
