import { configMap, job } from '../../test/support/objects.ts';
import { type Case, type Cases, definition, type Places, probeChart } from './case.ts';

const FILES = {
  ...probeChart(),
  'one.yaml': { from: 'one', one: true },
  'two.yaml': { from: 'two', two: true },
  'envs/a.yaml': { from: 'a', a: true },
  'envs/b.yaml': { from: 'b', b: true },
  'envs/deep/c.yaml': { from: 'c', c: true },
  'script.sh': 'echo "a, b"\n',
};
const EXTRAS = {
  'crds/a.yaml': definition('Widget', 'Namespaced'),
  'templates/tests/a.yaml': job('test', {}, { annotations: { 'helm.sh/hook': 'test' } }),
  'templates/hook.yaml': job('hook', {}, { annotations: { 'helm.sh/hook': 'pre-install' } }),
};
const SCHEMA = { 'values.schema.json': '{"type": "object", "required": ["absent"]}' };
const ENVIRONMENT =
  'NAME NAMESPACE PROJECT_NAME REVISION REVISION_SHORT REVISION_SHORT_8 SOURCE_PATH SOURCE_REPO_URL SOURCE_TARGET_REVISION';

const helm = (options: object, files: Case['files'] = {}): Case => ({
  files: { ...FILES, ...files },
  source: { helm: options },
});
const parameters = (values: Record<string, string>): object[] =>
  Object.entries(values).map(([name, value]) => ({ name, value }));

export const helmCases = (places: Places): Cases => ({
  'helm-detected': { files: { ...FILES, ...EXTRAS } },
  'helm-value-files': helm({ valueFiles: ['two.yaml', 'one.yaml'] }),
  'helm-value-file-glob': helm({ valueFiles: ['envs/*.yaml'] }),
  'helm-value-file-deep-glob': helm({ valueFiles: ['envs/b.yaml', 'envs/**/*.yaml'] }),
  'helm-value-file-from-root': helm({
    valueFiles: ['/helm-value-files/one.yaml', '../helm-value-files/envs/a.yaml'],
  }),
  'helm-value-file-by-variable': helm(
    { valueFiles: ['$ARGOCD_APP_PROJECT_NAME.yaml'] },
    { 'default.yaml': { from: 'variable' } },
  ),
  'helm-value-file-url': helm({ valueFiles: [`${places.charts}/values.yaml`] }),
  'helm-value-file-ignored': helm({ valueFiles: ['absent.yaml', 'one.yaml'], ignoreMissingValueFiles: true }),
  'helm-value-file-missing': { ...helm({ valueFiles: ['absent.yaml'] }), refused: true },
  'helm-value-file-outside': { ...helm({ valueFiles: ['../../outside.yaml'] }), refused: true },
  'helm-values': helm({
    valueFiles: ['one.yaml'],
    values: 'from: values\nmode: 0644\nkeep: null\nflag: on\n',
  }),
  'helm-values-object': helm({
    values: 'lost: true',
    valuesObject: { from: 'object', text: 'on', big: 12345678, list: [{ a: 1.5 }] },
  }),
  'helm-values-object-null': helm({ valuesObject: { nested: { a: null } } }),
  'helm-parameters': helm({
    valuesObject: { from: 'object' },
    parameters: [
      ...parameters({
        from: 'parameter',
        comma: 'a,b',
        escaped: 'a\\,b',
        list: '{a,b}',
        'dotted\\.key': '1',
        'item[1].a': 'true',
        keep: 'null',
        dollar: 'a$$b',
        empty: '',
      }),
      { name: 'forced', value: '007', forceString: true },
    ],
  }),
  'helm-build-environment': helm({
    parameters: parameters(
      Object.fromEntries(ENVIRONMENT.split(' ').map((name) => [name, `=\${ARGOCD_APP_${name}}`])),
    ),
  }),
  'helm-kube-environment': helm({
    parameters: parameters({ version: 'is $KUBE_VERSION', home: 'is $HOME' }),
  }),
  'helm-file-parameters': helm({ fileParameters: [{ name: 'script', path: 'script.sh' }] }),
  'helm-release': helm({
    releaseName: 'other',
    namespace: 'elsewhere',
    version: 'v3',
    passCredentials: true,
  }),
  'helm-capabilities': helm({ kubeVersion: '1.29.4', apiVersions: ['example.com/v1'] }),
  'helm-skip-crds-and-tests': helm({ skipCrds: true, skipTests: true }, EXTRAS),
  'helm-schema': { ...helm({}, SCHEMA), refused: true },
  'helm-skip-schema': helm({ skipSchemaValidation: true }, SCHEMA),
  'helm-override-files': helm(
    { parameters: parameters({ lost: 'spec' }), valueFiles: ['one.yaml'] },
    {
      '.argocd-source.yaml': { helm: { releaseName: 'shared', parameters: parameters({ from: 'shared' }) } },
      '.argocd-source-helm-override-files.yaml': { helm: { parameters: parameters({ from: 'own' }) } },
    },
  ),
  'helm-as-directory': {
    files: { ...FILES, 'plain.yaml': configMap('plain') },
    source: { directory: { include: 'plain.yaml' } },
  },
  'helm-local-dependency': helm(
    { valuesObject: { part: { from: 'parent' } } },
    {
      ...probeChart({ dependencies: [{ name: 'part', version: '0.1.0', repository: 'file://part' }] }),
      ...probeChart({ name: 'part' }, 'part'),
    },
  ),
  'helm-remote-dependency': helm(
    {},
    probeChart({
      name: 'top',
      dependencies: [{ name: 'probe', alias: 'part', version: '^1.0.0', repository: places.charts }],
    }),
  ),
  'helm-repository': {
    source: { repoURL: places.charts, path: undefined, chart: 'probe', targetRevision: '1.0.0' },
  },
  'helm-repository-range': {
    source: { repoURL: places.charts, path: undefined, chart: 'probe', targetRevision: '*' },
  },
  'helm-repository-prerelease': {
    source: { repoURL: places.charts, path: undefined, chart: 'probe', targetRevision: '>=1.0.0-0' },
  },
  'helm-registry': {
    source: {
      repoURL: `${places.registry}/charts`,
      path: undefined,
      chart: 'probe',
      targetRevision: '1.2.0',
    },
  },
  'sources-values-ref': {
    files: FILES,
    sources: [
      {
        repoURL: places.charts,
        chart: 'probe',
        targetRevision: '1.2.0',
        helm: {
          valueFiles: ['$values/sources-values-ref/one.yaml', '$values/sources-values-ref/envs/*.yaml'],
        },
      },
      { repoURL: places.git, ref: 'values' },
    ],
  },
  'sources-last-wins': {
    files: {
      'a/a.yaml': [configMap('same', { from: 'a' }), configMap('a')],
      'b/b.yaml': configMap('same', { from: 'b' }),
    },
    sources: ['a', 'b'].map((folder) => ({ repoURL: places.git, path: `sources-last-wins/${folder}` })),
  },
  'sources-unknown-ref': {
    files: FILES,
    sources: [{ repoURL: places.git, path: 'sources-unknown-ref', helm: { valueFiles: ['$absent/a.yaml'] } }],
    refused: true,
  },
});
