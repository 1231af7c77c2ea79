import { Annotation } from '../../../src/model/names.ts';
import type { Scenario } from '../types.ts';
import { AUTOMATED, GOOD, holding, hook, job, map, marked, only, synced, wave } from './words.ts';

const helm = (phase: string, weight = 0, policy?: string) => ({
  [Annotation.helmHook]: phase,
  [Annotation.helmHookWeight]: String(weight),
  ...(policy && { [Annotation.helmHookDeletePolicy]: policy }),
});
const failing = (name: string, ...annotations: object[]) =>
  job(name, { outcome: 'fail' }, marked(...annotations));
const shortLived = job('brief', {}, marked(hook('PreSync')));

export const hooks: Scenario[] = [
  {
    name: 'PreSync, Sync and PostSync run in order; SyncFail and Skip do not',
    steps: [
      {
        ...synced(
          job('a-post', {}, marked(hook('PostSync'))),
          job('b-sync', {}, marked(hook('Sync'))),
          map('c'),
          job('d-pre', {}, marked(hook('PreSync'), wave(5))),
          map('e-fail', '1', hook('SyncFail')),
          map('f-skip', '1', hook('Skip')),
        ),
        expect: { ...GOOD, created: ['Job/d-pre', 'ConfigMap/c', 'Job/b-sync', 'Job/a-post'] },
      },
    ],
  },
  {
    name: 'a failed PreSync hook applies nothing and starts SyncFail',
    steps: [
      {
        ...synced(failing('pre', hook('PreSync')), map('a'), job('alarm', {}, marked(hook('SyncFail')))),
        expect: { phase: 'Failed', sync: 'OutOfSync', created: ['Job/pre', 'Job/alarm'] },
      },
    ],
  },
  {
    name: 'a failed PostSync hook fails the operation of a Synced app',
    steps: [
      {
        ...synced(map('a'), failing('post', hook('PostSync'))),
        expect: { ...GOOD, phase: 'Failed', history: 0 },
      },
    ],
  },
  {
    name: 'a named hook is deleted before it runs again',
    steps: [
      synced(map('a'), job('pre', {}, marked(hook('PreSync')))),
      { sync: {}, expect: { ...GOOD, history: 2, order: ['-Job/pre', '+Job/pre'] } },
    ],
  },
  {
    name: 'HookSucceeded deletes a hook that succeeds, HookFailed leaves it',
    steps: [
      {
        ...synced(
          map('a'),
          job('goes', {}, marked(hook('PreSync', 'HookSucceeded'))),
          job('stays', {}, marked(hook('PreSync', 'HookFailed'))),
        ),
        expect: { ...GOOD, deleted: ['Job/goes'], live: { 'batch/Job/goes': null, 'batch/Job/stays': {} } },
      },
    ],
  },
  {
    name: 'HookFailed deletes a hook that fails',
    steps: [
      {
        ...synced(map('a'), failing('goes', hook('PostSync', 'HookFailed'))),
        expect: { phase: 'Failed', deleted: ['Job/goes'], live: { 'batch/Job/goes': null } },
      },
    ],
  },
  {
    name: 'HookSucceeded leaves a hook that fails',
    steps: [
      {
        ...synced(map('a'), failing('stays', hook('PostSync', 'HookSucceeded'))),
        expect: { phase: 'Failed', deleted: [] },
      },
    ],
  },
  {
    name: 'a hook stays for the later hooks that use it',
    steps: [
      {
        ...synced(
          map('a'),
          map('config', '1', hook('PreSync', 'HookSucceeded'), wave(-1)),
          job('user', {}, marked(hook('PreSync'))),
        ),
        expect: { ...GOOD, order: ['+ConfigMap/config', '+Job/user', '-ConfigMap/config'] },
      },
    ],
  },
  {
    name: 'a hook with generateName runs once a sync',
    steps: [
      {
        ...synced(
          map('a'),
          job(
            'gen',
            {},
            { name: undefined, generateName: 'gen-', ...marked(hook('PreSync', 'HookSucceeded')) },
          ),
        ),
        expect: { ...GOOD, created: ['Job/gen-*', 'ConfigMap/a'], deleted: ['Job/gen-*'] },
      },
      { sync: {}, expect: { ...GOOD, history: 2, created: ['Job/gen-*'], deleted: ['Job/gen-*'] } },
    ],
  },
  {
    name: 'a hook Job with a time to live of zero is seen to succeed',
    steps: [
      {
        ...synced(map('a'), { ...shortLived, spec: { ...shortLived.spec, ttlSecondsAfterFinished: 0 } }),
        expect: { ...GOOD, created: ['Job/brief', 'ConfigMap/a'], live: { 'batch/Job/brief': null } },
      },
    ],
  },
  {
    name: "a chart's hooks run by weight and policy, and its tests do not run",
    steps: [
      {
        commit: {
          'Chart.yaml': { apiVersion: 'v2', name: 'chart', version: '1.0.0' },
          'templates/all.yaml': [
            map('a-post', '1', helm('post-install,post-upgrade')),
            map('b-late', '1', helm('pre-install', 5)),
            map('c-early', '1', helm('pre-upgrade', -5, 'hook-succeeded')),
            map('d-test', '1', helm('test')),
            map('e', '{{ .Chart.Name }}'),
          ],
        },
        sync: {},
        expect: {
          ...GOOD,
          created: ['ConfigMap/c-early', 'ConfigMap/b-late', 'ConfigMap/e', 'ConfigMap/a-post'],
          live: { 'ConfigMap/c-early': null, 'ConfigMap/e': holding('chart') },
        },
      },
    ],
  },
  {
    name: 'the apply strategy runs no hook',
    steps: [
      {
        commit: only(map('a'), map('pre', '1', hook('PreSync'))),
        sync: { syncStrategy: { apply: {} } },
        expect: { ...GOOD, created: ['ConfigMap/a'] },
      },
    ],
  },
  {
    name: 'a self-heal runs no hook',
    syncPolicy: AUTOMATED,
    steps: [
      { commit: only(map('a'), map('pre', '1', hook('PreSync'))), expect: GOOD },
      { remove: 'ConfigMap/a', expect: { ...GOOD, created: ['ConfigMap/a'], history: 1 } },
    ],
  },
];
