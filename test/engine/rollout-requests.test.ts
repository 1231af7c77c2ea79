import { describe, expect, test } from 'vitest';
import { approvalKey } from '../../src/engine/rollout/rules/approvals.ts';
import { awaitsTurn } from '../../src/engine/rollout/rules/guards.ts';
import { approve, withdraw } from '../../src/engine/rollout/rules/approval-requests.ts';
import { abort, pause, resume, undo } from '../../src/engine/rollout/rules/requests.ts';
import { viewOf } from '../../src/engine/rollout/rules/view.ts';
import { signedText } from '../../src/model/signed.ts';
import { drawRollout } from '../../src/operate/rollout/draw.ts';
import { fateOf } from '../../src/operate/rollout/releases.ts';
import { stepFor } from '../support/applicationset.ts';
import { person, World } from './rollout-world.ts';

const STEPS = [stepFor('dev'), stepFor('qa'), stepFor('prod', '50%')];
const NAMES = ['dev', 'qa', 'prod-1', 'prod-2'];
const QUEUE = { 'tiphys.io/supersede': 'queue' };
const gated = (gates, more = {}, names = NAMES) =>
  new World(STEPS, names, { 'tiphys.io/approve-steps': gates, ...more }).runOn();
/** Release 1 is everywhere, and release 2 waits at the gate of step 3. */
const atGate = (more = {}) =>
  new World(STEPS, NAMES)
    .runOn()
    .annotate({ 'tiphys.io/approve-steps': '3', ...more })
    .commit()
    .runOn();
const releases = (world) =>
  viewOf(world.set).steps.map(({ has, next }) => `${has?.number}${next ? `>${next.number}` : ''}`);
const fate = (world, revision) =>
  fateOf(world.set, async (revisions) => revisions.some((it) => Number(it) >= revision));

function fail(world, name) {
  world.settle().finishSync(world.app(name), 'Failed');
  world.refresh(world.app(name));
  return world.settle();
}

test('the status draws each step with its release, its approvals and its apps', () => {
  const world = gated('2,3', {}, [...NAMES, 'lab']);
  world.ask(approve, { ...person('bo'), reason: 'dev is fine' });
  expect(drawRollout(viewOf(world.runOn().set))).toEqual([
    'web: AwaitingApproval. Step 3 waits for approval',
    '',
    '✔ Step 1  env In (dev)  [1/1 Healthy]  has release 1 (1)',
    '  └─ dev  Healthy  1',
    '✔ Step 2  env In (qa)  [1/1 Healthy, approved]  has release 1 (1)',
    '  │  approved by bo at 2030-01-01T00:00:00Z: dev is fine',
    '  └─ qa  Healthy  1',
    '▶ Step 3  env In (prod)  [0/2 Healthy, maxUpdate 50%, needs approval]  next is release 1 (1)',
    '  ├─ prod-1  Waiting  1  Has pending changes, and is waiting for its turn',
    '  └─ prod-2  Waiting  1  Has pending changes, and is waiting for its turn',
    '',
    'Selected by no step, and never synced: lab',
  ]);
  world.ask(approve);
  expect(world.runOn().state.phase).toBe('Complete');
  expect(() => world.ask(abort)).toThrow('the rollout of web is complete: there is nothing to abort');
});

describe('an approval', () => {
  test('is refused for a step with no gate, or a spec that is not looked at yet', () => {
    const world = gated('3');
    expect(() => world.ask(approve, { ...person('bo'), step: 2 })).toThrow('step 2 of web has no gate');
    expect(world.ask(resume)).toBe('was neither paused nor aborted');
    world.set.metadata.generation++;
    expect(() => world.ask(approve)).toThrow('no worker has reconciled the current spec of web yet');
    expect(viewOf(world.set).phase).toBe('Pending');
  });

  test('does not come back when its release is reverted and tried again', () => {
    const world = atGate();
    world.ask(pause);
    world.ask(approve);
    const kept = { ...world.set.metadata.annotations };
    world.commit('a').runOn().commit('c2').runOn().ask(resume);
    world.annotate(Object.fromEntries(Object.entries(kept).filter(([key]) => key.startsWith('approval.'))));
    expect(world.runOn().state).toMatchObject({ phase: 'AwaitingApproval', step: 3 });
  });

  test('can be withdrawn, even when its step is half done', () => {
    const world = atGate();
    expect(() => world.ask(withdraw)).toThrow('bo has no unused approval in web');
    world.ask(approve);
    world.settle().ask(withdraw);
    expect([world.runOn().state.phase, world.started.at(-1)]).toEqual(['AwaitingApproval', 'prod-1@2']);
  });

  test.each([
    [person('cy'), 'cy is not among the approvers (bo, group:sre)'],
    [person('sre'), 'sre is not among the approvers'],
    [person('ana', 'sre'), 'ana is an author of the change'],
    [person('oidc:Ana@example.com', 'sre'), 'is an author of the change'],
  ])('by %j does not count, even if it is written by hand', (asked, why) => {
    const world = atGate({ 'tiphys.io/approvers': 'bo, group:sre' });
    expect(() => world.ask(approve, asked)).toThrow(why);
    const key = approvalKey(3, viewOf(world.set).target, asked.person.by);
    world.annotate({ [key]: signedText({ ...asked.person, subject: '', reason: '' }) });
    expect(viewOf(world.runOn().set).steps[2]).toMatchObject({
      gate: 'closed',
      approvals: [{ ignored: expect.stringContaining(why) }],
    });
  });

  test('counts once for each person, under whatever key', () => {
    const world = atGate({ 'tiphys.io/approvers': 'bo,sre', 'tiphys.io/approvals': '2' });
    expect(world.ask(approve)).toBe('step 3 has 1 of 2 approvals for 2');
    world.annotate({ [approvalKey(3, viewOf(world.set).target, 'other')]: 'bo\n\n\n' }).ask(approve);
    expect(world.runOn().state.message).toBe('Step 3 waits for approval (1 of 2)');
    expect(world.ask(approve, person('cy', 'sre'))).toBe('step 3 is approved for 2');
    expect(world.runOn().state.phase).toBe('Complete');
    expect(Object.keys(world.set.metadata.annotations).filter((key) => key.startsWith('approval.'))).toEqual(
      [],
    );
  });

  test('is not asked for a step that the release does not change', () => {
    const world = new World(STEPS, NAMES).runOn().annotate({ 'tiphys.io/approve-steps': '2,3' });
    world.changeSpec(world.app('prod-1'));
    expect(world.runOn().state).toMatchObject({ phase: 'AwaitingApproval', step: 3 });
  });
});

test("someone else's commit restarts no soak, voids no approval, ends no abort and causes no sync (G14)", () => {
  const world = atGate({ 'tiphys.io/soak': '2=10m' });
  const { message } = world.state;
  world.ask(approve, { ...person('bo'), step: 3 });
  world.nowMs += 300_000;
  expect(world.unrelatedCommit().runOn().state).toMatchObject({ phase: 'Soaking', message });
  world.ask(abort);
  world.nowMs += 302_000;
  expect(world.unrelatedCommit().runOn().state.phase).toBe('Aborted');
  world.ask(resume);
  expect(world.unrelatedCommit().runOn().state.phase).toBe('Complete');
  expect(world.unrelatedCommit().runOn().started).toEqual(['dev@2', 'qa@2', 'prod-1@2', 'prod-2@2']);
});

test('an abort during a pause does not promise that a commit starts again', () => {
  const world = atGate();
  world.ask(pause);
  expect(world.ask(abort)).toContain('the next release waits for "resume"');
  expect(world.runOn().state.message).toBe('Aborted at step 3, and paused until it is resumed');
  expect(world.commit().runOn().state.phase).toBe('Paused');
});

describe('in a queue', () => {
  test('the first steps run ahead, and a gate keeps its release and then takes the newest', async () => {
    const world = atGate(QUEUE).commit().runOn().commit().runOn();
    expect(releases(world)).toEqual(['4', '4', '1>2']);
    world.ask(approve);
    expect(releases(world.runOn())).toEqual(['4', '4', '2>4']);
    expect(world.started.slice(-2)).toEqual(['prod-1@2', 'prod-2@2']);
    expect([await fate(world, 2), await fate(world, 3)]).toEqual([{ kind: 'live' }, { kind: 'under way' }]);
  });

  test('a step finishes its soak before it takes the next release', () => {
    const world = atGate({ ...QUEUE, 'tiphys.io/soak': '2=10m' })
      .commit()
      .runOn();
    expect(releases(world)).toEqual(['3', '1>2', '1']);
    world.nowMs += 601_000;
    expect(releases(world.runOn())).toEqual(['3', '2>3', '1>2']);
    expect(world.state.message).toMatch(/^Step 3 waits for approval\. Step 2 soaks/);
  });

  test('an aborted release gives way at once', () => {
    const world = atGate(QUEUE).commit().runOn();
    world.ask(abort);
    expect(releases(world.runOn())).toEqual(['3', '3', '1>3']);
  });

  test('a failed release gives way at once, and goes no further', async () => {
    const world = fail(new World(STEPS, NAMES, QUEUE).runOn().commit(), 'dev');
    expect(await fate(world, 2)).toEqual({
      kind: 'failed',
      why: expect.stringContaining('hook smoke-test failed'),
    });
    expect(world.commit().runOn().started).toEqual(['dev@3', 'qa@3', 'prod-1@3', 'prod-2@3']);
  });

  test('an older release does not overwrite a newer one that someone synced by hand', () => {
    const world = atGate(QUEUE).commit().runOn();
    for (const app of [world.app('prod-1'), world.app('prod-2')]) {
      app.operation = { sync: { revision: '3', source: app.spec.source } };
      world.finishSync(app);
      world.refresh(app);
    }
    world.ask(approve);
    expect([world.runOn().state.phase, world.started]).toEqual(['Complete', ['dev@3', 'qa@3']]);
  });
});

describe.each([{}, QUEUE])('an undo with %j', (mode) => {
  test('takes the steps that have moved back, through a pause, until the inputs change', async () => {
    const world = atGate(mode);
    world.ask(pause);
    world.ask(undo);
    expect(world.runOn().started).toEqual(['dev@2', 'qa@2', 'dev@1', 'qa@1']);
    world.ask(resume);
    expect(world.unrelatedCommit().runOn().state).toMatchObject({
      phase: 'Undone',
      message: expect.stringMatching(/^bo took it back to release 1/),
    });
    expect([await fate(world, 1), (await fate(world, 2)).kind]).toEqual([{ kind: 'live' }, 'failed']);
    expect(() => world.ask(undo)).toThrow('already taken back');
    expect([world.commit('a').runOn().state.phase, world.started]).toEqual(['Complete', []]);
  });

  test('of a complete release restores the one before, and never later the undone one', () => {
    const world = new World(STEPS, NAMES, mode).runOn();
    expect(() => world.ask(undo)).toThrow('no earlier complete release');
    world.commit().runOn().ask(undo);
    expect(releases(world.runOn())).toEqual(['1', '1', '1']);
    fail(world.commit(), 'dev').ask(undo);
    expect(world.runOn().started).toEqual(['dev@3', 'dev@1']);
  });
});

test('an undo counts from the last complete release, however many apps have come and gone', () => {
  const world = new World(STEPS, NAMES).runOn().commit().runOn();
  for (const name of ['prod-3', 'prod-4', 'prod-5', 'prod-6']) {
    world.apps.push(...new World(STEPS, [name]).apps);
    world.runOn();
  }
  expect(viewOf(world.set).undoesTo.number).toBe(1);
  world.annotate({ 'tiphys.io/approve-steps': '3' }).retire('prod-6').runOn();
  expect(viewOf(world.set).undoesTo.number).toBe(6);
});

test("a retired app waits for its step's gate, and for the end of a pause", () => {
  const world = new World(STEPS, NAMES).runOn().retire('prod-2');
  const waits = () => awaitsTurn(world.set)(world.retired[0]);
  expect(waits()).toBe(false);
  world.annotate({ 'tiphys.io/approve-steps': '3' });
  expect([world.runOn().state.phase, waits()]).toEqual(['AwaitingApproval', true]);
  world.ask(approve);
  expect([world.runOn().state.message, waits()]).toEqual(['Step 3 deletes prod-2', false]);
  world.ask(pause);
  expect(waits()).toBe(true);
});

test('a held app keeps its step waiting until the hold ends', () => {
  const world = new World(STEPS, NAMES).runOn().commit();
  world.app('qa').metadata.annotations['tiphys.io/hold'] = 'bo\n\n2030-01-01T01:00:00Z\ntuning';
  expect(world.runOn().state).toMatchObject({
    phase: 'Held',
    message: 'Step 2 waits for qa: Held by bo until 2030-01-01T01:00:00Z: tuning',
  });
  world.nowMs = world.beginPass().plan.untilMs;
  expect(world.runOn().state.phase).toBe('Complete');
});
