import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startChild } from '../../src/programs/child.ts';
import { type SetPaused, ProgramTimeoutError, runProgram } from '../../src/programs/run.ts';
import { createScheduler } from '../../src/workspace/processes/scheduler.ts';
import { run } from '../../src/workspace/processes/run.ts';
import { createTimeSlicer } from '../../src/workspace/processes/time-slicer.ts';
import { ROOT } from '../support/cli.ts';
import { temporaryFolder } from '../support/servers.ts';
import { until } from '../support/until.ts';
import { chartFiles, workingTree } from '../support/renderer.ts';

test('a slow run with no room is ended and begun again, and one that timed out goes straight there', async () => {
  const processors = createScheduler(1, 10, createTimeSlicer(1));
  const runs: { key: string; signal: AbortSignal; end: (error?: Error) => void }[] = [];
  const compute = (key: string, repeatable = true) =>
    processors({
      key,
      repeatable,
      signal: undefined,
      run: (signal) =>
        new Promise((resolve, reject) =>
          runs.push({ key, signal, end: (error) => (error ? reject(error) : resolve(key)) }),
        ),
    }).catch(() => 'failed');
  const [first, second, third] = [compute('a'), compute('b'), compute('c', false)];
  await until('the third runs', () => runs.length === 3);
  expect(runs.map(({ signal }) => signal.aborted)).toEqual([false, true, false]);
  runs[0]!.end(new ProgramTimeoutError());
  await until('the second runs again', () => runs[3]?.key === 'b');
  runs[3]!.end();
  expect([await first, await second]).toEqual(['failed', 'b']);
  void compute('a');
  await until('the first runs again, while the third has the quick place', () => runs[4]?.key === 'a');
  runs[2]!.end();
  expect(await third).toBe('c');
});

test('charts that never end keep no other from rendering', async () => {
  const { render } = workingTree({
    ...chartFiles('app'),
    ...chartFiles('endless'),
    'endless/templates/loop.yaml':
      '{{ $n := until 10000 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}',
  });
  const stop = new AbortController();
  let ended = 0;
  const endless = Array.from({ length: availableParallelism() + 2 }, (_, index) =>
    render({ path: 'endless', helm: { releaseName: `r${index}` } }, { signal: stop.signal }).catch(
      () => ended++,
    ),
  );
  // The first may overtake them.
  for (let round = 0; round < 2; round++) expect((await render()).names).toEqual(['probe']);
  expect(ended).toBe(0);
  stop.abort();
  await Promise.all(endless);
});

/** As `ps` gives it: T if it is stopped, Z or nothing if it has ended. */
const stateOf = async (pid: string) =>
  (await run('ps', ['-o', 'stat=', '-p', pid], {})).stdout.toString().trim().charAt(0);

test('slow programs take turns, and the last one left is not held', async () => {
  const processors = createScheduler(2, 10, createTimeSlicer(1, 150));
  const dir = temporaryFolder();
  const programs = ['a', 'b'].map((key) => {
    const stop = new AbortController();
    const ended = processors({
      key,
      repeatable: true,
      signal: stop.signal,
      run: (signal, onStart) =>
        run('sh', ['-c', `echo $$ > ${key}; exec sleep 60`], { cwd: dir, signal, onStart }),
    }).catch(() => undefined);
    return {
      end: () => (stop.abort(), ended),
      state: () => stateOf(readFileSync(join(dir, key), 'utf8').trim()),
    };
  });
  const states = async () => (await Promise.all(programs.map(({ state }) => state()))).join('');
  for (const wanted of ['TS', 'ST']) await until(`they are ${wanted}`, states, (now) => now === wanted);
  await programs[0]!.end();
  await until('the other goes on', programs[1]!.state, (state) => state === 'S');
  await programs[1]!.end();
});

test('the time for which a program is held does not count against its limit', async () => {
  let hold!: SetPaused;
  let ended = false;
  const held = runProgram('sleep', ['60'], { timeoutMs: 50, onStart: (own) => (hold = own)(true) });
  held.catch(() => (ended = true));
  await expect(runProgram('sleep', ['60'], { timeoutMs: 200 })).rejects.toThrow(ProgramTimeoutError);
  expect(ended).toBe(false);
  hold(false);
  await expect(held).rejects.toThrow(ProgramTimeoutError);
});

test('a slow program does not outlive a worker that is killed', async () => {
  const file = join(temporaryFolder(), 'pid');
  const script = `import { statSync } from 'node:fs';
    import { run } from './src/workspace/processes/run.ts';
    void run('sh', ['-c', 'echo $$ > "$0"; exec sleep 60', process.argv[1]], {});
    const hasPid = () => statSync(process.argv[1], { throwIfNoEntry: false })?.size;
    setTimeout(() => setInterval(() => hasPid() && process.kill(process.pid, 'SIGKILL'), 20), 1100);`;
  const args = ['--import=tsx', '--input-type=module', '--eval', script, file];
  expect(await startChild('a worker', process.execPath, args, { cwd: ROOT }).exited).toBe('SIGKILL');
  const pid = readFileSync(file, 'utf8').trim();
  await until(
    'it has ended',
    () => stateOf(pid),
    (state) => ['', 'Z'].includes(state),
    { timeoutMs: 20_000 },
  );
});
