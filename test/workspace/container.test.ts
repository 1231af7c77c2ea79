import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { processorCount } from '../../src/workspace/processes/cpu-limit.ts';
import { createRepo } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import { folderWith, setUp } from '../support/renderer.ts';

test.each([
  [{ 'cpu.max': '150000 100000\n' }, 2],
  [{ 'cpu.max': '25000 100000\n' }, 1],
  [{ 'cpu.max': 'max 100000\n' }, 64],
  [{ 'cpu/cpu.cfs_quota_us': '400000\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 4],
  [{ 'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 64],
  [{}, 64],
])('the cgroup %j of a node with 64 processors gives %d', (files, count) =>
  expect(processorCount(folderWith(files), 64)).toBe(count),
);

test('on a small disk the cache makes room, and a repository that cannot fit is told so', async () => {
  const [cacheDir, git] = [folderWith({}), join(folderWith({}), 'git')];
  // A test may not mount a disk, so this Git fails as on one of 3 MB.
  const script = `git "$@" || exit\n[ $(du -sk ${cacheDir} | cut -f1) -lt 3000 ] && exit\necho 'error: unable to write file a' >&2; exit 128`;
  writeFileSync(git, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const { render } = setUp({ cacheDir, findProgram: async () => git });
  const withBallast = async (name: string, bytes: number) => {
    const repo = await createRepo({
      'app/map.yaml': configMap(name),
      ballast: randomBytes(bytes / 2).toString('hex'),
    });
    return (await render({ repoURL: repo.url, path: 'app' })).names;
  };
  for (const name of ['a', 'b', 'c']) expect(await withBallast(name, 2e6)).toEqual([name]);
  await expect(withBallast('large', 4e6)).rejects.toThrow(/the disk of the cache .* is too small/);
  expect(await withBallast('d', 2e6)).toEqual(['d']);
});
