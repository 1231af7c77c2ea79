import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { isTouched } from '../../src/render/inputs/touched.ts';
import { defaultSettings } from '../../src/state/settings/parse.ts';
import { type Files, writeFiles } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import { chartFiles, LOCAL_URL, NO_ACCESS, workingTree } from '../support/renderer.ts';

const jsonnetMap = (data: string) =>
  `{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: ${data} }`;

const CASES = {
  'a directory': {
    files: { 'app/a.yaml': configMap('a'), 'shared/b.yaml': configMap('b') },
    links: { 'app/b.yaml': '../hop/b.yaml', hop: 'shared' },
    source: {},
    reached: ['app/new.yaml', 'app/kustomization.yaml', 'hop', 'shared/b.yaml', 'app'],
    spared: ['app/sub/a.yaml', 'shared/c.yaml', 'app2/a.yaml'],
  },
  Jsonnet: {
    files: {
      'app/a.jsonnet': jsonnetMap(`import 'lib.libsonnet'`),
      'vendor/lib.libsonnet': `{ word: importstr '../text/word.txt' }`,
      'text/word.txt': 'hello',
    },
    source: { directory: { jsonnet: { libs: ['vendor'] } } },
    reached: ['app/lib.libsonnet', 'vendor/lib.libsonnet', 'text/word.txt'],
    spared: ['vendor/other.libsonnet'],
  },
  'a chart': {
    files: {
      ...chartFiles('app', {
        dependencies: [{ name: 'lib', version: '1.0.0', repository: 'file://../lib' }],
      }),
      ...chartFiles('lib', { name: 'lib' }),
      'app/.argocd-source.yaml': { helm: { fileParameters: [{ name: 'text', path: '/text.txt' }] } },
      'text.txt': 'hello',
      'envs/web.yaml': { a: 1 },
      'more/b.yaml': { b: 2 },
    },
    source: {
      helm: {
        valueFiles: ['../envs/$ARGOCD_APP_NAME.yaml', '/absent.yaml', '../more/*.yaml'],
        ignoreMissingValueFiles: true,
      },
    },
    reached: ['app/files/new', 'lib/values.yaml', 'envs/web.yaml', 'absent.yaml', 'more/c.yaml', 'text.txt'],
    spared: ['envs/db.yaml'],
  },
  'a kustomization': {
    files: {
      'app/kustomization.yaml': {
        resources: ['../base'],
        configMapGenerator: [{ name: 'made', files: ['key=word.txt'] }],
        transformers: ['patcher.yaml'],
      },
      'app/word.txt': 'hello',
      'app/patcher.yaml': {
        apiVersion: 'builtin',
        kind: 'PatchTransformer',
        metadata: { name: 'a' },
        path: 'patch.yaml',
      },
      'app/patch.yaml': configMap('a', { patched: 'true' }),
      'base/kustomization.yaml': { resources: ['a.yaml'] },
      'base/a.yaml': configMap('a'),
      'part/kustomization.yaml': {
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        resources: ['b.yaml'],
      },
      'part/b.yaml': configMap('b'),
    },
    source: { kustomize: { components: ['../part', '../absent'], ignoreMissingComponents: true } },
    reached: ['app/word.txt', 'app/patch.yaml', 'base/a.yaml', 'part/b.yaml', 'absent/kustomization.yaml'],
    spared: ['app/README.md', 'base/unlisted.yaml'],
  },
};

test.concurrent.each(Object.entries(CASES))('%s renders the same from its inputs alone', async (_, given) => {
  const { files, links = {}, source, reached, spared } = given as any;
  const { dir, render, inputsOf, programs } = workingTree({ ...files, 'other/a.yaml': configMap('other') });
  for (const [path, target] of Object.entries<string>(links)) symlinkSync(target, join(dir, path));
  const { sources, readsElsewhere } = await inputsOf({ repoURL: LOCAL_URL, path: 'app', ...source });
  const touches = (file: string) => isTouched(sources[0]!, [file]);
  expect({ programs, readsElsewhere }).toEqual({ programs: [], readsElsewhere: false });
  expect([...reached, ...spared, 'other/a.yaml', 'README.md'].filter(touches)).toEqual(reached);

  const whole = await render(source);
  for (const entry of readdirSync(dir, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (!entry.isDirectory() && !touches(relative(dir, path)) && !path.includes('/hop/')) rmSync(path);
  }
  expect((await render(source)).manifests).toEqual(whole.manifests);
});

test('a ref has the value files that a chart takes from it, and the chart is not fetched', async () => {
  const chart = {
    repoURL: 'https://charts.example.com',
    chart: 'a',
    helm: { valueFiles: ['$values/a.yaml'] },
  };
  const { inputsOf } = workingTree({ 'a.yaml': {} }, { offline: true });
  expect((await inputsOf([chart, { repoURL: LOCAL_URL, ref: 'values' }])).sources).toEqual([
    'unknown',
    ['.gitattributes', '.gitmodules', 'a.yaml'],
  ]);
});

test.each([
  ['a plugin', { plugin: {} }, {}],
  ['its revision', { kustomize: { images: ['a:$ARGOCD_APP_REVISION'] } }, {}],
  ['a remote base in its own repository', {}, { resources: [`${LOCAL_URL}//base`] }],
  ["a plugin of Kustomize's", {}, { generators: ['{apiVersion: viaduct.ai/v1, kind: ksops}'] }],
  ['a broken kustomization', {}, 'resources: ['],
])('the inputs of a source with %s are unknown', async (_, source, kustomization) => {
  const { inputsOf } = workingTree({ 'app/kustomization.yaml': kustomization }, { offline: true });
  expect((await inputsOf({ repoURL: LOCAL_URL, path: 'app', ...source })).sources).toEqual(['unknown']);
});

test('what is read from elsewhere is pointed out', async () => {
  const files = { 'app/kustomization.yaml': { resources: ['https://git.example.com/other.git//base'] } };
  const inputs = await workingTree(files, { offline: true }).inputsOf({ repoURL: LOCAL_URL, path: 'app' });
  expect(inputs).toEqual({ sources: [expect.any(Array)], readsElsewhere: true });
});

/** Gives the digest of an app's inputs after these edits. */
function identityOf(files: Files, helm: object) {
  const { dir, renderer } = workingTree({ ...chartFiles('app'), ...files });
  const request = {
    app: { name: 'web', instance: 'web', project: 'default', destinationNamespace: 'shop' },
    sources: [{ repoURL: LOCAL_URL, path: 'app', helm }],
    revisions: ['HEAD'],
    settings: defaultSettings,
    access: NO_ACCESS,
  };
  const after = async (edits: Files) => {
    writeFiles(dir, edits);
    return (await renderer.identifyInputs(request, { name: 'web' })).digest;
  };
  return { dir, after };
}

test('value files that a glob finds behind a link are part of the identity, and their neighbours are not', async () => {
  const { dir, after } = identityOf(
    { 'envs/base/a.yaml': { a: 1 } },
    { valueFiles: ['../envs/prod/*.yaml'] },
  );
  symlinkSync('base', join(dir, 'envs/prod'));
  const first = await after({});
  expect(await after({ 'envs/base/README.md': 'Notes' })).toBe(first);
  expect(await after({ 'envs/base/a.yaml': { a: 2 } })).not.toBe(first);
});

const OWN = [
  'values-prod.yaml',
  '.argocd-source-web.yaml',
  'values.yaml',
  'templates/b.yaml',
  'crds/a.yaml',
  '.helmignore',
];
const OTHERS = [
  'values-dev.yaml',
  'envs/dev/values.yaml',
  '.argocd-source-dev.yaml',
  'README.md',
  'conf/a.ini',
  'b.ini',
];
const library = [{ name: 'common', version: '1.0.0', repository: 'https://charts.example.com' }];

test.each<[string, Files, string[]]>([
  ['opens no file', {}, []],
  ['opens a folder', { 'app/templates/a.yaml': '{{ (.Files.Glob "conf/*").AsConfig }}' }, ['conf/a.ini']],
  ['opens any file', { 'app/templates/a.yaml': '{{ .Files.Get .Values.file }}' }, OTHERS],
  ['opens one from its values', { 'shared.yaml': `a: '{{ $.Files.Get "b.ini" }}'` }, ['b.ini']],
  ['has a library', chartFiles('app', { dependencies: library }), ['conf/a.ini', 'b.ini']],
])("a chart that %s has only those among its inputs, besides Helm's", async (_, files, opened) => {
  const { after } = identityOf(files, { valueFiles: ['values-prod.yaml', '../shared.yaml'] });
  const counted: string[] = [];
  for (const name of [...OWN, ...OTHERS])
    if ((await after({})) !== (await after({ [`app/${name}`]: '# Edited' }))) counted.push(name);
  expect(counted).toEqual([...OWN, ...opened]);
});
