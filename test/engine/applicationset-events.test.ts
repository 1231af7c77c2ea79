import { expect, test } from 'vitest';
import { marksOf, wakesForApp, wakesForSet } from '../../src/engine/sets/rules/wakes.ts';
import { RECORD_NOTE } from '../../src/engine/sets/rules/record.ts';
import { rollingSync, stepFor } from '../support/applicationset.ts';

const record = (apps) => JSON.stringify({ from: 'set/1', apps, revisions: [], commits: [], retired: [] });
const rolling = {
  metadata: { name: 'web', uid: 'set', generation: 1, annotations: { [RECORD_NOTE]: record('a') } },
  spec: { strategy: rollingSync(stepFor('dev')) },
};
const withMetadata = (changes) => ({ ...rolling, metadata: { ...rolling.metadata, ...changes } });
const annotated = (more) => withMetadata({ annotations: { ...rolling.metadata.annotations, ...more } });
const woken = (wakes) => Object.keys(wakes).filter((kind) => wakes[kind]);

test.each([
  ['its status', { ...rolling, status: { resourcesCount: 3 } }, []],
  ['its spec', withMetadata({ generation: 2 }), ['appset']],
  ['its record', annotated({ [RECORD_NOTE]: record('b') }), ['rollout']],
  ['a pause', annotated({ 'tiphys.io/paused': 'true' }), ['rollout']],
  ['an unreadable soak', annotated({ 'tiphys.io/soak': 'long' }), ['appset', 'rollout']],
  ['a lost record', withMetadata({ annotations: {} }), ['appset']],
  ['its deletion', withMetadata({ deletionTimestamp: 'now' }), ['appset', 'rollout']],
])('a change of a set in %s wakes %j', (_, after, expected) => {
  expect(woken(wakesForSet(rolling, after))).toEqual(expected);
});

const app = {
  metadata: { name: 'dev' },
  spec: { destination: {} },
  status: { sync: { status: 'Synced', revision: 'a' } },
};
const withStatus = (changes) => ({ ...app, status: { ...app.status, ...changes } });
const nudged = { ...app, metadata: { name: 'dev', annotations: { 'argocd.argoproj.io/refresh': 'normal' } } };

test.each([
  ['time of refresh', withStatus({ reconciledAt: 'now' }), [], []],
  ['refresh annotation', nudged, [], []],
  ['revision', withStatus({ sync: { status: 'Synced', revision: 'b' } }), [], ['rollout']],
  ['health', withStatus({ health: { status: 'Degraded' } }), ['appset'], ['rollout']],
  ['spec', { ...app, spec: { ...app.spec, project: 'other' } }, ['appset'], ['appset', 'rollout']],
  ['existence', undefined, ['appset'], ['appset', 'rollout']],
])('a change of an app’s %s wakes only what it bears on', (_, after, plain, withSteps) => {
  const marks = [marksOf(app), after && marksOf(after)] as const;
  expect(woken(wakesForApp({ ...rolling, spec: {} }, ...marks))).toEqual(plain);
  expect(woken(wakesForApp(rolling, ...marks))).toEqual(withSteps);
});
