import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { comparedToOf } from '../../src/model/target.ts';
import { sourceViews } from '../../src/operate/inspect/history.ts';
import { resourceViews } from '../../src/operate/inspect/resources.ts';
import { timelineOf } from '../../src/operate/inspect/timeline.ts';
import { buildTree } from '../../src/operate/inspect/tree.ts';
import { headlineOf } from '../../src/operate/why/headline.ts';
import { progressOf, withProgress } from '../../src/state/progress.ts';

const NOW = '2026-01-01T12:00:00Z';
const COMMIT = 'a'.repeat(40);
const spec = {
  project: 'default',
  source: { repoURL: 'https://git.example.com/r' },
  destination: { name: 'prod' },
};
const web = { group: 'apps', version: 'v1', kind: 'Deployment', namespace: 'shop', name: 'web' };

function appWith({
  sync = 'Synced',
  health = 'Healthy',
  since = NOW,
  resource = {},
  policy = {},
  ...status
}: any = {}) {
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: 'shop' },
    spec: { ...spec, syncPolicy: policy },
    status: {
      sync: { status: sync, revision: COMMIT, comparedTo: comparedToOf(spec) },
      health: { status: health, lastTransitionTime: since },
      resources: [{ ...web, status: sync, health: { status: health }, ...resource }],
      ...status,
    },
  };
}

function operation(phase: string, progress: object = {}, resources: object[] = []) {
  const state: any = { phase, startedAt: NOW, operation: {}, syncResult: { revision: COMMIT, resources } };
  return { operationState: withProgress(state, { ...progressOf({ spec }), ...progress }) };
}

const headline = (app, tree?) => headlineOf({ app, tree, nowMs: Date.parse(NOW) });
const condition = (type: string) => ({ conditions: [{ type, message: 'because' }] });
const hook = { kind: 'Job', name: 'migrate', hookType: 'PreSync', hookPhase: 'Failed' };
const drift = { sync: 'OutOfSync' };

describe('the headline', () => {
  test.each(
    [
      [{}, 'fine', 'Synced and Healthy at aaaaaaa.'],
      [{ health: 'Suspended' }, 'fine', 'Deployment web is Suspended.'],
      [{ health: 'Progressing' }, 'busy', 'Deployment web is Progressing.'],
      [{ health: 'Progressing', since: '2026-01-01T11:49:00Z' }, 'waiting', 'Deployment web is Progressing.'],
      [{ ...drift, health: 'Degraded' }, 'failing', 'Deployment web is Degraded.'],
      [drift, 'drifted', 'Deployment web differs from aaaaaaa, and automated sync is off.'],
      [
        { ...drift, policy: { automated: {} }, resource: { requiresPruning: true } },
        'drifted',
        'Deployment web is no longer in the source, and automated pruning is off.',
      ],
      [
        { ...drift, policy: { automated: {} }, history: [{ id: 0, revision: COMMIT }] },
        'drifted',
        'Deployment web differs from aaaaaaa, and self-heal is off.',
      ],
      [{ ...drift, ...condition('SyncWindowWarning') }, 'drifted', 'A sync window blocks the sync.'],
      [
        { sync: 'Unknown', ...condition('ComparisonError') },
        'failing',
        'The app cannot be compared with its source.',
      ],
      [operation('Running'), 'busy', 'The sync to aaaaaaa is running.'],
      [
        operation('Running', { waiting: 'window' }),
        'drifted',
        'The sync to aaaaaaa waits for a sync window.',
      ],
      [
        operation('Running', { retryAt: NOW }),
        'failing',
        'The sync to aaaaaaa has failed, and will be tried again.',
      ],
      [
        operation('Failed', {}, [hook]),
        'failing',
        'The last sync, to aaaaaaa, failed at the PreSync hook Job migrate.',
      ],
      [
        { ...drift, ...operation('Failed', { stoppedBy: 'timeout' }) },
        'failing',
        'The last sync, to aaaaaaa, timed out.',
      ],
      [
        { health: 'Degraded', ...condition('SyncWindowWarning') },
        'failing',
        'Deployment web is Degraded. A sync window blocks the automated sync or rollback.',
      ],
      [
        { ...drift, ...operation('Failed'), ...condition('SyncWindowWarning') },
        'failing',
        'The last sync, to aaaaaaa, failed. A sync window blocks the automated sync or rollback.',
      ],
      [operation('Failed'), 'fine', 'Synced and Healthy at aaaaaaa.'],
    ].map(([status, urgency, sentence]) => ({ status, urgency, sentence })),
  )('$urgency: $sentence', ({ status, urgency, sentence }) => {
    expect(headline(appWith(status))).toMatchObject({ urgency, sentence });
  });

  test('a status of an older spec is not called fine', () => {
    const app = appWith();
    expect(headline({ ...app, spec: { ...spec, destination: { name: 'other' } } }).urgency).toBe('busy');
  });

  test('a broken pod makes a Progressing app failing, even below a ReplicaSet that looks well', () => {
    const app = appWith({ health: 'Progressing' });
    const set = {
      ...web,
      kind: 'ReplicaSet',
      name: 'web-1',
      parentRefs: [web],
      health: { status: 'Healthy' },
    } as const;
    const info = [{ name: 'Status Reason', value: 'Init:ImagePullBackOff' }];
    const pod = {
      ...set,
      group: '',
      kind: 'Pod',
      parentRefs: [set],
      info,
      health: { status: 'Degraded' },
    } as const;
    expect(headline(app, buildTree(resourceViews(app), [set, pod] as any))).toMatchObject({
      urgency: 'failing',
      sentence: 'Deployment web is Progressing because a pod cannot pull its image.',
      pod: { name: 'web-1' },
    });
  });

  test('is a whole sentence for any status, and fine only when Synced and not unwell', () => {
    const statuses = fc.record({
      sync: fc.constantFrom('Synced', 'OutOfSync', 'Unknown'),
      health: fc.constantFrom('Healthy', 'Suspended', 'Progressing', 'Missing', 'Degraded', 'Unknown'),
      resources: fc.constantFrom([], [{ ...web, health: { status: 'Degraded' } }], [{ ...web, hook: true }]),
      conditions: fc.subarray(
        ['SyncError', 'OtherError', 'RolledBackWarning'].map((type) => ({ type, message: '' })),
      ),
      operationState: fc.option(
        fc
          .constantFrom('Running', 'Terminating', 'Failed', 'Error', 'Succeeded')
          .map((phase) => operation(phase).operationState),
        { nil: undefined },
      ),
    });
    const holds = fc.property(statuses, (status) => {
      const { urgency, sentence } = headline(appWith(status));
      expect(sentence).toMatch(/^[A-Z](?!.*undefined).*[^ .]\.$/);
      if (urgency === 'fine')
        expect(`${status.sync} ${status.health}`).toMatch(/^Synced (Healthy|Suspended)$/);
    });
    fc.assert(holds, { seed: 1, numRuns: 500 });
  });
});

describe('the timeline', () => {
  const result = (name: string, more = {}) => ({
    ...web,
    name,
    status: 'Synced',
    syncPhase: 'Sync',
    ...more,
  });
  const wave = (number: number, more = {}) => ({
    phase: 'Sync',
    wave: number,
    label: 'a',
    size: 1,
    state: 'done',
    ...more,
  });
  const placed = (status: object) =>
    timelineOf(appWith({ resource: { syncWave: 2 }, ...status }))!.waves.map(
      (it) => `${it.phase} ${it.wave} ${it.state}: ${it.results.map(({ name }) => name).join()}`,
    );

  test('puts a pruned resource in the wave that names it, and leaves out SyncFail hooks that did not run', () => {
    const pruned = { changes: { pruned: { count: 1, names: ['Deployment shop/old'] } } };
    const waves = [wave(1), wave(2), wave(3, pruned), wave(0, { phase: 'SyncFail', state: 'pending' })];
    expect(placed(operation('Succeeded', { waves }, [result('old'), result('web'), result('gone')]))).toEqual(
      ['Sync 1 done: gone', 'Sync 2 done: web', 'Sync 3 done: old'],
    );
  });

  test("draws an operation of Argo CD's from its results", () => {
    const results = [result('migrate', { syncPhase: 'PreSync' }), result('web', { status: 'SyncFailed' })];
    expect(placed(operation('Failed', {}, results))).toEqual([
      'PreSync 0 done: migrate',
      'Sync 2 failed: web',
    ]);
  });
});

test.each([
  ['https://user:hunter2@github.com/org/apps.git', `https://github.com/org/apps/commit/${COMMIT}`],
  ['git@gitlab.example.com:org/team/apps.git', `https://gitlab.example.com/org/team/apps/commit/${COMMIT}`],
  ['https://git.example.com/apps', undefined],
  ['javascript://github.com/%0aalert(1)', undefined],
])('the commit of %s links to %s', (repoURL, commitUrl) => {
  expect(sourceViews([{ repoURL }], [COMMIT])[0]!.commitUrl).toBe(commitUrl);
});
