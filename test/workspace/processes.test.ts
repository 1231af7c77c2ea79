import { existsSync, readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openPrivateFile } from '../../src/workspace/processes/private-file.ts';
import { run } from '../../src/workspace/processes/run.ts';
import { createSingleFlight } from '../../src/concurrency/single-flight.ts';
import { until } from '../support/until.ts';
import { serve } from '../support/renderer.ts';

function gatedWork() {
  const rounds: { signal: AbortSignal; wishes: readonly string[]; finish: (value: string) => void }[] = [];
  const work = (signal: AbortSignal, wishes: readonly string[]) =>
    new Promise<string>((finish) => rounds.push({ signal, wishes, finish }));
  return { rounds, work, share: createSingleFlight() };
}

test('a fresh answer is never from work that began before the call, and latecomers share the next round', async () => {
  const { rounds, work, share } = gatedWork();
  const early = share('key', { fresh: true }, work);
  await until('the first round starts', () => rounds.length === 1);
  const late = ['a', 'b'].map((wants) => share('key', { fresh: true, wants }, work));
  rounds[0]!.finish('old');
  await until('the second round starts', () => rounds.length === 2);
  rounds[1]!.finish('new');
  expect([await early, await Promise.all(late), rounds[1]!.wishes]).toEqual([
    'old',
    ['new', 'new'],
    ['a', 'b'],
  ]);
});

test('a round that hangs does not keep the next from a server that has recovered', async () => {
  const { rounds, work, share } = gatedWork();
  void share('key', { fresh: true }, work);
  await until('the first round starts', () => rounds.length === 1);
  expect(await share('key', { fresh: true }, async () => 'recovered')).toBe('recovered');
});

test('shared work is aborted only when its last caller leaves', async () => {
  const { rounds, work, share } = gatedWork();
  const callers = [new AbortController(), new AbortController()];
  const results = callers.map(({ signal }) => share('key', { signal }, work).catch(() => 'left'));
  await setImmediate();
  for (const [index, caller] of callers.entries()) {
    caller.abort();
    expect([await results[index], rounds[0]!.signal.aborted]).toEqual(['left', index === 1]);
  }
  expect(await share('key', {}, async () => 'again')).toBe('again');
});

test('a program that takes too long is an error', () =>
  expect(run('sleep', ['600'], { timeoutMs: 50 })).rejects.toThrow('sleep did not finish within 0.05 s'));

test('an abort ends what the program started, too', async () => {
  let state = 'waiting';
  const url = await serve(
    ({ socket }) => ((state = 'connected'), socket.on('close', () => (state = 'closed'))),
  );
  const controller = new AbortController();
  const script = `"${process.execPath}" -e 'fetch("${url}")' & wait`;
  const result = run('sh', ['-c', script], { signal: controller.signal });
  await until('the grandchild connects', () => state === 'connected');
  controller.abort(new Error('cancelled'));
  await expect(result).rejects.toThrow('cancelled');
  await until('the grandchild is gone', () => state === 'closed');
});

test('a program may end without reading its input, and its failure is an outcome', async () => {
  const outcome = await run('sh', ['-c', 'echo out; echo err >&2; exit 3'], { input: Buffer.alloc(2 ** 22) });
  expect(outcome).toMatchObject({ ok: false, ending: 'exit code 3', stderr: 'err\n' });
  expect(outcome.stdout.toString()).toBe('out\n');
});

test('a program that is not there is named, and its arguments are not', () =>
  expect(run('/no/such', ['hunter2'], {})).rejects.toThrow(/^such could not be started \(ENOENT\)$/));

test('endless output is refused', () =>
  expect(run('yes', [], {})).rejects.toThrow('yes printed more than 100 MiB'));

test('a program sees only PATH of our environment', async () => {
  const { stdout } = await run('env', [], {});
  expect(stdout.toString().match(/^\w+/gm)).toEqual(['PATH', 'HOME', 'LC_ALL']);
});

test('a private file can be read until it is closed', () => {
  const file = openPrivateFile('key');
  expect(readFileSync(file.path, 'utf8')).toBe('key');
  file.close();
  expect(existsSync(file.path)).toBe(false);
});
