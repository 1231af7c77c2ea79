import {
  configMap,
  deployment,
  type Files,
  job,
  secret,
  widgetDefinition,
} from '../../test/support/index.ts';
import { hook, map, marked, only, options, plain, wave, widget } from '../../test/scenarios/table/words.ts';

/** An app's files. `id` is its name and namespace; `keys` are in every one of its `probes`. */
export interface Member {
  files(keys: Record<string, string>, id: string): Files;
  /** For each object, the path of the map that holds the keys. `$ID` stands for the app's name. */
  readonly probes: Readonly<Record<string, readonly string[]>>;
}

const LABELS = ['metadata', 'labels'];

function pods(name: string): object {
  const container = {
    name: 'main',
    image: 'example/app:1',
    ports: [{ containerPort: 80 }],
    env: [
      { name: 'A', value: '<a & b>' },
      { name: 'B', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    ],
    resources: { limits: { cpu: '1000m', memory: '1024Mi' }, requests: { cpu: 0.5 } },
    args: [],
  };
  const template = {
    metadata: { labels: { app: name }, annotations: null, creationTimestamp: null },
    spec: { containers: [container], volumes: [{ name: 'scratch', emptyDir: {} }] },
  };
  return { selector: { matchLabels: { app: name } }, template };
}

const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1024Mi' } } };

/** The kinds of app of an installation. Each is synced once client-side and once server-side. */
export const FLEET: Readonly<Record<string, Member>> = {
  workloads: {
    files: (labels) =>
      only(
        { ...deployment('web', {}, { labels }), spec: { replicas: 2, ...pods('web') } },
        plain('apps/v1', 'StatefulSet', 'db', {
          spec: {
            ...pods('db'),
            serviceName: 'db',
            volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
          },
        }),
        plain('batch/v1', 'CronJob', 'yearly', {
          spec: { schedule: '0 0 29 2 *', jobTemplate: { spec: job('yearly').spec } },
        }),
        plain('v1', 'Service', 'web', {
          spec: { type: 'NodePort', ports: [{ port: 80 }], selector: { app: 'web' } },
        }),
        plain('v1', 'PersistentVolumeClaim', 'files', { spec: claim }),
        plain('policy/v1', 'PodDisruptionBudget', 'web', {
          spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
        }),
        plain('networking.k8s.io/v1', 'NetworkPolicy', 'web', {
          spec: { podSelector: {}, ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 80 }] }] },
        }),
      ),
    probes: { 'apps/Deployment/web': LABELS },
  },
  configuration: {
    files: (keys) =>
      only(
        configMap('settings', keys),
        configMap('large', { ...keys, text: 'x'.repeat(300_000) }, marked(options('ServerSideApply=true'))),
        configMap('replaced', keys, marked(options('Replace=true'))),
        secret('login', { password: 'sésame' }, { labels: keys }),
        plain('v1', 'ServiceAccount', 'robot'),
        plain('rbac.authorization.k8s.io/v1', 'Role', 'robot', { rules: [] }),
      ),
    probes: {
      'ConfigMap/settings': ['data'],
      'ConfigMap/large': ['data'],
      'ConfigMap/replaced': ['data'],
      'Secret/login': LABELS,
    },
  },
  hooks: {
    files: (keys) =>
      only(
        job('migrate', {}, marked(hook('PreSync'))),
        job('check', {}, { name: undefined, generateName: 'check-', ...marked(hook('PostSync')) }),
        map('first', '1', wave(-1)),
        configMap('second', keys),
      ),
    probes: { 'ConfigMap/second': ['data'] },
  },
  chart: {
    files: (keys) => ({
      'Chart.yaml': { apiVersion: 'v2', name: 'chart', version: '1.0.0' },
      'templates/all.yaml': [
        deployment('web', { image: 'example/{{ .Chart.Name }}:1' }, { labels: keys }),
        map('release', '{{ .Release.Name }} {{ .Release.Namespace }} {{ .Release.Service }}'),
        job('setup', {}, marked({ 'helm.sh/hook': 'pre-install' })),
      ],
    }),
    probes: { 'apps/Deployment/web': LABELS },
  },
  overlay: {
    files: (labels) => ({
      ...only(deployment('web', {}, { labels })),
      'kustomization.yaml': {
        namePrefix: 'my-',
        resources: ['app.yaml'],
        configMapGenerator: [{ name: 'env', literals: ['a=1'] }],
      },
    }),
    probes: { 'apps/Deployment/my-web': LABELS },
  },
  custom: {
    files: (keys, id) =>
      only(widgetDefinition(`${id}.example.com`), {
        ...widget({ keys, list: [1, 2] }),
        apiVersion: `${id}.example.com/v1`,
      }),
    probes: { '$ID.example.com/Widget/w': ['spec', 'keys'] },
  },
};
