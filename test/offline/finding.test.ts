import { expect, test } from 'vitest';
import { writeYaml } from '../../src/yaml/write.ts';
import { output, tiphys } from '../support/cli.ts';
import { configMap } from '../support/objects.ts';
import {
  app,
  appSet,
  chart,
  checkout,
  diff,
  namesOf,
  objectsOf,
  outline,
  project,
  URL,
  validate,
} from './fixtures.ts';

const WEB = { 'web/a.yaml': configMap('a') };
const overlay = (name: string, namespace = name) => ({
  [`${name}/kustomization.yaml`]: { resources: ['../base'], patches: [{ path: 'patch.yaml' }] },
  [`${name}/patch.yaml`]: {
    ...app('web'),
    spec: { project: 'default', destination: { name: 'in-cluster', namespace } },
  },
});
// The base's app is whole only with a patch.
const OVERLAYS = {
  ...WEB,
  'base/kustomization.yaml': { resources: ['web.yaml'] },
  'base/web.yaml': { ...app('web'), spec: { source: { repoURL: URL, path: 'web' } } },
  ...overlay('dev'),
  ...overlay('prod'),
};
const APPS_CHART = chart(
  'apps',
  writeYaml(app('web', { path: '{{ .Values.path }}' }, {}, { namespace: 'argocd' })),
);

test.concurrent(
  'apps under a kustomization are read as built, and each overlay is an installation',
  async () => {
    const repo = await checkout(OVERLAYS);
    expect(await repo.run('validate', '.', '--strict')).toMatchObject({
      code: 0,
      stdout: '',
      stderr: expect.stringContaining('2 checked'),
    });
    const built = objectsOf((await repo.run('render', '.', '--applications')).stdout);
    expect(built.map(({ metadata, spec }) => [metadata.annotations, spec.destination.namespace])).toEqual([
      [undefined, 'dev'],
      [undefined, 'prod'],
    ]);
    expect(outline((await diff(OVERLAYS, overlay('prod', 'live'), '-o', 'json')).stdout)).toEqual([
      ['web (prod) changed', 'a added', 'a removed'],
    ]);
  },
);

test.concurrent("a built app's error points at the patch that sets the field", async () => {
  expect((await validate({ ...OVERLAYS, ...overlay('prod', 'Not_Valid') })).lines).toEqual([
    expect.stringMatching(/^prod\/patch.yaml:9: error: Application web: spec.destination.namespace takes/),
  ]);
});

test.concurrent('an app that leaves its kustomization is removed, though its file stays', async () => {
  const listing = (...resources: string[]) => ({ 'apps/kustomization.yaml': { resources } });
  const files = {
    ...WEB,
    'apps/a.yaml': app('a', { path: 'web' }),
    'apps/b.yaml': app('b', { path: 'web' }),
  };
  const { stdout } = await diff(
    { ...files, ...listing('a.yaml', 'b.yaml') },
    listing('a.yaml'),
    '-o',
    'json',
  );
  expect(outline(stdout)).toEqual([['b removed', 'a removed']]);
});

test.concurrent(
  "a chart's apps get the values of the app that deploys it, and errors point at the template",
  async () => {
    const root = (path: string) => ({
      'root.yaml': app('root', { path: 'apps', helm: { valuesObject: { path } } }),
    });
    const files = { ...WEB, ...APPS_CHART, 'apps/values.yaml': { path: 'unused' } };
    expect(
      outline(
        (await diff({ ...files, ...root('web') }, { 'web/a.yaml': configMap('b') }, '-o', 'json')).stdout,
      ),
    ).toEqual([['web changed', 'a removed', 'b added']]);
    expect((await validate({ ...files, ...root('absent') })).lines).toEqual([
      'apps/templates/all.yaml:8: error: Application web: absent: app path does not exist',
    ]);
  },
);

test.concurrent(
  'a chart that no app deploys is built with its own values, which may not be enough',
  async () => {
    const repo = await checkout({
      ...WEB,
      ...APPS_CHART,
      'apps/values.yaml': { path: 'web' },
      ...chart('other', writeYaml(app('{{ required `a name` .Values.name }}'))),
    });
    const { code, stderr } = await repo.run('validate', '.');
    expect(code).toBe(0);
    expect(stderr).toMatch(/1 needs a chart's values \(.*\): other\nApplications: 1 \(1 checked/);
  },
);

test.concurrent(
  'a folder that is applied by hand is built before the chart that its app deploys',
  async () => {
    const { code, stderr } = await validate({
      ...WEB,
      ...APPS_CHART,
      'setup/kustomization.yaml': { resources: ['root.yaml'] },
      'setup/root.yaml': app('root', { path: 'apps', helm: { valuesObject: { path: 'web' } } }),
    });
    expect({ code, stderr }).toEqual({
      code: 0,
      stderr: expect.stringMatching(/^Applications: 2 \(2 checked/),
    });
  },
);

test.concurrent(
  'apps beside a remote base are found without the network, if nothing alters them',
  async () => {
    const { code, stderr } = await validate({
      ...WEB,
      'setup/kustomization.yaml': { resources: ['https://files.example.com/install.yaml', 'web.yaml'] },
      'setup/web.yaml': app('web'),
    });
    expect({ code, stderr }).toEqual({
      code: 0,
      stderr: expect.stringMatching(/^Applications: 1 \(1 checked/),
    });
  },
);

test.concurrent('apps that Jsonnet makes are found', async () => {
  const { apiVersion, metadata, spec } = app('web');
  const repo = await checkout({
    ...WEB,
    'root.yaml': app('root'),
    'root/a.jsonnet': `import '../lib.libsonnet'`,
    'lib.libsonnet': `local make(k) = ${JSON.stringify({ apiVersion, metadata, spec })} + { kind: k }; make('Application')`,
  });
  expect(namesOf((await repo.run('render', '.')).stdout)).toEqual(['web', 'a']);
});

test.concurrent('a project need allow an app only as one installation has it', async () => {
  const team = (namespace: string) =>
    project('team', { sourceRepos: ['*'], destinations: [{ name: '*', namespace }] });
  const files = {
    ...WEB,
    'dev/all.yaml': [team('target'), app('web', {}, { project: 'team' })],
    'prod/all.yaml': team('other'),
  };
  expect(await validate(files)).toMatchObject({ code: 0, lines: [] });
});

const VALUES = {
  configs: {
    cm: { create: true, 'exec.enabled': true, 'kustomize.buildOptions': '--enable-helm' },
    clusterCredentials: { prod: { server: 'https://prod.example.com', labels: { env: 'prod' } } },
  },
};
const withHelmCharts = {
  'set.yaml': appSet(
    'set',
    { clusters: { selector: { matchLabels: { env: 'prod' } } } },
    app('{{name}}', { path: 'web' }),
  ),
  'web/kustomization.yaml': { helmCharts: [{ name: 'chart' }] },
  'web/charts/chart/values.yaml': { a: 1 },
  ...chart('web/charts/chart', writeYaml(configMap('inflated'))),
};

test.concurrent.each([
  ['a values file', VALUES],
  ["an umbrella chart's values", { 'argo-cd': VALUES }],
  ['an Application', app('argocd', { chart: 'argo-cd', helm: { values: writeYaml(VALUES) } })],
])("--config takes the settings and clusters of Argo CD's chart from %s", async (_, values) => {
  const repo = await checkout({ ...withHelmCharts, 'argocd/values.yaml': values });
  const { stdout, stderr } = await repo.run('render', 'set.yaml', '--config', 'argocd/values.yaml');
  expect({ stderr, stdout }).toEqual({
    stderr: '',
    stdout: expect.stringMatching(/Application: prod\n[^]*name: inflated/),
  });
});

const byEnvironment = (values: object, more: object) => ({
  ...chart('apps', writeYaml(app('web', { helm: { valueFiles: ['values-{{ .Values.env }}.yaml'] } }))),
  'apps/values.yaml': values,
  ...chart('web', writeYaml(configMap('a'))),
  'web/values-dev.yaml': {},
  'web/values-prod.yaml': {},
  ...more,
});
const [DEV, PROD] = [{ env: 'dev' }, { env: 'prod' }];

test.concurrent.for<[string, object, object, string, RegExp?]>([
  [
    'each values-ENV.yaml',
    { env: '' },
    { 'apps/values-dev.yaml': DEV, 'apps/values-prod.yaml': PROD },
    '2 checked',
  ],
  [
    'files of any name',
    {},
    { 'apps/envs/dev.yaml': DEV, 'apps/values-common.yaml': { other: 1 } },
    '1 checked',
  ],
  ['its own values, if they are whole', DEV, { 'apps/values-prod.yaml': PROD }, '1 checked'],
  [
    'a file that is broken',
    {},
    { 'apps/values-dev.yaml': DEV, 'apps/values-prod.yaml': 'env: [' },
    "1 needs a chart's values",
  ],
  ['no guess, if no file has the value', {}, {}, '0 wrong, 1 could not be checked'],
  [
    'each file, and a real fault stays one',
    {},
    { 'apps/values-dev.yaml': DEV, 'apps/values-qa.yaml': { env: 'qa' } },
    '1 checked, 1 wrong',
    /^[^\n]*values-qa.yaml does not exist\n$/,
  ],
])('a chart of apps is checked with %s', async ([, values, files, summary, faults = /^$/]) => {
  const { stdout, stderr } = await (await checkout(byEnvironment(values, files))).run('validate', '.');
  expect(stdout).toMatch(faults);
  expect(stderr).toContain(summary);
});

test.concurrent('apps that only Jsonnet makes are named, with the way to check them', async () => {
  const repo = await checkout({
    ...WEB,
    'lib/app.libsonnet': JSON.stringify(app('web')),
    'apps.jsonnet': "[import 'lib/app.libsonnet']",
  });
  expect(await repo.run('validate', '.')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(
      /lib\/app.libsonnet generates apps with Jsonnet: .*"jsonnet apps.jsonnet \|"/,
    ),
  });
  const input = await output('jsonnet', ['apps.jsonnet'], { cwd: repo.dir });
  expect(await tiphys(['validate', '-', '--offline'], { cwd: repo.dir, input })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('1 checked'),
  });
});
