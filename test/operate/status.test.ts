import { describe, expect, test } from 'vitest';
import { createProgress } from '../../src/operate/terminal/progress.ts';
import { stillAwaited } from '../../src/operate/wait/readiness.ts';
import { table } from '../../src/operate/terminal/text.ts';

const spec = { source: { repoURL: 'r', path: '.' }, destination: { name: 'in-cluster' } };
const resource = (name, health = 'Healthy') => ({
  group: 'apps',
  kind: 'Deployment',
  name,
  status: 'Synced',
  health: { status: health },
});
const app = (status = {}, more = {}) => ({
  metadata: { name: 'shop' },
  spec,
  status: {
    sync: { status: 'Synced', comparedTo: spec },
    health: { status: 'Healthy' },
    reconciledAt: '2026-01-01T10:00:00Z',
    resources: [resource('web')],
    ...status,
  },
  ...more,
});
const ALL = { sync: true, health: true, operation: true };
const rolling = app({
  health: { status: 'Progressing' },
  resources: [resource('web'), resource('db', 'Progressing')],
});

describe('what a wait still waits for', () => {
  test.each([
    [app(), ALL, undefined],
    [
      app({}, { spec: { ...spec, source: { repoURL: 'r', path: 'new' } } }),
      ALL,
      'has not compared its newest spec yet',
    ],
    [
      app({}, { metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } }),
      ALL,
      'has not been refreshed',
    ],
    [app({}, { operation: {} }), ALL, 'waits for a worker to start its sync'],
    [app({}, { operation: {} }), { health: true }, undefined],
    [
      app({ operationState: { operation: {}, phase: 'Succeeded', finishedAt: '2026-01-01T10:00:01Z' } }),
      ALL,
      'has not been compared since its sync',
    ],
    [rolling, ALL, 'is Progressing: Deployment db'],
    [rolling, { sync: true }, undefined],
    [rolling, { ...ALL, resource: ['apps:Deployment:web'] }, undefined],
    [rolling, { ...ALL, resource: ['apps:Deployment:db'] }, 'waits for Deployment db'],
    [app({ health: { status: 'Suspended' } }), { health: true, suspended: true }, undefined],
  ])('case %#', (state, wanted, expected) => expect(stillAwaited(state, wanted)).toBe(expected));
});

describe('progress', () => {
  const screen = (more = {}) => {
    const stream = { text: '', write: (chunk) => (stream.text += chunk), hasColors: () => false, ...more };
    return stream;
  };

  test('in a pipe, each change is one plain line', () => {
    const stream = screen();
    const progress = createProgress('shop', stream, {});
    progress.show(rolling, 'is Progressing');
    progress.show(rolling, 'is Progressing');
    progress.show(app({ resources: [resource('web'), resource('db')] }), 'is Progressing');
    expect(stream.text.replace(/^\S+Z {2}shop {2}/gm, '').split('\n')).toEqual([
      'Deployment web  Synced  Healthy',
      'Deployment db  Synced  Progressing',
      'is Progressing',
      'Deployment db  Synced  Healthy',
      '',
    ]);
  });

  test('on a terminal, it fits the screen, keeps what is unsettled, and erases itself', () => {
    const stream = screen({ isTTY: true, rows: 10, columns: 30 });
    const progress = createProgress('shop', stream, {});
    const many = Array.from({ length: 50 }, (_, index) => resource(`web-${index}`));
    progress.show(app({ resources: [...many, resource('db', 'Progressing')] }), 'is Progressing');
    progress.end();
    expect(stream.text).toBe(
      'shop is Progressing\nDeployment db  Synced  Progr…\nand 50 more\n\u001b[3F\u001b[J',
    );
  });
});

test('a message from the cluster cannot steer the terminal or break a row', () => {
  expect(
    table(
      [
        ['a', 'one\ntwo\u001b[2J'],
        ['long', 'x'],
      ],
      false,
    ),
  ).toEqual(['a     one two [2J', 'long  x']);
});
