import { expect, test } from 'vitest';
import { createRepo } from '../support/git.ts';
import { chartFiles, setUp } from '../support/renderer.ts';

test('a document that is too large is made once for a revision, and again at a hard refresh', async () => {
  const repo = await createRepo({
    ...chartFiles('app'),
    'app/templates/huge.yaml': 'key: {{ repeat 6000000 "x" }}',
  });
  const { render, programs } = setUp();
  const source = { repoURL: repo.url, path: 'app' };
  const helmRunsAfterRefusal = async (extras = {}) => {
    await expect(render(source, extras)).rejects.toThrow(
      'probe/templates/huge.yaml: the document is larger than 5 MiB',
    );
    return programs.filter((name) => name === 'helm').length;
  };
  expect(await helmRunsAfterRefusal()).toBe(1);
  expect(await helmRunsAfterRefusal()).toBe(1);
  expect(await helmRunsAfterRefusal({ refetchCharts: true })).toBe(2);
  await repo.commit({ 'app/templates/huge.yaml': null });
  expect((await render(source)).names).toEqual(['probe']);
});
