import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openCache } from '../../src/cache/entries.ts';
import { sweep } from '../../src/cache/sweep.ts';
import { startChild } from '../../src/programs/child.ts';
import { ROOT } from '../support/cli.ts';
import { createRepo } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import { until } from '../support/until.ts';
import { folderWith, NO_ACCESS, setUp } from '../support/renderer.ts';

const age = (path: string, minutes: number) =>
  utimesSync(path, new Date(), new Date(Date.now() - minutes * 60_000));
const maps = (count: number, round: number) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [
      `${index}.yaml`,
      configMap(`map-${index}`, { round: String(round) }),
    ]),
  );

test('renderers that share a cache and fetch at the same time all get the whole commit', async () => {
  const repo = await createRepo(maps(120, 0));
  const source = { repoURL: (await repo.serve()).url };
  const cacheDir = folderWith({});
  const results = await Promise.all(Array.from({ length: 4 }, () => setUp({ cacheDir }).render(source)));
  expect(results.map(({ names }) => names.length)).toEqual([120, 120, 120, 120]);
  expect(readdirSync(openCache(cacheDir).scratch)).toEqual([]);
});

test('a process that is killed while it fetches or checks out leaves nothing that misleads or blocks', async () => {
  const repo = await createRepo();
  const { url: repoURL } = await repo.serve();
  const { render, cacheDir } = setUp();
  // This git does its work, then kills its caller before the caller can act on it.
  for (const [round, step] of ['fetch', 'read-tree'].entries()) {
    const commit = await repo.commit(maps(30, round));
    const git = join(folderWith({}), 'git');
    writeFileSync(git, `#!/bin/sh\ngit "$@"; code=$?; [ "$1" = ${step} ] && kill -9 $PPID; exit $code\n`, {
      mode: 0o700,
    });
    const script = `const { createRenderer } = await import('./src/render/renderer.ts');
      const renderer = createRenderer({ cacheDir: '${cacheDir}', findProgram: async () => '${git}' });
      await renderer.withCheckout(${JSON.stringify({ repoURL, commit, access: NO_ACCESS })}, async () => {});`;
    const child = startChild(
      'renderer',
      process.execPath,
      ['--import=tsx', '--input-type=module', '-e', script],
      { cwd: ROOT },
    );
    expect(await child.exited).toBe('SIGKILL');
    const { names, data } = await render({ repoURL });
    expect([names.length, data]).toEqual([30, { round: String(round) }]);
  }
});

test('a fetch that left a commit without its files is made again', async () => {
  const repo = await createRepo(maps(3, 0));
  const request = { repoURL: (await repo.serve()).url, access: NO_ACCESS };
  const from = await repo.head();
  const to = await repo.commit(maps(3, 1));
  const { renderer, render, cacheDir } = setUp();
  await renderer.changedFiles({ ...request, from, to });
  const { entries } = openCache(cacheDir);
  const blob = await repo.git('rev-parse', 'HEAD:1.yaml');
  const paths = readdirSync(entries, { recursive: true, encoding: 'utf8' });
  const lost = paths.filter((path) => path.endsWith(blob.slice(2)) || /refs\/known\/.$/.test(path));
  expect(lost.length).toBeGreaterThan(1);
  for (const path of lost) rmSync(join(entries, path));
  expect((await render({ repoURL: request.repoURL })).names).toHaveLength(3);
});

test('what was read while the cache was cleared is not believed', async () => {
  const repo = await createRepo(maps(2, 0));
  const { renderer, render, cacheDir } = setUp();
  const request = { repoURL: repo.url, access: NO_ACCESS, commit: await repo.head() };
  const clear = async () => rmSync(cacheDir, { recursive: true });
  await expect(renderer.withCheckout(request, clear)).rejects.toThrow(/cleared while in use/);
  expect((await render({ repoURL: repo.url })).names).toHaveLength(2);
});

test('an entry from before the machine started is built again', async () => {
  const repo = await createRepo(maps(2, 0));
  const { renderer, render } = setUp();
  const files = await renderer.withCheckout(
    { repoURL: repo.url, access: NO_ACCESS, commit: await repo.head() },
    async (dir) => dir,
  );
  const stamp = join(files, '../stamp.json');
  writeFileSync(join(files, '0.yaml'), '');
  writeFileSync(stamp, JSON.stringify({ ...JSON.parse(readFileSync(stamp, 'utf8')), madeAt: 0 }));
  expect((await render({ repoURL: repo.url })).names).toHaveLength(2);
});

test.each([
  [{ cacheBytes: 350, cacheEntries: 100 }, ['0', '2', '3']],
  [{ cacheBytes: 1000, cacheEntries: 2 }, ['0', '2']],
  [{ cacheBytes: 0, cacheEntries: 0 }, ['0']],
])('a sweep to %j keeps the entries last used %j minutes ago', async (limits, kept) => {
  const cache = openCache(folderWith({}));
  for (const minutes of [0, 2, 3, 30]) {
    for (const folder of [cache.entries, cache.scratch]) {
      const path = join(folder, String(minutes));
      mkdirSync(path);
      writeFileSync(join(path, 'stamp.json'), JSON.stringify({ id: 'x', madeAt: Date.now(), bytes: 100 }));
      age(path, minutes);
    }
  }
  await sweep(cache, limits);
  expect(readdirSync(cache.entries)).toEqual(kept);
  expect(readdirSync(cache.scratch)).toEqual(['0', '2', '3']);
});

test('adding an entry starts a sweep', async () => {
  const { render, cacheDir } = setUp();
  const { scratch } = openCache(cacheDir);
  mkdirSync(join(scratch, 'abandoned'));
  age(join(scratch, 'abandoned'), 30);
  await render({ repoURL: (await createRepo()).url });
  await until('what a dead process left is gone', () => !readdirSync(scratch).includes('abandoned'));
});
