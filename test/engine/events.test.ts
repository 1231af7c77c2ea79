import { expect, test } from 'vitest';
import { creationEvents } from '../../src/engine/events/rules/of-app.ts';
import { deleterNote, deletionOf } from '../../src/engine/events/rules/of-deletion.ts';
import { holdEvents } from '../../src/engine/events/rules/of-hold.ts';
import { EVENTS_NOTE, eventsNote, eventsOfSet } from '../../src/engine/events/rules/of-set.ts';
import { bounded, stamped } from '../../src/engine/events/rules/outbox.ts';
import { NO_EVENTS } from '../../src/engine/events/stream.ts';
import { ROLLOUT_NOTE } from '../../src/engine/rollout/rules/state.ts';
import { Annotation } from '../../src/model/names.ts';
import { sweepEvents } from '../../src/worker/events/sweep.ts';

const told = (events: readonly { action: string; outcome: string; actor?: string }[]) =>
  events.map(({ action, outcome, actor }) => [action, outcome, actor].filter(Boolean).join(' '));

const HELD = 'ana\n\n2030-01-01T00:00:00Z\nload test';
const LIFTED = 'bo\n\n1970-01-01T00:00:00Z\n';

test.each([
  ['a new hold', undefined, HELD, HELD, ['hold Held ana']],
  ['one that stands', HELD, HELD, HELD, []],
  ['one that runs out', HELD, HELD, undefined, ['unhold Expired']],
  [
    'one that ran out before a worker saw it',
    undefined,
    HELD,
    undefined,
    ['hold Held ana', 'unhold Expired'],
  ],
  ['one that is lifted', HELD, LIFTED, undefined, ['unhold Lifted bo']],
  ['one whose annotation is taken off', HELD, undefined, undefined, ['unhold Lifted unknown']],
])('%s', (_, recorded, asked, hold, wanted) => {
  const annotations = {
    [Annotation.hold]: asked,
    [Annotation.record]: JSON.stringify({ version: 3, uid: 'u', hold: recorded }),
  };
  expect(told(holdEvents({ metadata: { uid: 'u', annotations }, spec: {} } as never, { hold }))).toEqual(
    wanted,
  );
});

test("a rollout's gates, approvals, orders and undo are each told once", () => {
  const release = {
    number: 1,
    id: '',
    run: 'a',
    change: '',
    stored: '',
    at: '',
    revisions: ['abc'],
    latest: [],
    generatorCommits: [],
    passed: 0,
    approvals: [],
  };
  const set: any = { kind: 'ApplicationSet', metadata: { uid: 'u', annotations: {} }, spec: {} };
  function pass(phase: string | undefined, releases: object[], annotations = {}) {
    const state = {
      version: 3,
      generated: '',
      phase: phase ?? 'Complete',
      step: 1,
      message: '',
      deletable: [],
      releases,
      steps: [{ run: 'a', phase }],
    };
    Object.assign(set.metadata.annotations, annotations);
    const note = eventsNote(set, state as never, { nowMs: 0, isTold: () => true });
    Object.assign(set.metadata.annotations, note, { [ROLLOUT_NOTE]: JSON.stringify(state) });
    return EVENTS_NOTE in note ? told(eventsOfSet(set)) : [];
  }
  const approved = { ...release, approvals: [{ step: 1, by: 'ana', at: '' }] };
  expect(pass('AwaitingApproval', [release])).toEqual(['rollout AwaitingApproval']);
  expect(pass('AwaitingApproval', [release])).toEqual([]);
  expect(
    pass('Paused', [release], { 'tiphys.io/paused': 'true', 'tiphys.io/steered': 'bo\n\npause\nfreeze' }),
  ).toEqual(['pause Paused bo', 'rollout Paused']);
  expect(pass('Paused', [approved])).toEqual(['approve Approved ana']);
  expect(pass('Paused', [release])).toEqual(['approve Withdrawn ana']);
  expect(pass('Progressing', [approved], { 'tiphys.io/paused': 'false' })).toEqual([
    'resume Resumed unknown',
    'approve Approved ana',
    'rollout Progressing',
  ]);
  const abort = { 'tiphys.io/aborted': 'mark', 'tiphys.io/steered': 'di\n\nabort\nbad' };
  expect(pass('Progressing', [approved], abort)).toEqual(['abort Aborted di']);
  expect(pass('Progressing', [approved], { 'tiphys.io/aborted': 'mark,other' })).toEqual([
    'abort Aborted unknown',
  ]);
  expect(pass('Failed', [approved], { 'tiphys.io/aborted': '' })).toEqual([
    'resume Resumed unknown',
    'rollout Failed',
  ]);
  const done = { ...approved, completedAt: 'now' };
  expect(pass(undefined, [done])).toEqual(['rollout Complete']);
  const undoing = { ...release, run: 'b', undoes: { change: '', by: 'cy', reason: '' } };
  expect(pass(undefined, [done, undoing])).toEqual(['undo Started cy']);
  expect(pass(undefined, [done, { ...undoing, completedAt: 'now' }])).toEqual(['rollout Undone']);
});

test.each([
  ['no status', undefined, 1],
  ["the empty status of Argo CD's server", { sync: { status: '' }, health: {} }, 1],
  ['a status from a backup', { sync: { status: 'Synced' }, reconciledAt: '2026-01-01T00:00:00Z' }, 1],
  ['a status that Argo CD wrote', { sync: { status: 'Synced' }, reconciledAt: '2026-03-01T00:00:00Z' }, 0],
])('only a new app has a create event: one that is first seen with %s', (_, status, count) => {
  const metadata = { uid: 'u', creationTimestamp: '2026-02-01T00:00:00Z' };
  expect(creationEvents({ metadata, spec: {}, status } as never)).toHaveLength(count);
});

test.each([
  [2, 'ana'],
  [120, 'unknown'],
])('a deletion %i s after the note of who deletes is by %s', (seconds, actor) => {
  const annotations = deleterNote({ metadata: {} } as never, { actor: 'ana' }, 0);
  const app = {
    metadata: { annotations, deletionTimestamp: new Date(seconds * 1000).toISOString() },
    spec: {},
  };
  expect(deletionOf(app as never).actor).toBe(actor);
  expect(deleterNote(app as never, { actor: 'bo' }, 0)).toEqual({});
});

test('events that pile up stay within an annotation, and the routine ones go first', () => {
  const drafts = Array.from(
    { length: 2000 },
    (_, index) => ({ action: index % 100 ? 'self-heal' : 'rollback', outcome: `${index}` }) as const,
  );
  const kept = bounded(stamped({ metadata: { name: 'web' } }, drafts, 0));
  expect(JSON.stringify(kept).length).toBeLessThanOrEqual(64_000);
  expect(kept.filter(({ action }) => action === 'rollback')).toHaveLength(20);
  expect(kept.at(-1)?.outcome).toBe('1999');
});

test.each([
  ['handed on and old', true, 11, 1],
  ['handed on and recent', true, 9, 0],
  ['old and not handed on', false, 11, 0],
])(
  'the sweep takes events off an app only when they are handed on and old: %s',
  async (_, isTold, minutes, writes) => {
    const events = stamped({ metadata: { name: 'web' } }, [{ action: 'sync', outcome: 'Succeeded' }], 0);
    const annotations = { [Annotation.record]: JSON.stringify({ version: 3, uid: 'u', events }) };
    const app = { metadata: { name: 'web', uid: 'u', annotations }, spec: {} };
    const patches: any[] = [];
    const home = {
      get: async () => app,
      patch: async (_ref: unknown, _type: unknown, patch: any[]) => (patches.push(patch.at(-1)), app),
    };
    await sweepEvents(
      { home, events: { ...NO_EVENTS, isTold: () => isTold } } as never,
      [app as never],
      minutes * 60_000,
    );
    expect(patches.map(({ value }) => value[Annotation.record])).toEqual(
      Array(writes).fill('{"uid":"u","version":3}'),
    );
  },
);
