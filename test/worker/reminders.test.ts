import { expect, onTestFinished, test, vi } from 'vitest';
import { createReminders } from '../../src/worker/triggers/reminders.ts';

test('a backlog is checked on slowly and in turns, and holds up no retry after an error', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const appOf = (name, status?): any => ({ metadata: { namespace: 'a', name }, spec: {}, status });
  const waiting = Array.from({ length: 1000 }, (_, index) => appOf(`new-${index}`));
  const failing = appOf('failing', { conditions: [{ type: 'ComparisonError' }] });
  const apps = new Map([...waiting, failing].map((app) => [`a/${app.metadata.name}`, app]));
  const woken: unknown[] = [];
  const fleet: any = { known: { apps }, refresh: (app) => woken.push(app) };
  const reminders = createReminders(fleet, new Map());
  for (const app of apps.values()) reminders.onApp(undefined, app);
  function afterTicks(count: number) {
    for (let tick = 0; tick < count; tick++) {
      vi.advanceTimersByTime(500);
      reminders.tick();
    }
    return woken.filter((app) => app !== failing);
  }

  expect(afterTicks(60)).toHaveLength(50);
  expect(woken.filter((app) => app === failing)).toHaveLength(4);
  expect(new Set(afterTicks(950)).size).toBe(1000);
  expect(afterTicks(0)).toHaveLength(1000);
});
