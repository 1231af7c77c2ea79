import { expect, test } from 'vitest';
import { createJqPaths } from '../../src/scripting/jq.ts';

const jq = createJqPaths();
const value = { list: [{ name: 'a' }, { name: 'b' }], token: 'hunter22' };

test.each([
  ['.list[] | select(.name == "b")', [['list', 1]]],
  ['.token, .list[0].name # a comment', [['token'], ['list', 0, 'name']]],
  ['.list[-1]', [['list', 1]]],
  ['.missing[]', []],
  ['.token.inner', []],
])('%s names %j', async (expression, paths) => {
  expect(await jq(expression, value)).toEqual(paths);
});

test('a syntax error or a slice names the expression', async () => {
  await expect(jq('.list[1:]', value)).rejects.toThrow('must name fields or single list items');
  await expect(jq('.list[', value)).rejects.toThrow('".list[" is not valid jq');
});

test('an endless expression is stopped, and others still run', async () => {
  const brief = createJqPaths(2000);
  await expect(brief('def f: f; f', value)).rejects.toThrow('ran out of time');
  expect(await brief('.token', value)).toEqual([['token']]);
});

test('jq outlasts hundreds of calls', async () => {
  for (let n = 0; n < 350; n++) expect(await jq('.n', { n })).toEqual([['n']]);
});
