import { chmodSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/messages/errors.ts';
import { writeYaml } from '../../src/yaml/write.ts';
import { configMap, widgetDefinition } from '../support/objects.ts';
import { findProgram } from '../support/programs.ts';
import { chartFiles, failureOf, folderWith, LOCAL_URL, workingTree } from '../support/renderer.ts';

const TRACKING = 'argocd.argoproj.io/tracking-id';

describe('which files count', () => {
  const { render, programs } = workingTree({
    'app/a.yaml': [configMap('a1'), '', configMap('a2')],
    'app/b.json': JSON.stringify(configMap('b')),
    'app/list.yml': { apiVersion: 'v1', kind: 'List', items: [configMap('listed')] },
    'app/sub/c.yaml': configMap('c'),
    'app/skipped.yaml': '# +argocd:skip-file-rendering\nkind: {{ broken',
    'app/package.json': '{"name": "stray"}',
    'app/values.yaml': { replicas: 3 },
    'app/empty.yaml': '',
    'app/notes.txt': 'kind: nothing',
  });

  test.each([
    [{}, 'a1 a2 b listed'],
    [{ recurse: true }, 'a1 a2 b listed c'],
    [{ recurse: true, include: '*.yaml' }, 'a1 a2 c'],
    [{ recurse: true, include: '{b.json,sub/*}' }, 'b c'],
    [{ recurse: true, include: '*.yaml', exclude: 'sub/*' }, 'a1 a2'],
    [{ include: 'sub/*' }, ''],
  ])('%j gives "%s", with no subprocess', async (directory, names) => {
    expect((await render({ directory })).names.join(' ')).toBe(names);
    expect(programs).toEqual([]);
  });

  test('a bad pattern is an error, not an empty app', () =>
    expect(render({ directory: { include: '[a' } })).rejects.toThrow(/directory.include.*never closed/));
});

test.each([
  ['a BOM and CRLF', (text: string) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
  ['UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
])('a file with %s reads like a clean one', async (_, encode) => {
  const { dir, render } = workingTree({ 'app/map.yaml': '' });
  writeFileSync(join(dir, 'app/map.yaml'), encode(writeYaml(configMap('map', { text: 'é\n---\n' }))));
  expect((await render()).data).toEqual({ text: 'é\n---\n' });
});

const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`).join(
  '\n',
);

test.each([
  ['x.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [}\n', /app\/x.yaml:3: /],
  ['x.yaml', 'apiVersion: v1\nmetadata: {name: a}\n', /app\/x.yaml:1: kind is missing/],
  ['x.yaml', `${writeYaml(configMap('a'))}---\nstray: true\n`, /app\/x.yaml:7: apiVersion is missing/],
  ['x.json', '{"name": ', /app\/x.json:1: /],
  ['x.yaml', 'version https://git-lfs.github.com/spec/v1\noid sha256:00\n', /Git LFS/],
  ['x.yaml', `a0: &a0 x\n${bomb}`, /app\/x.yaml:\d+: .*alias/],
  ['x.yaml', '\0\0\0\0\0\0', /app\/x.yaml:1: /],
  ['.argocd-source.yaml', 'helm: {valueFiles: one}', /app\/.argocd-source.yaml: helm.valueFiles/],
])('a broken %s is an error, never a shorter list (%#)', async (name, text, message) => {
  const error = await failureOf(
    workingTree({ 'app/good.yaml': configMap('good'), [`app/${name}`]: text }).render(),
  );
  expect(error.message).toMatch(message);
  expect(error).toBeInstanceOf(InputError);
});

test.each(['app/t.yaml', 'app/aliases.yaml'])(
  '%s, neither YAML nor a manifest, is skipped with a warning',
  async (path) => {
    const { names, warnings } = await workingTree({
      'app/a.yaml': configMap('a'),
      [path]: '{% if x %}',
    }).render();
    expect([names, warnings]).toEqual([
      ['a'],
      [{ type: 'SkippedFileWarning', message: expect.stringContaining(path) }],
    ]);
  },
);

test('links are followed inside the repository only', async () => {
  const { dir, render } = workingTree({
    'shared/a.yaml': configMap('shared'),
    'app/.keep': '',
    'broken/.keep': '',
  });
  const outside = folderWith({ 'b.yaml': configMap('outside') });
  symlinkSync('../shared/a.yaml', join(dir, 'app/a.yaml'));
  expect((await render()).names).toEqual(['shared']);
  symlinkSync(join(outside, 'b.yaml'), join(dir, 'app/b.yaml'));
  symlinkSync(outside, join(dir, 'elsewhere'));
  symlinkSync('gone.yaml', join(dir, 'broken/a.yaml'));
  await expect(render()).rejects.toThrow(/app\/b.yaml leads outside/);
  await expect(render({ path: 'elsewhere' })).rejects.toThrow(/leads outside/);
  await expect(render({ path: 'broken' })).rejects.toThrow(/broken symbolic link/);
});

test('everything but a CRD is marked, by the tracking method', async () => {
  const { render } = workingTree({ 'app/all.yaml': [configMap('map'), widgetDefinition('example.com')] });
  const [map, crd] = (await render()).manifests;
  expect(map.metadata).toEqual({ name: 'map', annotations: { [TRACKING]: 'web:/ConfigMap:shop/map' } });
  expect(crd.metadata.annotations).toBeUndefined();
  const { manifests } = await render({}, { config: { 'application.resourceTrackingMethod': 'label' } });
  expect(manifests[0].metadata).toEqual({ name: 'map', labels: { 'app.kubernetes.io/instance': 'web' } });
});

test('of two sources with one resource the last wins, with a warning; generated names never collide', async () => {
  const hook = { apiVersion: 'v1', kind: 'Pod', metadata: { generateName: 'hook-' } };
  const { renderAll } = workingTree({
    'one/a.yaml': [configMap('map', { from: 'one' }), hook],
    'two/a.yaml': [configMap('map', { from: 'two' }, { namespace: 'shop' }), hook],
  });
  const { names, data, warnings } = await renderAll(
    ['one', 'two'].map((path) => ({ repoURL: LOCAL_URL, path })),
  );
  expect([names, data]).toEqual([['map', '', ''], { from: 'two' }]);
  expect(warnings).toEqual([
    {
      type: 'RepeatedResourceWarning',
      message: expect.stringContaining('/ConfigMap/shop/map appeared 2 times'),
    },
  ]);
});

describe('choosing the tool', () => {
  const { render } = workingTree({
    ...chartFiles('chart'),
    'app/kustomization.yaml': { resources: ['map.yaml'] },
    'app/map.yaml': configMap('map'),
  });

  test.each([
    [{}, {}, 'Kustomize'],
    [{ directory: { recurse: false }, helm: {} }, {}, 'Kustomize'],
    [{ directory: { recurse: true } }, {}, 'Directory'],
    [{}, { 'kustomize.enable': 'false' }, 'Directory'],
    [{ path: 'chart' }, {}, 'Helm'],
  ])('%j with the settings %j is %s', async (source, config, type) => {
    expect((await render(source, { config })).sourceTypes).toEqual([type]);
  });

  test('two tools are an error', () =>
    expect(render({ helm: { skipCrds: true }, kustomize: { namePrefix: 'a' } })).rejects.toThrow(
      /Kustomize,Helm/,
    ));
});

test('.argocd-source files override the source, the one for the app last, but not its path', async () => {
  const { render } = workingTree({
    'app/.argocd-source.yaml': { path: 'other', directory: { include: 'a.yaml', exclude: null } },
    'app/.argocd-source-web.yaml': { directory: { include: 'b.yaml' } },
    'app/a.yaml': configMap('a'),
    'app/b.yaml': configMap('b'),
  });
  expect((await render({ directory: { exclude: '*' } })).names).toEqual(['b']);
});

describe('Jsonnet', () => {
  const map = (data: string) =>
    `{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'map' }, data: ${data} }`;

  test('takes arguments, variables and libraries', async () => {
    const { render } = workingTree({
      'vendor/lib.libsonnet': `{ word: importstr 'word.txt' } // import '/not/an/import'`,
      'vendor/word.txt': 'hello',
      'app/main.jsonnet': `function(name, count) [${map(`{ name: name, count: '' + (count + 1), app: std.extVar('app'), word: (import 'lib.libsonnet').word }`)}]`,
    });
    const tlas = [
      { name: 'name', value: '-a=b' },
      { name: 'count', value: '2', code: true },
    ];
    const jsonnet = { tlas, extVars: [{ name: 'app', value: '$ARGOCD_APP_NAME' }], libs: ['vendor'] };
    expect((await render({ directory: { jsonnet } })).data).toEqual({
      name: '-a=b',
      count: '3',
      app: 'web',
      word: 'hello',
    });
    await expect(render({}, { config: { 'jsonnet.enable': 'false' } })).rejects.toThrow(/jsonnet.enable/);
  });

  const outside = join(folderWith({ 'private.txt': 'private' }), 'private.txt');
  test.each([
    `importstr '${outside}'`,
    `importstr /* why */ @"${'../'.repeat(20)}${outside}"`,
    `importstr '\\u002f${outside}'`,
    `importstr 'link.txt'`,
    `importstr 'nothing/${'../'.repeat(20)}${outside}'`,
    `import 'inner.libsonnet'`,
    `|||\n  it's\n||| + importstr '${outside}'`,
    `|||\n  a ||| it's\n\n  more\n |||+ importstr '${outside}'`,
    `std.extVar('code')`,
  ])('%j cannot read outside the repository', async (expression) => {
    const { dir, render } = workingTree({
      'app/main.jsonnet': map(`{ text: ${expression} }`),
      'app/inner.libsonnet': `importstr '${outside}'`,
    });
    symlinkSync(outside, join(dir, 'app/link.txt'));
    const extVars = expression.includes('extVar')
      ? [{ name: 'code', value: `importstr '${outside}'`, code: true }]
      : [];
    await expect(render({ directory: { jsonnet: { extVars } } })).rejects.toThrow(
      /outside the repository|plain path/,
    );
  });
});

test('the fields of an .argocd-source file match in any letter case, and its values keep theirs', async () => {
  const { data, warnings } = await workingTree({
    ...chartFiles('app'),
    'app/.argocd-source.yaml': {
      Helm: { parameters: [{ name: 'tag', value: '1', forcestring: true }], valuesobject: { Keep: 1 } },
    },
  }).render();
  expect([data.values, warnings]).toEqual(['{"Keep":1,"tag":"1"}', []]);
});

test('an unknown field of a source, or in an .argocd-source file, stops the rendering', async () => {
  const later = { directory: { disableExtensionFilter: true } } as object;
  await expect(workingTree({ 'app/a.yaml': configMap('a') }).render(later)).rejects.toThrow(
    'unknown field source.directory.disableExtensionFilter: it may change what is rendered',
  );
  await expect(
    workingTree({ 'app/.argocd-source.yaml': { directory: { recurs: true } } }).render(),
  ).rejects.toThrow('app/.argocd-source.yaml: unknown field directory.recurs (did you mean "recurse"?)');
});

test.each(['web.YAML', 'web.Yml', 'web.yaml ', 'web.yaml.txt'])(
  'a manifest saved as "%s" is skipped with a warning',
  async (name) => {
    const { render } = workingTree({
      'app/a.yaml': configMap('a'),
      [`app/${name}`]: JSON.stringify(configMap('web')),
      'app/data.JSON': '{"rows": []}',
    });
    const { names, warnings } = await render({ directory: { include: '*.{yaml,yml,json}' } });
    expect(names).toEqual(['a']);
    expect(warnings).toEqual([
      { type: 'SkippedFileWarning', message: expect.stringContaining(`"app/${name}" is skipped`) },
    ]);
    expect((await render({ directory: { exclude: name } })).warnings).toEqual([]);
  },
);

/** Each is within the limit by itself: its aliases add about 600,000 values. */
function nestedAnchors(name: string, padding = '') {
  const levels = [1, 2, 3, 4, 5].map((level) => `  l${level}: &l${level} [${`*l${level - 1},`.repeat(9)}]`);
  return `apiVersion: v1\nkind: Widget\nmetadata: {name: ${name}}\n${padding}spec:\n  l0: &l0 [a,a,a,a,a,a,a,a]\n${levels.join('\n')}\n`;
}

test('aliases count across the files and the sources of a rendering', async () => {
  const names = Array.from({ length: 100 }, (_, index) => `w${index}`);
  const files = Object.fromEntries(names.map((name) => [`app/${name}.yaml`, nestedAnchors(name)]));
  const { render, renderAll } = workingTree({
    ...files,
    'built/kustomization.yaml': { resources: ['../app/w0.yaml', '../app/w1.yaml'] },
  });
  const tooMany = /w1\.yaml:1: aliases make the file too large: with the files read before it/;
  const only = (include: string) => ({ repoURL: LOCAL_URL, path: 'app', directory: { include } });
  await expect(render()).rejects.toThrow(tooMany);
  await expect(renderAll([only('w0.yaml'), only('w1.yaml')])).rejects.toThrow(tooMany);
  await expect(render({ path: 'built' })).rejects.toThrow(tooMany);
  expect((await renderAll(only('w0.yaml'))).names).toEqual(['w0']);
});

test('the values that Jsonnet prints are counted before they are parsed', async () => {
  const jsonnet = join(folderWith({ jsonnet: '#!/bin/sh\nyes "[]," | head -n 4100000\n' }), 'jsonnet');
  chmodSync(jsonnet, 0o700);
  const { render } = workingTree(
    { 'app/a.jsonnet': '[]' },
    { findProgram: (name) => (name === 'jsonnet' ? Promise.resolve(jsonnet) : findProgram(name)) },
  );
  await expect(render()).rejects.toThrow(/app\/a.jsonnet: .* more than 4000000 values/);
});
