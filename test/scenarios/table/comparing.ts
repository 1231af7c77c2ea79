import { Annotation, Label } from '../../../src/model/names.ts';
import { configMap } from '../../support/objects.ts';
import type { Scenario } from '../types.ts';
import { AUTOMATED, deployment, GOOD, holding, map, marked, only, plain, secret, synced } from './words.ts';

const WEB = 'apps/Deployment/web';
const withContainer = (fields: object) => {
  const web = deployment('web');
  Object.assign(web.spec.template.spec.containers[0]!, fields);
  return web;
};
const ignoring = (rule: object) => ({ ignoreDifferences: [{ group: 'apps', kind: 'Deployment', ...rule }] });
const scaled = (replicas: number) => ({ [WEB]: { spec: { replicas } } });

const tracking = (method: string, metadata: object): Scenario => ({
  name: `tracking by ${method} marks and prunes`,
  settings: { 'application.resourceTrackingMethod': method },
  syncPolicy: AUTOMATED,
  steps: [
    { commit: only(map('a'), map('b')), expect: { ...GOOD, live: { 'ConfigMap/a': { metadata } } } },
    { commit: only(map('a')), expect: { ...GOOD, deleted: ['ConfigMap/b'] } },
  ],
});
const ID = { [Annotation.trackingId]: '$ID:/ConfigMap:$ID/a' };
const CUSTOMIZED = {
  'application.resourceTrackingMethod': 'annotation+label',
  'resource.customizations.ignoreDifferences.ConfigMap': 'jsonPointers: [/data/ignored]',
  'resource.exclusions': '[{apiGroups: [""], kinds: [LimitRange]}]',
};

export const comparing: Scenario[] = [
  {
    name: 'quantities, defaults and fields added by others are no drift',
    steps: [
      synced(withContainer({ resources: { limits: { cpu: '1000m', memory: '1024Mi' } }, args: [] })),
      {
        patch: {
          [WEB]: {
            metadata: { labels: { theirs: 'x' } },
            spec: { minReadySeconds: 0, revisionHistoryLimit: 3 },
          },
        },
        expect: GOOD,
      },
    ],
  },
  {
    name: 'a variable that stands twice is Synced',
    steps: [
      synced(
        withContainer({
          env: [
            { name: 'A', value: '1' },
            { name: 'A', value: '2' },
          ],
        }),
      ),
    ],
  },
  {
    name: 'an unknown field is dropped',
    differs: {
      why: 'a sync cannot mend it, so it is a warning and no drift',
      in: ['sync', 'resources', 'conditions'],
    },
    steps: [{ ...synced(withContainer({ colour: 'red' })), argoCd: { sync: 'OutOfSync' } }],
  },
  {
    name: 'a key that leaves stringData leaves the Secret',
    differs: { why: 'stringData is applied as data', in: ['live.Secret/s'] },
    steps: [
      synced(secret('s', { a: '1', b: '2' })),
      {
        ...synced(secret('s', { a: '1' })),
        expect: { ...GOOD, history: 2, live: { 'Secret/s': { data: { a: 'MQ==', b: null } } } },
        argoCd: { live: { 'Secret/s': { data: { b: 'Mg==' } } } },
      },
    ],
  },
  {
    name: 'a field ignored by JSON pointer is no drift, and is kept only with RespectIgnoreDifferences',
    differs: {
      why: 'keeping a live value writes nothing',
      in: [
        'live.apps/Deployment/web.metadata.generation',
        'live.apps/Deployment/web.metadata.annotations.kubectl.kubernetes.io/last-applied-configuration',
      ],
    },
    spec: ignoring({ jsonPointers: ['/spec/replicas'] }),
    steps: [
      synced(deployment('web')),
      { patch: scaled(2), expect: GOOD },
      {
        sync: { syncOptions: ['RespectIgnoreDifferences=true'] },
        expect: { ...GOOD, history: 2, live: scaled(2) },
      },
      { sync: {}, expect: { ...GOOD, live: scaled(1) } },
    ],
  },
  {
    name: 'a field ignored by jq is no drift, and its neighbour is',
    spec: ignoring({ jqPathExpressions: ['.spec.template.spec.containers[].env[] | select(.name == "A")'] }),
    steps: [
      synced(
        withContainer({
          env: [
            { name: 'A', value: '1' },
            { name: 'B', value: '1' },
          ],
        }),
      ),
      {
        commit: only(
          withContainer({
            env: [
              { name: 'A', value: '2' },
              { name: 'B', value: '1' },
            ],
          }),
        ),
        expect: GOOD,
      },
      {
        commit: only(
          withContainer({
            env: [
              { name: 'A', value: '2' },
              { name: 'B', value: '2' },
            ],
          }),
        ),
        expect: { sync: 'OutOfSync' },
      },
    ],
  },
  {
    name: "a trusted field manager's change is no drift",
    spec: ignoring({ managedFieldsManagers: ['test'] }),
    syncPolicy: AUTOMATED,
    steps: [
      { commit: only(deployment('web')), expect: GOOD },
      { patch: scaled(2), expect: { ...GOOD, live: scaled(2) } },
    ],
  },
  {
    name: 'IgnoreExtraneous keeps the app Synced',
    steps: [
      synced(map('a'), map('b', '1', { [Annotation.compareOptions]: 'IgnoreExtraneous' })),
      { commit: only(map('a')), expect: { ...GOOD, deleted: [] } },
    ],
  },
  {
    name: 'a copy that carries our annotation is not pruned',
    steps: [
      synced(map('a')),
      {
        apply: [map('copy', '1', ID, { [Annotation.installationId]: '$HOME' })],
        sync: { prune: true },
        expect: { ...GOOD, history: 2, deleted: [], live: { 'ConfigMap/copy': {} } },
      },
    ],
  },
  {
    name: 'a resource that is there already is adopted',
    steps: [
      {
        ...synced(map('a', '2')),
        apply: [configMap('a', { value: '1', theirs: 'x' })],
        expect: {
          ...GOOD,
          deleted: [],
          live: { 'ConfigMap/a': { data: { value: '2', theirs: 'x' }, metadata: marked(ID) } },
        },
      },
    ],
  },
  {
    name: 'of a resource that is given twice the last counts, with a warning',
    steps: [
      {
        ...synced(map('a', '1'), map('a', '2')),
        expect: { ...GOOD, conditions: ['RepeatedResourceWarning'], live: { 'ConfigMap/a': holding('2') } },
      },
    ],
  },
  { ...tracking('annotation', { annotations: ID, labels: null }), settings: {} },
  tracking('label', { labels: { [Label.instance]: '$ID' } }),
  {
    ...tracking('annotation+label', { annotations: ID, labels: { [Label.instance]: '$ID' } }),
    settings: CUSTOMIZED,
  },
  {
    name: 'argocd-cm ignores a field in every app',
    settings: CUSTOMIZED,
    syncPolicy: AUTOMATED,
    steps: [
      { commit: only(configMap('a', { ignored: '1' })), expect: GOOD },
      {
        patch: { 'ConfigMap/a': { data: { ignored: '2' } } },
        expect: { ...GOOD, live: { 'ConfigMap/a': { data: { ignored: '2' } } } },
      },
    ],
  },
  {
    name: 'argocd-cm excludes a kind',
    settings: CUSTOMIZED,
    steps: [
      {
        ...synced(map('a'), plain('v1', 'LimitRange', 'b', { spec: { limits: [] } })),
        expect: { ...GOOD, conditions: ['ExcludedResourceWarning'], created: ['ConfigMap/a'] },
      },
    ],
  },
];
