import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { nextWindowChange, syncWindowVerdict } from '../../src/engine/project/rules/sync-windows.ts';
import { readWindow } from '../../src/engine/project/rules/window-schedule.ts';

const MINUTE = 60_000;
const project = (syncWindows) => ({ metadata: { name: 'team' }, spec: { syncWindows } });
const verdict = (windows, time, manual = false, started = '') =>
  syncWindowVerdict({
    project: project(windows),
    appName: 'web',
    cluster: { name: 'prod', server: 'https://prod.example.com' },
    namespace: 'shop',
    manual,
    nowMs: new Date(time).getTime(),
    startedMs: Date.parse(started),
  });
const window =
  (kind) =>
  (more = {}) => ({ kind, schedule: '0 10 * * *', duration: '1h', applications: ['*'], ...more });
const [allow, deny] = [window('allow'), window('deny')];
const [INSIDE, OUTSIDE] = ['2026-01-05T10:30:00Z', '2026-01-05T12:00:00Z'];

test.each([
  ['no windows', [], INSIDE, true, true],
  ['inside a deny window', [deny()], INSIDE, false, false],
  ['outside a deny window', [deny()], OUTSIDE, true, true],
  ['at its first moment', [deny()], '2026-01-05T10:00:00Z', false, false],
  ['at its end', [deny()], '2026-01-05T11:00:00Z', true, true],
  ['inside an allow window', [allow()], INSIDE, true, true],
  ['outside an allow window', [allow()], OUTSIDE, false, false],
  ['inside one of two allow windows', [allow(), allow({ schedule: '0 12 * * *' })], OUTSIDE, true, true],
  ['inside both kinds', [allow(), deny()], INSIDE, false, false],
  ['manualSync on a deny window', [deny({ manualSync: true })], INSIDE, false, true],
  ['manualSync on only one of two', [deny({ manualSync: true }), deny()], INSIDE, false, false],
  ['manualSync on a closed allow window', [allow({ manualSync: true })], OUTSIDE, false, true],
  ["another app's window", [deny({ applications: ['db'] })], INSIDE, true, true],
  ['a window that names nothing', [deny({ applications: [] })], INSIDE, true, true],
  ['a match by namespace alone', [deny({ applications: ['db'], namespaces: ['sh*'] })], INSIDE, false, false],
  ["a match by the cluster's name", [deny({ applications: [], clusters: ['prod'] })], INSIDE, false, false],
  ['andOperator with one miss', [deny({ andOperator: true, namespaces: ['db'] })], INSIDE, true, true],
  ['andOperator with no miss', [deny({ andOperator: true, namespaces: ['shop'] })], INSIDE, false, false],
  ['winter in Paris', [allow({ timeZone: 'Europe/Paris' })], '2026-01-05T09:30:00Z', true, true],
  ['summer in Paris', [allow({ timeZone: 'Europe/Paris' })], '2026-07-06T09:30:00Z', false, false],
  [
    'a weekend that began on Friday',
    [deny({ schedule: '0 18 * * FRI', duration: '62h' })],
    '2026-01-04T12:00:00Z',
    false,
    false,
  ],
  ['a day of the month or of the week', [allow({ schedule: '0 10 1 * 1' })], INSIDE, true, true],
  ['open for ever', [deny({ schedule: '* * * * *', duration: '24h' })], OUTSIDE, false, false],
])('%s', (_, windows, time, automated, manual) => {
  expect([verdict(windows, time).allowed, verdict(windows, time, true).allowed]).toEqual([automated, manual]);
});

test('a refusal names the window and says when it ends', () => {
  expect(verdict([deny({ description: 'release freeze' })], INSIDE)).toEqual({
    allowed: false,
    changesAtMs: Date.parse('2026-01-05T11:00:00Z'),
    reason:
      'a sync window of project team blocks the sync until 2026-01-05T11:00:00Z: a deny window is open ("0 10 * * *" for 1h, release freeze)',
  });
  expect(nextWindowChange(project([deny()]), Date.parse(OUTSIDE))).toBe(Date.parse('2026-01-06T10:00:00Z'));
  expect(nextWindowChange(project([]), 0)).toBeUndefined();
});

describe('a broken window blocks, and names its field', () => {
  test.each([
    [{ kind: 'Deny' }, 'kind "Deny"'],
    [{ duration: '60' }, 'duration "60"'],
    [{ schedule: '0 10 * *' }, 'not five cron fields'],
    [{ schedule: '61 10 * * *' }, 'schedule "61 10 * * *"'],
    [{ schedule: '0 0 30 2 *' }, 'never matches any date'],
    [{ timeZone: 'Europe/Pariss' }, 'timeZone "Europe/Pariss"'],
    [{ applications: ['[w'] }, 'pattern "[w"'],
  ])('%j', (fault, text) => {
    expect(verdict([deny(fault)], OUTSIDE, true)).toEqual({
      allowed: false,
      reason: expect.stringContaining(text),
    });
  });
});

test('a window is open exactly when it began within its duration, and the verdict holds until changesAtMs', () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 59 }),
    fc.integer({ min: 1, max: 6 }),
    fc.integer({ min: 1, max: 300 }),
    fc.nat(3e9),
    (minuteStep, hourStep, minutes, offset) => {
      const isOpen = (ms) =>
        Array.from({ length: minutes }, (_, back) => new Date(ms - back * MINUTE)).some(
          (start) => start.getUTCMinutes() % minuteStep === 0 && start.getUTCHours() % hourStep === 0,
        );
      const now = Date.parse(INSIDE) + offset;
      const { allowed, changesAtMs } = verdict(
        [allow({ schedule: `*/${minuteStep} */${hourStep} * * *`, duration: `${minutes}m` })],
        now,
      );
      expect(allowed).toBe(isOpen(now));
      expect(changesAtMs).toBeGreaterThan(now);
      for (const share of [0.3, 0.6, 1])
        expect(isOpen(now + Math.floor((changesAtMs - 1 - now) * share))).toBe(allowed);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('any schedule gives a window or a problem', () => {
  const field = fc.string({ unit: fc.constantFrom(...'0123*/-,?LW'), minLength: 1, maxLength: 4 });
  const fields = fc.array(fc.oneof(fc.constant('*'), field), { minLength: 5, maxLength: 5 });
  const property = fc.property(fields, (parts) => {
    const read = readWindow(deny({ schedule: parts.join(' ') }));
    expect(
      'problem' in read ? read.problem.length > 0 : read.at(Date.parse(INSIDE)).untilMs > Date.parse(INSIDE),
    ).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

const [BEFORE, overrun] = ['2026-01-05T09:59:00Z', { syncOverrun: true }];

test.each([
  ['runs on into a deny window', [deny(overrun)], BEFORE, INSIDE, true],
  ['stops at one without it', [deny()], BEFORE, INSIDE, false],
  ['stops if only one of two has it', [deny(overrun), deny()], BEFORE, INSIDE, false],
  ['waits if it began inside', [deny(overrun)], '2026-01-05T10:01:00Z', INSIDE, false],
  ['does not begin inside', [deny(overrun)], '', INSIDE, false],
  ['runs on past an allow window', [allow(overrun)], INSIDE, OUTSIDE, true],
  ['waits if it began before the allow window', [allow(overrun)], BEFORE, OUTSIDE, false],
  [
    'stops at a deny window after it',
    [allow(overrun), deny({ schedule: '0 12 * * *' })],
    INSIDE,
    OUTSIDE,
    false,
  ],
])('with syncOverrun a sync %s', (_, windows, started, now, allowed) => {
  expect(verdict(windows, now, false, started).allowed).toBe(allowed);
});
