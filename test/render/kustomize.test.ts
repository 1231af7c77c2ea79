import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { KustomizeOptions } from '../../src/model/source.ts';
import { parseRemoteBase } from '../../src/render/tools/kustomize-remote.ts';
import { writeYaml } from '../../src/yaml/write.ts';
import { createRepo, writeFiles } from '../support/git.ts';
import { configMap, deployment } from '../support/objects.ts';
import { findProgram } from '../support/programs.ts';
import { accessWith, chartFiles, folderWith, serve, snapshot, workingTree } from '../support/renderer.ts';

const tree = workingTree({
  'base/kustomization.yaml': { resources: ['web.yaml'] },
  'base/web.yaml': deployment('web'),
  'extra/kustomization.yaml': {
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    resources: ['map.yaml'],
  },
  'extra/map.yaml': configMap('extra'),
  'app/kustomization.yaml': {
    resources: ['../base'],
    namePrefix: 'old-',
    commonAnnotations: { owner: 'old' },
  },
  'app/pause.yaml': '- {op: add, path: /spec/paused, value: true}',
});
const webOf = async (kustomize: KustomizeOptions) => (await tree.render({ kustomize })).manifests.at(-1);

test('every field takes effect, and the checkout stays as it was', async () => {
  const before = snapshot(tree.dir);
  const { names, manifests } = await tree.render({
    kustomize: {
      namePrefix: '-a-',
      nameSuffix: '-z',
      namespace: 'other',
      images: ['example/app=mirror/app:$ARGOCD_APP_NAME'],
      replicas: [{ name: 'web', count: '3' }],
      commonLabels: { team: '$ARGOCD_APP_NAMESPACE' },
      commonAnnotations: { owner: 'a: b, $ARGOCD_APP_NAME' },
      forceCommonAnnotations: true,
      patches: [
        { path: 'pause.yaml', target: { kind: 'Deployment' } },
        { patch: '- {op: add, path: /spec/minReadySeconds, value: 5}', target: { name: 'web' } },
      ],
      components: ['../extra', '../missing'],
      ignoreMissingComponents: true,
    },
  });
  expect(names).toEqual(['-a-extra-z', '-a-web-z']);
  expect(manifests[1]).toMatchObject({
    metadata: {
      namespace: 'other',
      labels: { team: 'shop' },
      annotations: { owner: 'a: b, $ARGOCD_APP_NAME' },
    },
    spec: {
      replicas: 3,
      paused: true,
      minReadySeconds: 5,
      selector: { matchLabels: { team: 'shop' } },
      template: { spec: { containers: [{ image: 'mirror/app:web' }] } },
    },
  });
  expect(snapshot(tree.dir)).toEqual(before);
});

test('labels can stay out of selectors, and annotations can be expanded', async () => {
  const { spec, metadata } = await webOf({
    commonLabels: { team: 'a' },
    labelWithoutSelector: true,
    labelIncludeTemplates: true,
    commonAnnotations: { app: '$ARGOCD_APP_NAME' },
    commonAnnotationsEnvsubst: true,
  });
  expect([
    spec.selector.matchLabels.team,
    spec.template.metadata.labels.team,
    metadata.annotations.app,
  ]).toEqual([undefined, 'a', 'web']);
});

test.each<[KustomizeOptions, RegExp]>([
  [{ commonAnnotations: { owner: 'new' } }, /already in kustomization/],
  [{ components: ['../missing'] }, /..\/missing does not exist/],
  [{ components: ['../../x'], ignoreMissingComponents: true }, /outside the repository/],
  [{ replicas: [{ name: 'web', count: 'many' }] }, /must be a number/],
  [{ version: 'v9' }, /v9 is not registered/],
])('%j is refused', (kustomize, message) => expect(webOf(kustomize)).rejects.toThrow(message));

test('build options apply, and a registered version has its own', async () => {
  const { render } = workingTree({
    'app/kustomization.yaml': { resources: ['../map.yaml'] },
    'map.yaml': configMap('map'),
  });
  const options = '--load-restrictor LoadRestrictionsNone';
  await expect(render()).rejects.toThrow(/is not in or below/);
  expect((await render({}, { config: { 'kustomize.buildOptions': options } })).names).toEqual(['map']);
  const config = {
    'kustomize.path.v5': await findProgram('kustomize'),
    'kustomize.buildOptions.v5': options,
  };
  expect((await render({ kustomize: { version: 'v5' } }, { config })).names).toEqual(['map']);
});

test.each([
  ['', true],
  ['--enable-alpha-plugins', false],
  ['--enable_alpha_plugins', false],
])('with the build options "%s", reproducible is %s', async (options, reproducible) => {
  const { render } = workingTree({
    'app/kustomization.yaml': { resources: ['map.yaml'] },
    'app/map.yaml': configMap('map'),
  });
  // Stands in for Kustomize 3, which takes the spelling with underscores.
  const program = join(folderWith({}), 'kustomize');
  writeFileSync(program, `#!/bin/sh\nexec '${await findProgram('kustomize')}' build .\n`, { mode: 0o755 });
  const config = { 'kustomize.path.v3': program, 'kustomize.buildOptions.v3': options };
  expect(await render({ kustomize: { version: 'v3' } }, { config })).toMatchObject({
    names: ['map'],
    reproducible,
  });
});

test('generators, transformers and replacements find their files', async () => {
  const { render } = workingTree({
    'app/kustomization.yaml': {
      configMapGenerator: [{ name: 'map', files: ['key=files/a.txt'], envs: ['vars.env'] }],
      generatorOptions: { disableNameSuffixHash: true },
      transformers: ['transform.yaml'],
      replacements: [{ path: 'replace.yaml' }],
    },
    'app/files/a.txt': 'text',
    'app/vars.env': 'A=1\nB=2\n',
    'app/transform.yaml': {
      apiVersion: 'builtin',
      kind: 'PatchTransformer',
      metadata: { name: 'p' },
      path: 'patch.yaml',
    },
    'app/patch.yaml': configMap('map', { patched: 'yes' }),
    'app/replace.yaml': {
      source: { name: 'map', fieldPath: 'data.A' },
      targets: [{ select: { name: 'map' }, fieldPaths: ['data.B'] }],
    },
  });
  expect((await render()).data).toEqual({ key: 'text', A: '1', B: '1', patched: 'yes' });
});

const outside = folderWith({
  'kustomization.yaml': { resources: ['map.yaml'] },
  'map.yaml': configMap('private'),
});
const generator = {
  apiVersion: 'builtin',
  kind: 'ConfigMapGenerator',
  metadata: { name: 'm' },
  files: [`${outside}/map.yaml`],
};

test.each([
  { resources: [outside] },
  { Resources: [`${'../'.repeat(20)}${outside}`] },
  { bases: ['link'] },
  { resources: ['{x'], configMapGenerator: [{ name: 'a', files: ['./{x/kustomization.yaml'] }] },
  { generators: ['{x}'], configMapGenerator: [{ name: 'a', files: ['./{x}/kustomization.yaml'] }] },
  { resources: [`{/${'../'.repeat(20)}${outside}`] },
  { generators: [writeYaml({ kind: 'List', items: [generator] })] },
  { secretGenerator: [{ name: 's', files: [`key=${outside}/map.yaml`] }] },
  { generators: [writeYaml(generator)] },
  { generators: ['generator.yaml'] },
  { helmGlobals: { chartHome: outside }, helmCharts: [{ name: 'x' }] },
])(
  'a kustomization cannot read outside the repository, even with no load restrictor (%#)',
  async (kustomization) => {
    const { dir, render } = workingTree({
      'app/kustomization.yaml': kustomization,
      'app/generator.yaml': generator,
      'app/{x/kustomization.yaml': { resources: [outside] },
      'app/{x}/kustomization.yaml': { resources: [outside] },
    });
    symlinkSync(outside, join(dir, 'app/link'));
    const config = { 'kustomize.buildOptions': '--enable-helm --load-restrictor=LoadRestrictionsNone' };
    await expect(render({}, { config })).rejects.toThrow(/outside the repository/);
  },
);

test('remote bases and files come through the cache, with Secrets, permission and --offline respected', async () => {
  const repo = await createRepo({
    'base/kustomization.yaml': { resources: ['map.yaml'] },
    'base/map.yaml': configMap('pinned'),
  });
  await repo.git('tag', 'v1');
  await repo.commit({ 'base/map.yaml': configMap('newer') });
  const login = { username: 'deploy', password: 'secret-word' };
  const { url } = await repo.serve(login);
  const fileServer = await serve((request, response) =>
    response.end(writeYaml(configMap(request.url!.slice(1)))),
  );
  const files = {
    'app/kustomization.yaml': {
      resources: [`${url}//base?ref=v1`, `${fileServer}/install.yaml`, `${fileServer}/latest`],
    },
  };
  const access = accessWith({ url, ...login });
  const { render } = workingTree(files);
  expect((await render({}, { access })).names).toEqual(['install.yaml', 'latest', 'pinned']);
  await expect(render()).rejects.toThrow(/asks for a login/);
  await expect(render({}, { access, permitsRepository: () => false })).rejects.toThrow(/not permitted/);
  await expect(workingTree(files, { offline: true }).render({}, { access })).rejects.toThrow(/--offline/);
});

test.each([
  ['github.com/org/repo/a/b?ref=v1', 'https://github.com/org/repo', 'a/b', 'v1'],
  [
    'https://example.com/group/sub/repo//a?version=v1&timeout=90',
    'https://example.com/group/sub/repo',
    'a',
    'v1',
  ],
  ['git::https://example.com/group/sub/repo.git/a', 'https://example.com/group/sub/repo.git', 'a', ''],
  ['git@example.com:org/repo/a?ref=feature/x', 'git@example.com:org/repo', 'a', 'feature/x'],
  ['ssh://git@example.com:2222/org/repo.git', 'ssh://git@example.com:2222/org/repo.git', '', ''],
  ['https://example.com/org/project/_git/repo/a', 'https://example.com/org/project/_git/repo', 'a', ''],
  ['https://example.com/org/project/_git/repo//a', 'https://example.com/org/project/_git/repo', 'a', ''],
  ['file:///srv/git/repo//a', 'file:///srv/git/repo', 'a', ''],
])('the remote base %s', (text, url, path, ref) => expect(parseRemoteBase(text)).toEqual({ url, path, ref }));

const withHelm = { config: { 'kustomize.buildOptions': '--enable-helm' }, kubeVersion: '1.30.1' };

test('helmCharts need the build option, and get the capabilities', async () => {
  const { render } = workingTree({
    ...chartFiles('app/charts/probe'),
    'app/values.yaml': { a: 1 },
    'app/kustomization.yaml': {
      helmCharts: [{ name: 'probe', releaseName: 'one', valuesFile: 'values.yaml' }],
    },
  });
  await expect(render()).rejects.toThrow(/needs --enable-helm in kustomize.buildOptions/);
  const { data } = await render({ kustomize: { apiVersions: ['example.com/v1'] } }, withHelm);
  expect(data).toMatchObject({ values: '{"a":1}', kube: 'v1.30.1', widgets: 'true' });
});

test("a name template cannot read the plugins' variables", async () => {
  vi.stubEnv('TIPHYS_PLUGIN_ENV_TOKEN', 'private');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { render } = workingTree({
    ...chartFiles('app/charts/probe'),
    'app/kustomization.yaml': { helmCharts: [{ name: 'probe', nameTemplate: 'x{{ env "TOKEN" }}' }] },
  });
  expect((await render({}, withHelm)).data.release).toBe('x/default');
});

test('a kustomization cannot make Helm run a program', async () => {
  const { dir, render } = workingTree({
    ...chartFiles('app/charts/probe'),
    'app/kustomization.yaml': { helmCharts: [{ name: 'probe', releaseName: '--post-renderer=true' }] },
    'app/settings/helm.yaml': {
      apiVersion: 'builtin',
      kind: 'HelmChartInflationGenerator',
      metadata: { name: 'h' },
      name: 'probe',
    },
    'app/settings/kustomization.yaml': {
      resources: ['helm.yaml'],
      patches: [
        { target: { name: 'h' }, patch: '- {op: add, path: /releaseName, value: --post-renderer=true}' },
      ],
    },

    'home/kustomization.yaml': { helmGlobals: { configHome: '.' }, helmCharts: [{ name: 'probe' }] },
  });
  await expect(render({}, withHelm)).rejects.toThrow(/may not start with "-"/);
  await expect(render({ path: 'home' }, withHelm)).rejects.toThrow(/configHome is not supported/);
  writeFiles(dir, {
    'app/kustomization.yaml': { generators: ['settings'], helmCharts: [{ name: 'probe' }] },
  });
  await expect(render({}, withHelm)).rejects.toThrow(/helm may not be given --post-renderer/);
  expect(existsSync(join(dir, 'home/charts'))).toBe(false);
});
