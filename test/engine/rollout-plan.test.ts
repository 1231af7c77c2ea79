import { describe, expect, test } from 'vitest';
import { formerRollout } from '../../src/engine/migration/rules/rollout.ts';
import { approve } from '../../src/engine/rollout/rules/approval-requests.ts';
import { abort } from '../../src/engine/rollout/rules/requests.ts';
import { stepFor } from '../support/applicationset.ts';
import { World } from './rollout-world.ts';

const STEPS = [stepFor('dev'), stepFor('qa'), stepFor('prod', 1)];
const NAMES = ['dev', 'qa', 'prod-1', 'prod-2'];
const deployed = (steps = STEPS, names = NAMES) => new World(steps, names).runOn().commit();
const shown = (world) =>
  world.set.status.applicationStatus.map((entry) => `${entry.application} ${entry.status}`);

function end(world, name, phase, health) {
  world.finishSync(world.app(name), phase, health);
  world.refresh(world.app(name));
  world.settle();
}

test('steps go out in order, and an app that no step selects is left alone', () => {
  const world = new World(STEPS, [...NAMES, 'lab']).runOn();
  expect(world.started).toEqual(['dev@1', 'qa@1', 'prod-1@1', 'prod-2@1']);
  expect(world.state.phase).toBe('Complete');
  expect(world.set.status.applicationStatus[1]).toMatchObject({ application: 'lab', step: '-1' });
});

test('a state that cannot be read starts the release again, behind its gates', () => {
  const world = deployed().annotate({ 'tiphys.io/approve-steps': '3' }).runOn();
  world.ask(approve);
  world.annotate({ 'status.tiphys.io/rollout': '{"version":3}' });
  expect([world.state, world.runOn().state.phase]).toEqual([undefined, 'AwaitingApproval']);
});

test.each([
  [
    '0.1.0',
    [{ type: 'RolloutState', reason: 'Failed', message: 'dev failed [step 1, target t, release r, run n]' }],
  ],
  [
    '0.2.0',
    [
      { type: 'RolloutState', reason: 'Failed', message: '' },
      { type: 'RolloutRecord', message: '{"step":1,"target":"t","release":"r","run":"n"}' },
    ],
  ],
])('the record of release %s is read', (_, conditions) => {
  expect(formerRollout({ status: { conditions } })).toEqual({
    phase: 'Failed',
    target: 't',
    release: 'r',
    run: 'n',
  });
});

test('dev goes first even when only prod has noticed the commit', () => {
  const world = deployed();
  world.refresh(world.app('prod-1'));
  world.settle();
  expect(world.started).toEqual(['dev@2']);
  expect(shown(world)).toEqual(['dev Pending', 'prod-1 Waiting', 'prod-2 Waiting', 'qa Waiting']);
});

test('apps that skip the target for a newer commit are nudged at once, so that the repository is asked again', () => {
  const world = deployed();
  for (const write of world.beginPass().writes) write();
  world.commit();
  for (const app of world.apps) world.refresh(app);
  const { plan } = world.beginPass(() => 2);
  expect(plan.nudge.map(({ app }) => app.metadata.name)).toEqual(NAMES);
});

test('a refresh that is pending may be answered for an older commit, so the rollout soon looks again', () => {
  const world = deployed();
  for (let pass = 0; pass < 2; pass++) for (const write of world.beginPass().writes) write();
  const waitMs = () => world.beginPass().plan.untilMs - world.nowMs;
  expect([world.beginPass().plan.nudge, waitMs()]).toEqual([[], 5000]);
  world.nowMs += 40_000;
  expect(waitMs()).toBe(40_000);
  for (const app of world.apps) world.refresh(app);
  expect(world.beginPass().plan.untilMs).toBeUndefined();
});

test('a commit in mid-rollout starts again from step 1', () => {
  const world = deployed();
  world.settle();
  end(world, 'dev');
  world.commit().runOn();
  expect(world.started).toEqual(['dev@3', 'qa@3', 'prod-1@3', 'prod-2@3']);
});

test('a new spec in mid-rollout starts again from step 1', () => {
  const world = deployed();
  world.settle();
  end(world, 'dev');
  world.finishSync(world.app('qa'));
  for (const app of world.apps) world.changeSpec(app);
  expect(world.runOn().started).toEqual(['dev@2', 'qa@2', 'dev@2', 'qa@2', 'prod-1@2', 'prod-2@2']);
});

test.each([
  ['a Degraded app', 'Succeeded', 'Degraded'],
  ['a failed hook of an app that is Synced and Healthy', 'Failed', 'Healthy'],
])('%s stops the rollout until the next commit', (_, phase, health) => {
  const world = deployed();
  world.settle();
  end(world, 'dev', phase, health);
  expect(world.started).toEqual(['dev@2']);
  expect(world.state).toMatchObject({ phase: 'Failed', message: 'Step 1 has failed at dev' });
  expect(world.commit().runOn().state.phase).toBe('Complete');
});

test.each([
  [false, []],
  [true, ['dev@2']],
])('a commit that renders nothing, with allowEmpty %s, starts %j', (allowEmpty, started) => {
  const world = deployed();
  const dev = world.app('dev');
  dev.spec.syncPolicy = { automated: { prune: true, allowEmpty } };
  world.refresh(dev);
  dev.status.resources = [{ kind: 'ConfigMap', name: 'a', status: 'OutOfSync', requiresPruning: true }];
  world.settle();
  expect(world.started).toEqual(started);
});

test('the app that a release broke is the first to get the next one', () => {
  const world = deployed([stepFor('prod', 1)], ['prod-1', 'prod-2', 'prod-3']);
  world.settle();
  end(world, 'prod-1');
  end(world, 'prod-2', 'Succeeded', 'Degraded');
  expect(world.commit().runOn().started).toEqual(['prod-2@3', 'prod-1@3', 'prod-3@3']);
});

test('an app that a person rolled back is not synced again in the same run', () => {
  const world = deployed();
  world.settle();
  world.app('dev').operation.sync.revision = '1';
  end(world, 'dev');
  expect(world.started).toEqual(['dev@2']);
  expect(world.state).toMatchObject({ phase: 'Failed', step: 1 });
});

test('a pass that froze after taking its turn cannot start a sync once the rollout is paused', () => {
  const world = deployed();
  for (const write of world.beginPass().writes) write();
  for (const app of world.apps) world.refresh(app);
  const { plan, writes } = world.beginPass();
  const lateStart = writes.pop();
  for (const write of writes) write();
  world.annotate({ 'tiphys.io/paused': 'true' });
  world.settle();
  lateStart();
  expect([plan.start.length, world.started]).toEqual([1, []]);
});

test('an app that was rolled back fails its step, even after the rollout was complete', () => {
  const world = deployed().runOn();
  const app = world.app('prod-1');
  world.remember(app, { rolledBackFrom: { ...world.targetAt(app.spec.source, 2), reason: '' } });
  expect(world.runOn().state).toMatchObject({ phase: 'Failed', step: 3 });
  expect(shown(world)).toEqual(['dev Healthy', 'prod-1 Progressing', 'prod-2 Healthy', 'qa Healthy']);
});

test('a release that cannot be rendered has failed', () => {
  const world = deployed();
  const app = world.app('dev');
  Object.assign(app.status.sync, { status: 'Unknown', revision: '2' });
  app.status.conditions = [{ type: 'ComparisonError', message: 'a.yaml:1: bad' }];
  world.beginPass().writes.forEach((write) => write());
  expect(world.beginPass().plan.state).toMatchObject({
    phase: 'Failed',
    steps: [{ failure: 'dev: The app cannot be compared: a.yaml:1: bad' }, {}, {}],
  });
});

test('a finished rollout stays finished when an app falls ill later', () => {
  const world = new World(STEPS, NAMES).runOn();
  world.running.get('dev').health = 'Degraded';
  end(world, 'dev');
  expect(world.state.phase).toBe('Complete');
});

describe('the rollout is held', () => {
  const exists = { matchExpressions: [{ key: 'env', operator: 'Exists' }] };
  test.each([
    [[stepFor('dev'), exists, stepFor('prod')], 'Step 2 has an invalid matchExpression operator'],
    [[stepFor('dev'), stepFor('qa', '5x'), stepFor('prod')], 'Step 2 has an invalid maxUpdate value'],
    [[stepFor('dev'), stepFor('qa', '0%'), stepFor('prod')], 'Step 2 is held by a maxUpdate of 0'],
  ])('%#: at a step that is invalid or closed', (steps, message) => {
    const world = new World(steps, NAMES).runOn();
    expect(world.started).toEqual(['dev@1']);
    expect(world.state).toMatchObject({ phase: 'Held', message });
  });

  test('after a step that may lack an app', () => {
    const world = Object.assign(new World(STEPS, NAMES), { incompleteStep: 2 }).runOn();
    expect(world.started).toEqual(['dev@1', 'qa@1']);
  });

  test('when it has more apps than its status could hold', () => {
    const names = Array.from({ length: 3001 }, (_, index) => `dev-${index}`);
    expect(new World(STEPS, names).beginPass().plan).toMatchObject({
      state: { phase: 'Held' },
      statuses: [],
    });
  });

  test.each([
    ['approve-steps', 'prod'],
    ['approvals', '0'],
    ['approvers', ' '],
    ['supersede', 'Queue'],
  ])('by tiphys.io/%s: %j, which cannot be read', (name, value) => {
    const world = new World(STEPS, NAMES, { [`tiphys.io/${name}`]: value }).runOn();
    expect([world.state.phase, world.started]).toEqual(['Held', []]);
  });
});

test('an approval opens a gate for one target only', () => {
  const world = new World(STEPS, NAMES, { 'tiphys.io/approve-steps': '3' }).runOn();
  expect(world.state).toMatchObject({ phase: 'AwaitingApproval', step: 3 });
  world.ask(approve);
  expect(world.runOn().state.phase).toBe('Complete');
  expect(world.commit().runOn().started).toEqual(['dev@2', 'qa@2']);
});

test('a soak starts again when the step stops being Healthy', () => {
  const world = new World(STEPS, NAMES, { 'tiphys.io/soak': '1=10m' }).runOn();
  world.nowMs += 9 * 60_000;
  for (const health of ['Degraded', 'Healthy']) {
    world.running.get('dev').health = health;
    end(world, 'dev');
  }
  world.nowMs += 9 * 60_000;
  expect(world.runOn().state.message).toBe('Step 1 soaks for 10m, until 2030-01-01T00:19:01Z');
  world.nowMs += 61_000;
  expect(world.runOn().state.phase).toBe('Complete');
});

test.for(['dev', 'qa'])('a soak goes on while %s waits for a comparison', (name) => {
  const world = new World(STEPS, NAMES, { 'tiphys.io/soak': '2=10m' }).runOn();
  const { message } = world.state;
  world.nowMs += 5 * 60_000;
  world.app(name).status.sync = undefined;
  world.remember(world.app(name), { compared: undefined, releaseCheck: undefined });
  expect(world.runOn().state).toMatchObject({ phase: 'Soaking', message });
});

test('a pause outlasts a commit; an abort outlasts a new cluster and ends with a commit', () => {
  const world = new World(STEPS, NAMES, { 'tiphys.io/paused': 'true' }).runOn().commit().runOn();
  expect([world.state.phase, world.started]).toEqual(['Paused', []]);
  world.annotate({ 'tiphys.io/paused': 'false' }).ask(abort);
  world.apps.push(...new World(STEPS, ['qa-2']).apps);
  expect([world.runOn().state.phase, world.started]).toEqual(['Aborted', []]);
  expect(world.commit().runOn().state.phase).toBe('Complete');
});
