import type { Scenario } from '../types.ts';
import { AUTOMATED, GOOD, map, only, plain, secret, synced } from './words.ts';

const OPEN = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] };
const REFUSED = { sync: 'Unknown', conditions: ['InvalidSpecError'], phase: 'none', created: [] } as const;
const FAILED = { phase: 'Failed', created: [] } as const;
const SAID_EARLY = {
  why: 'a condition names the forbidden resource, which is not read',
  in: ['conditions', 'resources'],
};
const role = plain('rbac.authorization.k8s.io/v1', 'ClusterRole', '$ID-role');

export const projects: Scenario[] = [
  {
    name: 'a project refuses a repository',
    project: { ...OPEN, sourceRepos: ['https://example.com/*'] },
    syncPolicy: AUTOMATED,
    steps: [{ commit: only(map('a')), expect: REFUSED }],
  },
  {
    name: 'a project refuses a destination by a negated pattern',
    project: { ...OPEN, destinations: [...OPEN.destinations, { server: '*', namespace: '!s-*' }] },
    syncPolicy: AUTOMATED,
    steps: [{ commit: only(map('a')), expect: REFUSED }],
  },
  {
    name: 'a project refuses a resource in another namespace, and nothing is applied',
    differs: SAID_EARLY,
    project: { ...OPEN, destinations: [{ server: '*', namespace: '$ID' }] },
    steps: [
      {
        ...synced(map('a'), { ...map(''), metadata: { name: '$ID-b', namespace: 'default' } }),
        expect: FAILED,
      },
    ],
  },
  {
    name: 'a project refuses a cluster-scoped kind that it does not list',
    differs: SAID_EARLY,
    project: OPEN,
    steps: [{ ...synced(map('a'), role), expect: FAILED }],
  },
  {
    name: 'a project allows a listed cluster-scoped kind, and refuses a denied namespaced one',
    differs: SAID_EARLY,
    project: {
      ...OPEN,
      clusterResourceWhitelist: [{ group: 'rbac.*', kind: 'ClusterRole' }],
      namespaceResourceBlacklist: [{ group: '', kind: 'Secret' }],
    },
    steps: [synced(map('a'), role), { ...synced(map('a'), role, secret('s', {})), expect: FAILED }],
  },
  {
    name: 'a deny window stops automated sync and lets a manual one through',
    differs: { why: 'a condition names the window', in: ['conditions'] },
    project: {
      ...OPEN,
      syncWindows: [
        { kind: 'deny', schedule: '* * * * *', duration: '1h', applications: ['*'], manualSync: true },
      ],
    },
    syncPolicy: AUTOMATED,
    steps: [
      { commit: only(map('a')), expect: { sync: 'OutOfSync', phase: 'none' } },
      { sync: {}, expect: GOOD },
    ],
  },
  {
    name: 'a destination with both name and server is refused',
    spec: { destination: { name: 'in-cluster', server: 'https://kubernetes.default.svc', namespace: '$ID' } },
    syncPolicy: AUTOMATED,
    steps: [
      { commit: only(map('a')), expect: { ...REFUSED, health: 'Unknown' } },
      { edit: { spec: { destination: { server: null } } }, expect: { ...GOOD, conditions: [] } },
    ],
  },
];
