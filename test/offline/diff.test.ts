import { expect, test } from 'vitest';
import { formatMarkdown } from '../../src/offline/diff/markdown.ts';
import { compareResources } from '../../src/offline/diff/resources.ts';
import { writeFiles } from '../support/git.ts';
import { configMap, secret } from '../support/objects.ts';
import { app, chart, checkout, outline } from './fixtures.ts';

const FILES = {
  'apps/web.yaml': app('web'),
  'apps/db.yaml': app('db'),
  'web/a.yaml': [configMap('a', { size: 'small' }), configMap('gone')],
  'db/a.yaml': configMap('db'),
};

async function changed(base: object, edits: object, ...flags: string[]) {
  const repo = await checkout({ ...FILES, ...base });
  writeFiles(repo.dir, { ...edits });
  return repo.run('diff', 'apps', '--base', 'main', ...flags);
}

test('a change of form alone is no change', async () => {
  const edits = { 'db/a.yaml': null, 'db/b.json': JSON.stringify({ data: {}, ...configMap('db') }) };
  expect(await changed({}, edits)).toEqual({ code: 0, stdout: '', stderr: 'Applications: 2 unchanged\n' });
});

test('changes show app by app, and exit with 1', async () => {
  const moved = { destination: { name: 'prod', namespace: 'target' } };
  const edits = {
    'web/a.yaml': [configMap('a', { size: 'large' }), configMap('new')],
    'apps/db.yaml': app('db', {}, moved),
    'apps/old.yaml': app('fresh', { path: 'db' }),
  };
  const { code, stdout } = await changed(
    { 'apps/old.yaml': app('old', { path: 'db' }) },
    edits,
    '-o',
    'json',
  );
  expect(code).toBe(1);
  expect(outline(stdout)).toEqual([
    [
      'db changed',
      'moves from cluster https://kubernetes.default.svc to prod; its resources on the old cluster stay there',
    ],
    ['fresh added', 'db added'],
    ['old removed', 'db removed'],
    ['web changed', 'a changed', 'gone removed', 'new added'],
  ]);
});

test('only what the branch changed shows, though the base has moved on', async () => {
  const repo = await checkout(FILES);
  await repo.git('branch', 'feature');
  await repo.commit({ 'db/a.yaml': configMap('db', { on: 'main' }) });
  await repo.git('checkout', '--quiet', 'feature');
  await repo.commit({ 'web/a.yaml': [configMap('a', { size: 'large' }), configMap('gone')] });
  const { stdout } = await repo.run('diff', '.', '--base', 'main', '--color', 'always');
  expect(stdout).toContain('\u001b[31m-  size: small\u001b[39m\n\u001b[32m+  size: large\u001b[39m\n');
  expect(stdout).not.toContain('db');
  expect(await repo.git('status', '--short')).toBe('');
  expect(await repo.run('diff', '.', '--base', 'absent')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no revision "absent"'),
  });
});

test('a change bound for a branch shows in the apps on that branch, and not in those on another', async () => {
  const on = (branch: string) => app(branch, { path: 'db', targetRevision: branch });
  const repo = await checkout({ ...FILES, 'branches.yaml': [on('staging'), on('prod')] });
  await repo.git('branch', 'staging');
  await repo.git('branch', 'prod');
  writeFiles(repo.dir, { 'db/a.yaml': configMap('db', { edited: 'true' }) });
  const { stdout, stderr } = await repo.run('diff', 'branches.yaml', '--base=staging', '-o', 'json');
  expect(outline(stdout)).toEqual([['staging changed', 'db changed']]);
  expect(stderr).toContain('Application prod: read from branch prod');
});

test('an error exits with 2, and never shows as a removal', async () => {
  const edits = { 'web/a.yaml': 'kind: [', 'apps/db.yaml': 'kind: Application\nspec: [' };
  const { code, stdout } = await changed({}, edits, '-o', 'markdown');
  expect(code).toBe(2);
  expect(stdout).toContain('Errors: 2. This diff is incomplete.');
  expect(stdout).not.toContain('removed');
});

test('a change that mends the base is a change, not an error', async () => {
  const { code, stderr } = await changed({ 'db/a.yaml': 'kind: [' }, FILES);
  expect({ code, stderr }).toEqual({
    code: 1,
    stderr: expect.stringContaining('warning: at the base: main:apps/db.yaml:'),
  });
});

test('what a chart renders at random is no change, and hides none', async () => {
  const random = (password: string, port: number) =>
    chart(
      'db',
      JSON.stringify(configMap('db', { password, file: `token={{ randAlphaNum 20 }}\nport=${port}\n` })),
    );
  const [RANDOM, base] = ['{{ randAlphaNum 20 }}', { 'db/a.yaml': null }];
  expect((await changed({ ...base, ...random(RANDOM, 1) }, {})).code).toBe(0);
  const { stdout } = await changed({ ...base, ...random('fixed', 1) }, random(RANDOM, 2));
  expect(stdout.split('\n').filter((line) => /^[-+]/.test(line))).toEqual([
    '-    port=1',
    '-  password: fixed',
    '+    port=2',
    '+  password: (differs on every rendering)',
  ]);
});

test('a checkout that no app is mapped to is pointed out', async () => {
  const { stderr } = await changed(
    { 'apps/db.yaml': app('db', { repoURL: 'https://git.example.com/upstream' }) },
    { 'db/a.yaml': configMap('edited') },
  );
  expect(stderr).toContain(
    'db is not read from this checkout, which has no such remote: to use it, add --repo https://git.example.com/upstream=/',
  );
});

test('Secret values are masked, and still show which of them changed', async () => {
  const login = (password: string) => ({
    ...secret(
      'login',
      { password, user: 'canary-user' },
      { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': password } },
    ),
    data: { token: btoa(password) },
  });
  const edits = { 'db/a.yaml': [login('canary-new'), secret('added', { key: 'canary-added' })] };
  const { stdout, stderr } = await changed({ 'db/a.yaml': login('canary-old') }, edits);
  expect(stdout + stderr).not.toMatch(/canary|Y2FuYXJ5/);
  expect(stdout).toContain(
    '-  password: ++++++++ (before)\n+  password: ++++++++ (after)\n   user: ++++++++\n',
  );
});

const comparisonOf = (name: string, objects: any[]) => ({
  apps: [{ name, change: 'added' as const, notes: [], resources: compareResources([], objects) }],
  unchanged: 0,
  problems: [],
});

test("users' text stays inside code in markdown", () => {
  const markdown = formatMarkdown(
    comparisonOf('a` <img>\n# b', [configMap('@team', { text: 'x\n````\n<script>\n' })]),
    65_000,
  );
  expect(markdown).toContain('### `` a` <img> # b ``: added\n');
  expect(markdown).toMatch(/\n`@team`|`ConfigMap @team`: added\n\n`{5}diff\n[^]*<script>[^]*\n`{5}\n/);
});

test('markdown keeps to its length by leaving out the largest diffs, and says so', () => {
  const markdown = formatMarkdown(
    comparisonOf('web', [configMap('large', { a: 'x'.repeat(5000) }), configMap('small')]),
    1000,
  );
  expect(markdown.length).toBeLessThanOrEqual(1000);
  expect(markdown).toMatch(/Resources: 2 added[^]*name: small[^]*left out to fit a comment: 1\./);
});
