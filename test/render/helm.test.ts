import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inherit, type Inheritable } from '../../src/argocd/parameters/inherit.ts';
import { NOTHING_LEARNED } from '../../src/argocd/parameters/kept.ts';
import { parseSettings } from '../../src/state/settings/parse.ts';
import type { HelmOptions } from '../../src/model/source.ts';
import { createRepo } from '../support/git.ts';
import { configMap, widgetDefinition } from '../support/objects.ts';
import {
  chartFiles,
  type Extras,
  folderWith,
  LOCAL_URL,
  serve,
  snapshot,
  workingTree,
} from '../support/renderer.ts';

const tree = workingTree({
  ...chartFiles('app', {}, { a: 'default', kept: 1 }),
  'app/one.yaml': { a: 'one', b: 'one', c: 'one', d: 'one' },
  'app/web,two.yaml': { b: 'two', c: 'two', d: 'two' },
  'env/1.yaml': { a: 1 },
  'env/2.yaml': { a: 2 },
  'env/0/3.yaml': { a: 3 },
  'note.txt': 'a, b',
});
const valuesOf = async (helm: HelmOptions, extras?: Extras) =>
  JSON.parse((await tree.render({ helm }, extras)).data.values);

test('parameters beat inline values, which beat value files in their order', async () => {
  const values = await valuesOf({
    valueFiles: ['one.yaml', '$ARGOCD_APP_NAME,two.yaml'],
    values: 'c: inline\nd: inline',
    parameters: [{ name: 'd', value: 'parameter' }],
  });
  expect(values).toEqual({ a: 'one', b: 'two', c: 'inline', d: 'parameter', kept: 1 });
});

test('valuesObject replaces values, and its null removes a default', async () => {
  expect(await valuesOf({ values: 'x: 1', valuesObject: { kept: null, a: 'on' } })).toEqual({ a: 'on' });
});

test('parameters are typed, escaped and expanded as in Argo CD', async () => {
  const given = {
    number: '1',
    comma: 'a,b',
    escaped: 'a\\,b',
    list: '{a,b}',
    app: '${ARGOCD_APP_NAME}$$x$HOME',
    'dot\\.ted': '-x',
  };
  const parameters = [
    { name: 'number', value: 'first' },
    ...Object.entries(given).map(([name, value]) => ({ name, value })),
    { name: 'text', value: '1', forceString: true },
  ];
  expect(await valuesOf({ parameters, fileParameters: [{ name: 'file', path: '/note.txt' }] })).toMatchObject(
    {
      number: 1,
      comma: 'a,b',
      escaped: 'a,b',
      list: ['a', 'b'],
      app: 'web$x',
      'dot.ted': '-x',
      text: '1',
      file: 'a, b',
    },
  );
});

test.each([
  [['../env/*.yaml'], 2],
  [['/env/**/*.yaml'], 3],
  [['/env/2.yaml', '/env/*.yaml'], 1],
  [['missing.yaml', 'none/*.yaml'], 'default'],
])('the value files %j end in %j', async (valueFiles, a) => {
  expect(await valuesOf({ valueFiles, ignoreMissingValueFiles: true })).toMatchObject({ a });
});

test('release, namespace and capabilities come from the destination unless the source sets them', async () => {
  const destination = { kubeVersion: 'v1.31.2-eks-1', apiVersions: ['example.com/v1'] };
  expect((await tree.render({}, destination)).data).toMatchObject({
    release: 'web/shop',
    kube: 'v1.31.2',
    widgets: 'true',
  });
  const helm = { releaseName: 'own', namespace: 'other', kubeVersion: '1.29.0', apiVersions: ['other/v1'] };
  expect((await tree.render({ helm }, destination)).data).toMatchObject({
    release: 'own/other',
    kube: 'v1.29.0',
    widgets: 'false',
  });
});

test('CRDs, tests and the schema count unless they are skipped', async () => {
  const { render } = workingTree({
    ...chartFiles('app', {}, { size: 1 }),
    'app/crds/widget.yaml': widgetDefinition('example.com'),
    'app/templates/test.yaml': configMap('test', {}, { annotations: { 'helm.sh/hook': 'test' } }),
    'app/values.schema.json': '{"properties": {"size": {"type": "integer"}}}',
  });
  expect((await render()).names).toEqual(['widgets.example.com', 'probe', 'test']);
  await expect(render({ helm: { values: 'size: big' } })).rejects.toThrow(/size/);
  const helm = { values: 'size: big', skipCrds: true, skipTests: true, skipSchemaValidation: true };
  expect((await render({ helm })).names).toEqual(['probe']);
});

test('a value file may be a URL of an allowed scheme', async () => {
  const url = await serve((request, response) =>
    request.url === '/values.yaml' ? response.end('a: remote') : response.writeHead(404).end(),
  );
  const helm = { valueFiles: [`${url}/values.yaml`] };
  expect(await valuesOf(helm)).toMatchObject({ a: 'remote' });
  await expect(valuesOf(helm, { config: { 'helm.valuesFileSchemes': 'https' } })).rejects.toThrow(
    /'http' is not allowed/,
  );
  await expect(
    valuesOf({ valueFiles: [`${url}/other.yaml?token=x`], ignoreMissingValueFiles: true }),
  ).rejects.toThrow(/other.yaml does not exist/);
});

test('$ref lends files from another repository at its own revision', async () => {
  const repo = await createRepo({ 'prod/values.yaml': { a: 'pinned' }, 'stray.yaml': configMap('stray') });
  const targetRevision = await repo.head();
  await repo.commit({ 'prod/values.yaml': { a: 'newer' } });
  const withFile = (file: string) => [
    { repoURL: LOCAL_URL, path: 'app', helm: { valueFiles: [file] } },
    { repoURL: repo.url, targetRevision, ref: 'config' },
  ];
  const { names, data, sourceTypes } = await tree.renderAll(withFile('$config/prod/*.yaml'));
  expect([names, JSON.parse(data.values).a, sourceTypes]).toEqual([['probe'], 'pinned', ['Helm', '']]);
  await expect(tree.renderAll(withFile('$config/../stamp.json'))).rejects.toThrow(/outside the repository/);
  await expect(tree.renderAll(withFile('$confg/prod/values.yaml'))).rejects.toThrow(
    /"ref: confg", and there is none/,
  );
});

test.each<[HelmOptions, RegExp]>([
  [{ valueFiles: ['missing.yaml'] }, /missing.yaml does not exist/],
  [{ valueFiles: ['none/*.yaml'] }, /matched no files/],
  [{ valueFiles: ['../../x.yaml'], ignoreMissingValueFiles: true }, /outside the repository/],
  [{ valueFiles: ['../../*/x.yaml'] }, /outside the repository/],
  [{ valueFiles: ['file:///x.yaml'] }, /'file' is not allowed/],
  [{ fileParameters: [{ name: 'a', path: '../../x' }] }, /outside the repository/],
  [{ fileParameters: [{ name: 'a=/x,b', path: 'one.yaml' }] }, /may not contain/],
  [{ values: 'a: [' }, /helm.values/],
  [{ version: 'v2' }, /use v3 or v4/],
  [{ kubeVersion: 'new' }, /not a version/],
  [{ releaseName: '--help' }, /release name/],
])('%j is refused', (helm, message) => expect(tree.render({ helm })).rejects.toThrow(message));

test('a chart cannot read through a link that leaves the repository', async () => {
  const { dir, render } = workingTree(chartFiles('app'));
  symlinkSync(folderWith({ 'private.txt': 'private' }), join(dir, 'app/files'));
  await expect(render()).rejects.toThrow(/app\/files leads outside/);
});

test('a local dependency is built in a copy, and must be in the repository', async () => {
  const dependingOn = (repository: string) => ({
    dependencies: [{ name: 'library', version: '1.x', repository }],
  });
  const { dir, render } = workingTree({
    ...chartFiles('app', dependingOn('file://../library')),
    ...chartFiles('bad', dependingOn('file://../../library')),
    ...chartFiles('library', { name: 'library' }),
    'library/.helmignore': 'draft.yaml',
    'library/templates/draft.yaml': configMap('draft'),
    ...chartFiles('nested', {
      dependencies: [{ name: 'probe', version: '1.x', repository: 'file://../app' }],
      name: 'outer',
    }),
  });
  const before = snapshot(dir);
  expect((await render()).names).toEqual(['library', 'probe']);
  expect((await render({ path: 'nested' })).names).toEqual(['probe', 'outer']);
  expect(snapshot(dir)).toEqual(before);
  await expect(render({ path: 'bad' })).rejects.toThrow(/outside the repository/);
});

test('a bad manifest is blamed on its template', async () => {
  const { render } = workingTree({
    ...chartFiles('app'),
    'app/templates/bad.yaml': configMap('bad', {}, { labels: { v: 1 } }),
  });
  await expect(render()).rejects.toThrow('probe/templates/bad.yaml: metadata.labels.v must be a string');
});

test.each([
  [undefined, undefined, 'v3'],
  ['3.4.3', 'v3', 'v3'],
  ['unknown', undefined, 'v3'],
  ['3.4.3', 'v4', 'v4'],
  ['3.5.1', undefined, 'v4'],
  ['3.10.0', 'v3', 'v4'],
  ['4.0.0', undefined, 'v4'],
])('after Argo CD %s, helm.version %s renders with Helm %s', async (learned, version, used) => {
  const { inherited } = inherit<Inheritable>({}, { ...NOTHING_LEARNED, version: learned });
  const { render } = workingTree({
    ...chartFiles('app'),
    'app/templates/probe.yaml': configMap('{{ substr 0 2 .Capabilities.HelmVersion.Version }}'),
  });
  expect((await render({ helm: { version } }, { settings: parseSettings({}, inherited) })).names).toEqual([
    used,
  ]);
});

test("Kustomize's charts are filled by Helm 4 too", async () => {
  const { render } = workingTree({
    ...chartFiles('app/charts/probe'),
    'app/charts/probe/templates/probe.yaml': configMap('{{ substr 0 2 .Capabilities.HelmVersion.Version }}'),
    'app/kustomization.yaml': { helmCharts: [{ name: 'probe', releaseName: 'a' }] },
  });
  const settings = parseSettings({ 'kustomize.buildOptions': '--enable-helm' }, { helm4: true });
  expect((await render({}, { settings })).names).toEqual(['v4']);
});

test('a chart that renders with Helm 4 finds what it looks up', async () => {
  const { render } = workingTree({
    ...chartFiles('app'),
    'app/templates/probe.yaml': `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ dig "data" "a" "none" (lookup "v1" "ConfigMap" "shop" "kept") }} }}`,
  });
  const lookups = [configMap('kept', { a: 'found' }, { namespace: 'shop' })];
  expect((await render({ helm: { version: 'v4' } }, { lookups })).names).toEqual(['found']);
});
