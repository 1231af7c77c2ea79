import { configMap, deployment } from '../../test/support/objects.ts';
import type { Case, Cases, Places } from './case.ts';

const FILES = {
  'kustomization.yaml': {
    resources: ['web.yaml'],
    commonAnnotations: { owner: 'base' },
    configMapGenerator: [{ name: 'settings', literals: ['a=b'] }],
  },
  'web.yaml': [deployment('web'), deployment('db', { image: 'example/db:1' })],
  'extra/kustomization.yaml': {
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    resources: ['a.yaml'],
  },
  'extra/a.yaml': configMap('extra'),
  'patch.yaml': deployment('web', { replicas: 7 }),
};
const LABELLED = { 'kustomization.yaml': { resources: ['web.yaml'], commonLabels: { team: 'base' } } };

const kustomize = (options: object, files: Case['files'] = {}): Case => ({
  files: { ...FILES, ...files },
  source: { kustomize: options },
});

export const kustomizeCases = (places: Places): Cases => ({
  'kustomize-detected': { files: FILES },
  'kustomize-names': kustomize({ namePrefix: 'a-', nameSuffix: '-z', namespace: 'elsewhere' }),
  'kustomize-images': kustomize({
    images: ['example/app:$ARGOCD_APP_REVISION_SHORT', `example/db=mirror:5000/db@sha256:${'a'.repeat(64)}`],
  }),
  'kustomize-image-keeps-tag': kustomize(
    { images: ['example/app=mirror/app:*', 'example/db:3'] },
    {
      'kustomization.yaml': {
        resources: ['web.yaml'],
        images: [
          { name: 'example/app', newTag: '2' },
          { name: 'example/db', newName: 'mirror/db' },
        ],
      },
    },
  ),
  'kustomize-replicas': kustomize({
    replicas: [
      { name: 'web', count: 3 },
      { name: 'db', count: '0' },
    ],
  }),
  'kustomize-labels': kustomize({ commonLabels: { team: 'a', app2: '$ARGOCD_APP_NAME' } }),
  'kustomize-labels-no-selector': kustomize({ commonLabels: { team: 'a' }, labelWithoutSelector: true }),
  'kustomize-labels-in-templates': kustomize({
    commonLabels: { team: 'a' },
    labelWithoutSelector: true,
    labelIncludeTemplates: true,
  }),
  'kustomize-labels-forced': kustomize({ commonLabels: { team: 'a' }, forceCommonLabels: true }, LABELLED),
  'kustomize-labels-clash': { ...kustomize({ commonLabels: { team: 'a' } }, LABELLED), refused: true },
  'kustomize-annotations': kustomize({
    commonAnnotations: { app: '$ARGOCD_APP_NAME', link: 'https://example.com/a,b' },
  }),
  'kustomize-annotations-expanded': kustomize({
    commonAnnotations: { owner: '${ARGOCD_APP_NAME}' },
    commonAnnotationsEnvsubst: true,
    forceCommonAnnotations: true,
  }),
  'kustomize-annotations-clash': { ...kustomize({ commonAnnotations: { owner: 'a' } }), refused: true },
  'kustomize-patches': kustomize({
    patches: [
      { path: 'patch.yaml' },
      {
        target: { kind: 'Deployment', name: 'db' },
        patch: '- {op: replace, path: /spec/replicas, value: 5}',
      },
    ],
  }),
  'kustomize-components': kustomize({ components: ['extra', 'absent'], ignoreMissingComponents: true }),
  'kustomize-component-missing': { ...kustomize({ components: ['absent'] }), refused: true },
  'kustomize-overlay': {
    files: { 'kustomization.yml': { resources: ['../kustomize-detected'], namePrefix: 'prod-' } },
  },
  'kustomize-remote-base': { files: { Kustomization: { resources: [`${places.history}//app?ref=v1.0.0`] } } },
  'kustomize-override-file': {
    files: { ...FILES, '.argocd-source.yaml': { kustomize: { images: ['example/app:9'] } } },
  },
  'kustomize-unknown-version': { ...kustomize({ version: 'v0' }), refused: true },
});

/** For `kustomize.buildOptions: --enable-helm --load-restrictor LoadRestrictionsNone`. */
export const buildOptionCases = (places: Places): Cases => {
  const helmCharts = [
    {
      name: 'probe',
      repo: places.charts,
      version: '1.2.0',
      releaseName: 'r',
      valuesInline: { from: 'inline' },
    },
  ];
  return {
    'kustomize-helm-charts': { files: { 'kustomization.yaml': { helmCharts } } },
    'kustomize-helm-capabilities': kustomize(
      { kubeVersion: '1.29.4', apiVersions: ['example.com/v1'] },
      { 'kustomization.yaml': { helmCharts } },
    ),
    'kustomize-file-above': { files: { 'kustomization.yaml': { resources: ['../dir-flat/a.yaml'] } } },
  };
};
