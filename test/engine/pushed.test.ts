import { expect, test } from 'vitest';
import { pushedTo, usableRevisions } from '../../src/engine/repository/rules/pushed.ts';
import { mergeWakes } from '../../src/model/wake.ts';

const app = {
  metadata: { name: 'web' },
  spec: { source: { repoURL: 'https://git.example.com/shop', targetRevision: 'main' } },
  status: { sync: { revision: 'old' } },
};
const pushed = pushedTo(app, ['new'], 10_000);

test.each([
  ['the app is as the push saw it', app, 10_500, ['new']],
  ['the wake has waited in a queue', app, 12_500, undefined],
  ["the worker's clock is behind", app, 7000, undefined],
  [
    'another refresh has moved the app',
    { ...app, status: { sync: { revision: 'newer' } } },
    10_500,
    undefined,
  ],
  [
    'the app follows another branch now',
    { ...app, spec: { source: { ...app.spec.source, targetRevision: 'dev' } } },
    10_500,
    undefined,
  ],
  ['a sync has begun', { ...app, operation: { sync: {} } }, 10_500, undefined],
])("a push's revisions when %s", (_, now, nowMs, revisions) => {
  expect(usableRevisions(now, pushed, nowMs)).toEqual(revisions);
});

test("a push's revisions survive a merge only with a wake that does not ask for the source", () => {
  const push = { reason: 'a push', checkSource: true, pushed };
  const [drift, asked] = [{ reason: 'drift' }, { reason: 'a refresh', checkSource: true }];
  expect([mergeWakes(push, drift).pushed, mergeWakes(drift, push).pushed]).toEqual([pushed, pushed]);
  for (const other of [asked, push])
    expect([mergeWakes(push, other).pushed, mergeWakes(other, push).pushed]).toEqual([undefined, undefined]);
});
