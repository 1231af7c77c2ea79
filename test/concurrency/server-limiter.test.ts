import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createServerLimiter } from '../../src/concurrency/server-limiter.ts';

/** Calls that end when the test says so. */
function callsThrough(silenceMs: number) {
  const gate = createServerLimiter(2, silenceMs);
  const running = new Map<string, { resolve: (value: string) => void; reject: (error: Error) => void }>();
  const call = (name: string, key = 'host', signal?: AbortSignal) =>
    gate({ key, signal, refusal: () => new Error('turned away') }, () => {
      return new Promise<string>((resolve, reject) => running.set(name, { resolve, reject }));
    }).catch((error: Error) => error.message);
  const started = () => setImmediate().then(() => [...running.keys()].join(''));
  return { call, running, started };
}

test('calls past the limit wait their turn, and hold up no other key', async () => {
  const { call, running, started } = callsThrough(3_600_000);
  const stop = new AbortController();
  const results = [
    call('a'),
    call('b'),
    call('c', 'host', stop.signal),
    call('d'),
    call('e'),
    call('x', 'other'),
  ];
  expect(await started()).toBe('abx');
  stop.abort(new Error('cancelled'));
  running.get('a')!.reject(new Error('refused at once'));
  expect(await started()).toBe('abxd');
  running.get('b')!.resolve('answer');
  expect(await started()).toBe('abxde');
  expect(await Promise.all(results.slice(0, 3))).toEqual(['refused at once', 'answer', 'cancelled']);
});

test('a silent server turns away those in line, and is tried again by the next call', async () => {
  const { call, running, started } = callsThrough(0);
  const [first, , third] = [call('a'), call('b'), call('c')];
  await started();
  running.get('a')!.reject(new Error('timed out'));
  expect([await first, await third]).toEqual(['timed out', 'turned away']);
  void call('d');
  expect(await started()).toBe('abd');
});
