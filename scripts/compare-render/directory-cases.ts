import { configMap, job, secret } from '../../test/support/objects.ts';
import { type Cases, definition } from './case.ts';

const TREE = {
  'a.yaml': configMap('a'),
  'b.yml': configMap('b'),
  'c.json': JSON.stringify(configMap('c')),
  'notes.txt': 'kind: not a manifest',
  'sub/d.yaml': configMap('d'),
  'sub/deep/e.yaml': configMap('e'),
};
const role = (name: string, extra = {}): object => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name, ...extra },
});
const HEAD = 'apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: thing\n';
const jsonnet = (data: string): string =>
  `{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'j' }, data: ${data} }`;

export const directoryCases: Cases = {
  'dir-flat': { files: TREE },
  'dir-recurse': { files: TREE, source: { directory: { recurse: true } } },
  'dir-include': { files: TREE, source: { directory: { recurse: true, include: '{*.yml,sub/deep/*}' } } },
  'dir-include-crosses-folders': { files: TREE, source: { directory: { recurse: true, include: '*.yaml' } } },
  'dir-exclude': {
    files: TREE,
    source: { directory: { recurse: true, include: '*', exclude: '{sub/d.yaml,[bc].*}' } },
  },
  'dir-list': {
    files: { 'list.yaml': { apiVersion: 'v1', kind: 'List', items: [configMap('a'), configMap('b')] } },
  },
  'dir-skip-marker': { files: { ...TREE, 'skipped.yaml': '# +argocd:skip-file-rendering\nkind: {{ broken' } },
  'dir-stray-files': {
    files: { ...TREE, 'package.json': '{"name": "x"}', 'values.yaml': 'replicas: 2\n' },
    differs: 'Argo CD fails on a JSON file that is no manifest',
  },
  'dir-stray-values': { files: { ...TREE, 'values.yaml': 'replicas: 2\n' } },
  'dir-scalars': {
    files: {
      'a.yaml': `${HEAD}spec:\n  a: [0644, on, No, 2001-12-14, 1e3, 1_000, 0x1f, 1:30, ~, 1.10]\n  b: &b {x: 1}\n  c: {<<: *b, z: 2}\n`,
    },
  },
  'dir-large-integer': { files: { 'a.yaml': `${HEAD}spec: {a: 9007199254740993}\n` } },
  'dir-documents': {
    files: {
      'a.yaml': `\uFEFF---\n# none\n---\n${HEAD}spec:\n  text: |\n    a\n    ---\n    b\n---\n`.replaceAll(
        '\n',
        '\r\n',
      ),
    },
  },
  'dir-namespaces': {
    files: {
      'a.yaml': [
        configMap('a'),
        configMap('a', {}, { namespace: 'other' }),
        role('plain'),
        role('stray', { namespace: 'other' }),
      ],
    },
  },
  'dir-crd': {
    files: {
      'a.yaml': [
        definition('Gadget', 'Namespaced'),
        { apiVersion: 'example.com/v1', kind: 'Gadget', metadata: { name: 'g' } },
      ],
    },
  },
  'dir-repeated': {
    files: { 'a.yaml': configMap('a', { from: 'a' }), 'b.yaml': configMap('a', { from: 'b' }) },
  },
  'dir-hooks': {
    files: {
      'a.yaml': [
        job('named', {}, { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } }),
        job(
          'x',
          {},
          { name: undefined, generateName: 'migrate-', annotations: { 'argocd.argoproj.io/hook': 'Sync' } },
        ),
        secret('login', { password: 'example' }),
      ],
    },
  },
  'dir-override-file': { files: { ...TREE, '.argocd-source.yaml': { directory: { recurse: true } } } },
  'dir-broken': { files: { ...TREE, 'broken.yaml': `${HEAD}spec:\n  a: 1\n b: 2\n` }, refused: true },
  'dir-no-kind': {
    files: { 'a.yaml': 'apiVersion: v1\nmetadata: {name: a}\n' },
    differs: 'Argo CD leaves out a manifest with no kind, and Tiphys fails',
  },
  'dir-numeric-label': { files: { 'a.yaml': `${HEAD}  annotations: {version: 1.2}\n` }, refused: true },
  'dir-missing': { refused: true },
  'dir-outside': { source: { path: '../..' }, refused: true },
  'jsonnet-list': {
    files: { 'a.jsonnet': `[${jsonnet("import 'data.libsonnet'")}]`, 'data.libsonnet': "{ a: 'b' }" },
  },
  'jsonnet-variables': {
    files: {
      'a.jsonnet': `function(text, count) ${jsonnet("{ all: std.toString([text, count + 1, std.extVar('app'), std.extVar('list')]) }")}`,
    },
    source: {
      directory: {
        jsonnet: {
          tlas: [
            { name: 'text', value: 'a=b' },
            { name: 'count', value: '2', code: true },
          ],
          extVars: [
            { name: 'app', value: '$ARGOCD_APP_NAME' },
            { name: 'list', value: '[1]', code: true },
          ],
        },
      },
    },
  },
  'jsonnet-libs': {
    files: {
      'a.jsonnet': jsonnet("import 'shared.libsonnet'"),
      'vendor/shared.libsonnet': "{ from: 'lib' }",
    },
    source: { directory: { jsonnet: { libs: ['jsonnet-libs/vendor'] } } },
  },
};
