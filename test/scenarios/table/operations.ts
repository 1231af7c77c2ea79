import { Annotation } from '../../../src/model/names.ts';
import type { Scenario } from '../types.ts';
import { AUTOMATED, GOOD, holding, hook, job, map, marked, only, synced } from './words.ts';

const failingHook = job('pre', { outcome: 'fail' }, marked(hook('PreSync', 'HookFailed')));
const backoff = { duration: '1s', factor: 1 };

export const operations: Scenario[] = [
  {
    name: 'a manual app changes nothing by itself',
    steps: [
      {
        commit: only(map('a')),
        expect: { sync: 'OutOfSync', health: 'Missing', phase: 'none', created: [] },
      },
    ],
  },
  {
    name: 'a selective sync applies and prunes only what it names, with no hook and no history',
    steps: [
      synced(map('old'), map('older')),
      {
        commit: only(map('a'), map('b'), map('pre', '1', hook('PreSync'))),
        sync: {
          prune: true,
          resources: [
            { kind: 'ConfigMap', name: 'a' },
            { kind: 'ConfigMap', name: 'old' },
          ],
        },
        expect: {
          phase: 'Succeeded',
          sync: 'OutOfSync',
          history: 1,
          created: ['ConfigMap/a'],
          deleted: ['ConfigMap/old'],
        },
      },
    ],
  },
  {
    name: 'a dry run changes nothing',
    steps: [
      synced(map('a'), map('old')),
      {
        commit: only(map('a', '2'), map('new'), map('pre', '1', hook('PreSync'))),
        sync: { prune: true, dryRun: true },
        expect: {
          phase: 'Succeeded',
          sync: 'OutOfSync',
          history: 1,
          created: [],
          deleted: [],
          live: { 'ConfigMap/a': holding('1') },
        },
      },
    ],
  },
  {
    name: 'a retry runs the hooks again, up to its limit',
    steps: [
      {
        ...synced(map('a'), failingHook),
        operation: { retry: { limit: 2, backoff } },
        expect: { phase: 'Failed', retries: 2, created: ['Job/pre', 'Job/pre', 'Job/pre'] },
      },
    ],
  },
  {
    name: 'retry.refresh moves on to the commit that mends it',
    syncPolicy: { automated: {}, retry: { limit: 100, refresh: true, backoff } },
    differs: {
      why: 'how many tries come before the commit is a matter of timing',
      in: ['retries', 'created', 'deleted', 'results', 'live.batch/Job/pre'],
    },
    steps: [
      { commit: only(map('a'), failingHook), expect: { phase: 'Running', order: ['+Job/pre', '+Job/pre'] } },
      { commit: only(map('a', '2')), expect: { ...GOOD, live: { 'ConfigMap/a': holding('2') } } },
    ],
  },
  {
    name: 'a failed revision is not tried again, and the next one is',
    syncPolicy: { ...AUTOMATED, retry: { limit: 1, backoff } },
    steps: [
      {
        commit: only(map('a'), failingHook),
        expect: { phase: 'Failed', conditions: ['SyncError'], created: ['Job/pre', 'Job/pre'] },
      },
      { commit: only(map('a')), expect: { ...GOOD, conditions: [] } },
    ],
  },
  {
    name: 'terminating stops a sync and deletes its running hook',
    steps: [
      {
        ...synced(map('a'), job('pre', { outcome: 'hold' }, marked(hook('PreSync')))),
        expect: { phase: 'Running', created: ['Job/pre'] },
      },
      {
        edit: { status: { operationState: { phase: 'Terminating' } } },
        expect: { phase: 'Failed', sync: 'OutOfSync', created: [], live: { 'batch/Job/pre': null } },
      },
    ],
  },
  {
    name: 'a sync to a named revision leaves the app OutOfSync, and the history keeps its limit',
    spec: { revisionHistoryLimit: 2 },
    steps: [
      { ...synced(map('a', '1')), tag: 'v1' },
      { ...synced(map('a', '2')), expect: { ...GOOD, history: 2 } },
      {
        sync: { revision: 'v1' },
        expect: { phase: 'Succeeded', sync: 'OutOfSync', history: 2, live: { 'ConfigMap/a': holding('1') } },
      },
    ],
  },
  {
    name: 'automated sync without selfHeal or prune follows commits and nothing else',
    syncPolicy: { automated: {} },
    steps: [
      { commit: only(map('a'), map('b')), expect: GOOD },
      {
        patch: { 'ConfigMap/a': holding('edited') },
        expect: { sync: 'OutOfSync', live: { 'ConfigMap/a': holding('edited') } },
      },
      {
        commit: only(map('a', '2')),
        expect: { sync: 'OutOfSync', deleted: [], live: { 'ConfigMap/a': holding('2') } },
      },
    ],
  },
  {
    name: 'automated sync empties an app only with allowEmpty',
    syncPolicy: AUTOMATED,
    steps: [
      { commit: { ...only(map('a')), 'README.md': 'An app.' }, expect: GOOD },
      { commit: { 'app.yaml': null }, expect: { sync: 'OutOfSync', conditions: ['SyncError'], deleted: [] } },
      {
        edit: { spec: { syncPolicy: { automated: { allowEmpty: true } } } },
        expect: { ...GOOD, deleted: ['ConfigMap/a'] },
      },
    ],
  },
  {
    name: 'automated.enabled and skip-reconcile each hold an app back',
    syncPolicy: { automated: { enabled: false } },
    steps: [
      { commit: only(map('a')), expect: { sync: 'OutOfSync', phase: 'none' } },
      {
        edit: {
          metadata: marked({ [Annotation.skipReconcile]: 'true' }),
          spec: { syncPolicy: { automated: { enabled: true } } },
        },
        expect: { phase: 'none', created: [] },
      },
      {
        edit: { metadata: marked({ [Annotation.skipReconcile]: null }) },
        expect: { ...GOOD, created: ['ConfigMap/a'] },
      },
    ],
  },
  {
    name: 'broken YAML prunes nothing, and the app recovers',
    differs: { why: 'an error marks no resource as due for pruning', in: ['resources'] },
    syncPolicy: AUTOMATED,
    steps: [
      { commit: { ...only(map('a')), 'b.yaml': map('b') }, expect: GOOD },
      {
        commit: { 'b.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: [' },
        expect: { sync: 'Unknown', conditions: ['ComparisonError'], deleted: [] },
      },
      {
        commit: { 'b.yaml': map('b', '2') },
        expect: { ...GOOD, conditions: [], live: { 'ConfigMap/b': holding('2') } },
      },
    ],
  },
];
