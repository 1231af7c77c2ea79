import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { configMap } from '../../test/support/objects.ts';
import { type Case, type Cases, definition, type Places, probeChart } from './case.ts';
import { directoryCases } from './directory-cases.ts';
import { helmCases } from './helm-cases.ts';
import { buildOptionCases, kustomizeCases } from './kustomize-cases.ts';

/** Cases that share an `argocd-cm`. */
export interface Suite {
  readonly settings: Readonly<Record<string, string>>;
  readonly cases: Cases;
}

const SCRIPT = `printf '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"plugin"},"data":{"a":"%s","file":"%s"}}' \
"$(env | grep -E '^(ARGOCD_ENV_|ARGOCD_APP_|PARAM_|KUBE_VERSION)' | sort | tr '"\\n' "' ")" "$(cat made)"`;

export const PLUGIN = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'ConfigManagementPlugin',
  metadata: { name: 'probe' },
  spec: {
    init: { command: ['sh', '-c', 'cat probe.txt > made'] },
    generate: { command: ['sh', '-c'], args: [SCRIPT] },
    discover: { fileName: './probe.txt' },
  },
};

function revisionCases({ history, firstCommit, registry }: Places): Cases {
  const at = (targetRevision: string, path = 'app'): Case => ({
    source: { repoURL: history, path, targetRevision },
  });
  return {
    'git-branch': at('side'),
    'git-tag': at('v1.0.0'),
    'git-annotated-tag': at('v1.1.0'),
    'git-tag-range': at('1.*'),
    'git-commit': at(firstCommit),
    'git-submodule': at('main', 'module'),
    'git-unknown-revision': { ...at('v9.9.9'), refused: true },
    'git-option-as-revision': { ...at('--help'), refused: true },
    'oci-manifests': {
      source: { repoURL: `oci://${registry}/manifests`, path: '.', targetRevision: '1.0.0' },
    },
    'oci-chart': {
      source: { repoURL: `oci://${registry}/charts/probe`, path: '.', targetRevision: '1.2.0' },
    },
  };
}

const pluginCases: Cases = {
  'plugin-discovered': { files: { 'probe.txt': 'found' }, source: { plugin: {} } },
  'plugin-named': {
    files: { 'probe.txt': 'named' },
    source: {
      plugin: {
        name: 'probe',
        env: [{ name: 'APP', value: 'is $ARGOCD_APP_NAME' }],
        parameters: [
          { name: 'some-text', string: 'a' },
          { name: 'list', array: ['b', 'c'] },
          { name: 'map', map: { 'd.e': 'f' } },
        ],
      },
    },
  },
};

export function ownSuites(places: Places): Suite[] {
  const marked = { files: { 'a.yaml': [configMap('a'), definition('Sprocket', 'Cluster')] } };
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: 'a' } };
  return [
    {
      settings: {},
      cases: {
        ...directoryCases,
        ...helmCases(places),
        ...kustomizeCases(places),
        ...revisionCases(places),
        ...pluginCases,
      },
    },
    {
      settings: {
        'application.resourceTrackingMethod': 'annotation+label',
        'application.instanceLabelKey': 'example.com/app',
        installationID: 'blue',
        'kustomize.buildOptions': '--enable-helm --load-restrictor LoadRestrictionsNone',
        'helm.valuesFileSchemes': 'https',
      },
      cases: {
        ...buildOptionCases(places),
        'tracking-by-both': marked,
        [`tracking-a-long-name-${'x'.repeat(60)}`]: marked,
        'helm-scheme-forbidden': {
          files: probeChart(),
          source: { helm: { valueFiles: [`${places.charts}/values.yaml`] } },
          refused: true,
        },
      },
    },
    {
      settings: {
        'application.resourceTrackingMethod': 'label',
        'kustomize.enable': 'false',
        'resource.exclusions': '- kinds: [ServiceAccount]',
      },
      cases: {
        'tracking-by-label': marked,
        'tool-disabled': {
          files: {
            'kustomization.yaml': { namePrefix: 'unused-', resources: ['a.yaml'] },
            'a.yaml': configMap('a'),
          },
        },
        'excluded-kinds': {
          files: {
            'a.yaml': [configMap('a'), lease, { ...lease, apiVersion: 'v1', kind: 'ServiceAccount' }],
          },
        },
      },
    },
  ];
}

/** The folders of argocd-example-apps, and why some cannot be compared here. */
export function exampleFolders(root: string): { name: string; obstacle?: string }[] {
  const obstacleOf = (name: string): string | undefined => {
    if (name === 'plugins') return 'needs plugins';
    const lists = ['Chart.yaml', 'requirements.yaml']
      .map((file) => join(root, name, file))
      .filter(existsSync);
    return lists.some((file) => /repository: *["']?(?:https?|oci):/.test(readFileSync(file, 'utf8')))
      ? 'needs the network'
      : undefined;
  };
  return readdirSync(root, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .map(({ name }) => ({ name, obstacle: obstacleOf(name) }));
}
