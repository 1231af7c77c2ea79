import { describe, expect, test } from 'vitest';
import { wakeForChange } from '../../src/engine/refresh/rules/app-events.ts';
import { afterAttempt, concluded, syncStatusAfter } from '../../src/engine/sync/rules/end-operation.ts';
import { beginRetry } from '../../src/engine/sync/rules/next-attempt.ts';
import { requestAfter } from '../../src/engine/sync/rules/later-request.ts';
import { progressOf, withProgress } from '../../src/state/progress.ts';
import { generatePaths, touchesPaths } from '../../src/render/inputs/generate-paths.ts';
import { decideNextOperation } from '../../src/engine/refresh/rules/next-operation.ts';
import { recordedTarget, recordOf } from '../../src/state/app-record.ts';
import { retryDelayMs } from '../../src/state/operation.ts';
import { startOperation } from '../../src/engine/sync/rules/start-operation.ts';

const START = '2030-01-01T00:00:00Z';
const at = (seconds: number) => Date.parse(START) + seconds * 1000;
const source = { repoURL: 'https://git.example.com/a/b.git', path: 'apps/web' };
const appWith = (automated?: object, more = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name: 'web', namespace: 'argocd', uid: 'u1' },
  spec: { project: 'default', source, destination: { name: 'in-cluster' }, syncPolicy: { automated } },
  ...more,
});
const finding = (more = {}) => ({
  resource: { kind: 'ConfigMap', name: 'a', status: 'OutOfSync', ...more },
  differs: true,
  mendable: true,
  exists: true,
});
const begin = (app, operation, revision = 'r1') =>
  startOperation(
    app,
    operation,
    { sources: [source], revisions: [revision] },
    { id: 'op', now: START, requested: false },
  );
const running = (app, operationState) => ({ ...app, status: { operationState } });
function after(app, phase, sync = {}, revision = 'r1') {
  const state = begin(app, { sync, initiatedBy: { automated: true } }, revision);
  return { ...app, status: concluded(running(app, state), { phase, message: 'm' }, at(0)).status };
}
const compared = {
  ...recordedTarget({ sources: [source], revisions: ['r1'] }, ''),
  inputs: 'i',
  exact: true,
};
const decide = (app, findings = [finding()], seconds = 1) =>
  decideNextOperation({
    app,
    record: { ...recordOf(app), compared },
    revisions: ['r1'],
    outOfSync: true,
    health: 'Healthy',
    findings,
    nowMs: at(seconds),
  }).decision;

describe('automated sync', () => {
  const extra = finding({ requiresPruning: true });
  const synced = after(appWith({ selfHeal: true }), 'Succeeded');
  test.for([
    ['off', decide(appWith()), 'none', 'automated sync is off'],
    ['switched off', decide(appWith({ enabled: false })), 'none', 'automated sync is off'],
    ['a new revision', decide(after(appWith({}), 'Failed', {}, 'r0')), 'sync', 'automated sync to r1'],
    [
      'a failed revision',
      decide(after(appWith({ selfHeal: true }), 'Failed')),
      'none',
      'Failed last sync attempt to r1',
    ],
    [
      'after a dry run',
      decide(after(appWith({}), 'Succeeded', { dryRun: true })),
      'sync',
      'automated sync to r1',
    ],
    ['drift without self-heal', decide(after(appWith({}), 'Succeeded')), 'none', 'self-heal is off'],
    ['drift', decide(synced), 'sync', 'self-heal of ConfigMap a'],
    [
      'another destination',
      decide({ ...synced, spec: { ...synced.spec, destination: { name: 'b' } } }),
      'sync',
      'automated sync to r1',
    ],
    ['extras without prune', decide(appWith({}), [extra]), 'none', 'may not be pruned'],
    ['an empty source', decide(appWith({ prune: true }), [extra]), 'none', 'wipe out all resources'],
    [
      'allowEmpty',
      decide(appWith({ prune: true, allowEmpty: true }), [extra]),
      'sync',
      'automated sync to r1',
    ],
  ] as const)('%s', ([, decision, kind, reason]) => {
    expect(decision).toMatchObject({ kind, reason: expect.stringContaining(reason) });
  });

  test('a heal that keeps losing backs off, and one that held starts counting again', () => {
    const app = after(appWith({ selfHeal: true }), 'Succeeded', { autoHealAttemptsCount: 3 });
    expect(decide(app, undefined, 1)).toMatchObject({ kind: 'wait', untilMs: at(18) });
    expect(decide(app, undefined, 19)).toMatchObject({ operation: { sync: { autoHealAttemptsCount: 4 } } });
    expect(decide(app, undefined, 60)).toMatchObject({ operation: { sync: { autoHealAttemptsCount: 1 } } });
  });
});

describe('an operation', () => {
  test('backs off up to its limit', () => {
    const strategy = { limit: 4, backoff: { duration: '10s', factor: 3, maxDuration: '1m' } };
    expect([0, 1, 2, 3, 4].map((retries) => retryDelayMs(strategy, retries))).toEqual([
      10_000,
      30_000,
      60_000,
      60_000,
      undefined,
    ]);
  });

  test.for([
    ['of what was compared', 'r1', {}, 'Synced'],
    ['of another revision', 'r0', {}, 'OutOfSync'],
    ['of local manifests', 'r1', { manifests: ['{}'] }, 'OutOfSync'],
    ['that is a dry run', 'r0', { dryRun: true }, 'Synced'],
  ] as const)('%s leaves a Synced app as it is, or not', ([, revision, sync, status]) => {
    const app = appWith(undefined, {
      status: { sync: { status: 'Synced', revision: 'r1', comparedTo: { source } } },
    });
    expect(syncStatusAfter(app, begin(app, { sync }, revision))).toMatchObject({ status, revision: 'r1' });
  });

  test('is not retried once it is being terminated', () => {
    const state = begin(appWith(), { sync: {}, retry: { limit: 1 } });
    const verdict = { phase: 'Failed', message: 'm' } as const;
    const next = (from) => afterAttempt(running(appWith(), from), verdict, at(0)).operationState;
    expect(next(state)).toMatchObject({ phase: 'Running', retryCount: 1 });
    expect(next({ ...state, phase: 'Terminating' })?.phase).toBe('Failed');
  });

  test('says so if its time runs out as an attempt fails', () => {
    const app = appWith();
    app.metadata.annotations = { 'tiphys.io/sync-timeout': '4s' };
    const state = begin(app, { sync: {}, retry: { limit: 1 } });
    const nowMs = Date.parse(state.startedAt) + 4000;
    const status = afterAttempt(running(app, state), { phase: 'Failed', message: 'refused' }, nowMs);
    expect(status.operationState).toMatchObject({
      phase: 'Failed',
      message: 'Operation timed out: tiphys.io/sync-timeout has passed (refused)',
    });
    expect(progressOf({ ...app, status }).stoppedBy).toBe('timeout');
  });

  test("does not take over an earlier one's progress from its request", () => {
    const first = begin(appWith(), { sync: {} });
    const copied = withProgress(first, { ...progressOf(running(appWith(), first)), plan: 'old' }).operation;
    expect(progressOf(running(appWith(), begin(appWith(), copied))).plan).toBeUndefined();
  });

  test('that is a self-heal stays at its revision, even with retry.refresh', () => {
    const revisionOfRetry = (sync) => {
      const state = begin(appWith(), { sync, retry: { refresh: true } });
      return beginRetry(running(appWith(), state), state).operationState?.syncResult?.revision;
    };
    expect([{}, { autoHealAttemptsCount: 1 }].map(revisionOfRetry)).toEqual(['', 'r1']);
  });

  const automated = {
    sync: { revision: 'r1', prune: false, resources: [{ kind: 'ConfigMap', name: 'a' }] },
    initiatedBy: { automated: true },
    retry: { limit: 0 },
  };
  test.for([
    ['as it was', automated, null],
    [
      "as Argo CD's server writes it back",
      { ...automated, sync: { ...automated.sync, prune: undefined }, info: [], retry: {} },
      null,
    ],
    ['replaced', { sync: { revision: 'r2' } }, { sync: { revision: 'r2' } }],
    [
      'merged with a later one',
      {
        ...automated,
        sync: { ...automated.sync, prune: true },
        initiatedBy: { automated: true, username: 'ada' },
      },
      { sync: { prune: true }, initiatedBy: { username: 'ada' } },
    ],
  ] as const)('leaves behind what is new in a request that is %s', ([, operation, left]) => {
    expect(requestAfter({ ...running(appWith(), begin(appWith(), automated)), operation })).toEqual(left);
  });
});

describe('what wakes an app', () => {
  const before = appWith({}, { status: { sync: { status: 'Synced' } } });
  const annotated = (annotations) => ({ metadata: { ...before.metadata, annotations } });
  test.for([
    [{ status: { sync: { status: 'OutOfSync' } } }, undefined],
    [annotated({ other: 'y' }), undefined],
    [
      annotated({ 'argocd.argoproj.io/refresh': 'normal' }),
      { reason: 'a refresh was asked for', checkSource: true },
    ],
    [{ operation: { sync: {} } }, { reason: 'a sync was asked for', urgent: true }],
    [{ spec: { ...before.spec, project: 'other' } }, { reason: 'the spec changed' }],
    [{ status: undefined }, { reason: 'the status was erased' }],
  ] as const)('%j', ([change, wake]) => {
    expect(wakeForChange(before, { ...before, ...change })).toEqual(wake);
  });

  test.for([
    ['apps/web/a.yaml', true],
    ['apps/base/a.yaml', true],
    ['shared/a.env', true],
    ['apps/website/a.yaml', false],
  ] as const)('manifest-generate-paths, for a change to %s', ([file, touches]) => {
    const app = annotated({ 'argocd.argoproj.io/manifest-generate-paths': '.; ../base;/shared/*.env' });
    expect(touchesPaths(generatePaths(app, source), [file])).toBe(touches);
  });
});
