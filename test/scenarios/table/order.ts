import type { Scenario } from '../types.ts';
import {
  deployment,
  GOOD,
  map,
  marked,
  only,
  options,
  plain,
  secret,
  synced,
  wave,
  widget,
  widgetDefinition,
} from './words.ts';

export const order: Scenario[] = [
  {
    name: 'kinds are created in the order of their dependencies',
    steps: [
      {
        ...synced(
          deployment('a'),
          plain('v1', 'Service', 'b', { spec: { ports: [{ port: 80 }] } }),
          plain('rbac.authorization.k8s.io/v1', 'Role', 'c'),
          map('d'),
          secret('e', { key: 'value' }),
          plain('v1', 'ServiceAccount', 'f'),
        ),
        expect: {
          ...GOOD,
          created: ['ServiceAccount/f', 'Secret/e', 'ConfigMap/d', 'Role/c', 'Service/b', 'Deployment/a'],
        },
      },
    ],
  },
  {
    name: 'waves are created upwards and pruned downwards',
    steps: [
      {
        ...synced(map('a', '1', wave(10)), map('b', '1', wave(2)), map('c'), map('d', '1', wave(-1))),
        expect: { ...GOOD, created: ['ConfigMap/d', 'ConfigMap/c', 'ConfigMap/b', 'ConfigMap/a'] },
      },
      { ...synced(map('c')), expect: { ...GOOD, deleted: ['ConfigMap/a', 'ConfigMap/b', 'ConfigMap/d'] } },
    ],
  },
  {
    name: 'a wave waits for the health of the one before it',
    steps: [
      {
        ...synced(deployment('db', { outcome: 'hold' }), map('after', '1', wave(1))),
        expect: { phase: 'Running', sync: 'OutOfSync', health: 'Progressing', created: ['Deployment/db'] },
      },
      { release: true, expect: { ...GOOD, created: ['ConfigMap/after'] } },
    ],
  },
  {
    name: 'the last wave does not wait for health',
    steps: [
      { ...synced(deployment('web', { outcome: 'hold' })), expect: { ...GOOD, health: 'Progressing' } },
    ],
  },
  {
    name: 'a CRD and its resource sync in one go, and the resource follows a change',
    steps: [
      synced(widget({ a: 1, b: [1, 2] }), widgetDefinition('$ID.example.com')),
      {
        ...synced(widget({ b: [2] }), widgetDefinition('$ID.example.com')),
        expect: { ...GOOD, live: { '$ID.example.com/Widget/w': { spec: { a: null, b: [2] } } } },
      },
    ],
  },
  {
    name: 'a namespace of a later wave comes before its users',
    withoutNamespace: true,
    steps: [
      {
        ...synced(map('a'), {
          ...plain('v1', 'Namespace', ''),
          metadata: { name: '$ID', ...marked(wave(1)) },
        }),
        expect: { ...GOOD, created: ['Namespace/$ID', 'ConfigMap/a'] },
      },
    ],
  },
  {
    name: 'a resource of an unknown kind applies nothing',
    steps: [{ ...synced(map('a'), widget({})), expect: { phase: 'Failed', sync: 'OutOfSync', created: [] } }],
  },
  {
    name: 'SkipDryRunOnMissingResource lets earlier waves run',
    steps: [
      {
        ...synced(map('a'), widget({}, marked(wave(1), options('SkipDryRunOnMissingResource=true')))),
        expect: { phase: 'Failed', sync: 'OutOfSync', created: ['ConfigMap/a'] },
      },
    ],
  },
  {
    name: 'an invalid manifest in a later wave applies nothing',
    differs: {
      why: 'the dry run is done by the API server, not by the client',
      in: ['created', 'live', 'resources', 'results', 'health'],
    },
    steps: [
      {
        commit: only(map('a'), deployment('web', { replicas: -1 }, marked(wave(1)))),
        sync: {},
        expect: { phase: 'Failed', sync: 'OutOfSync', created: [] },
        argoCd: { created: ['ConfigMap/a'] },
      },
    ],
  },
];
