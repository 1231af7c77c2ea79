import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { selectPaths } from '../../src/generators/path-patterns.ts';
import { expand, folderWith, list, plain, REPO, sourcesWith } from './support.ts';

const git = (fields) => ({ git: { repoURL: REPO, revision: 'main', ...fields } });
const files = (...paths) => git({ files: paths.map((path) => ({ path })) });

test('directories: exclusions win in any order, and hidden folders are skipped', async () => {
  const dir = folderWith({
    'apps/Web_1/a': '',
    'apps/db/deep/a': '',
    'apps/old/a': '',
    'apps/.x/a': '',
    'apps/f': '',
  });
  const directories = [{ path: 'apps/old', exclude: true }, { path: 'apps/*' }];
  const result = await expand([git({ directories, values: { at: '{{.path.basename}}' } })], {
    dir,
    name: '{{.path.basenameNormalized}}',
    show: '{{.path.path}} {{index .path.segments 0}} {{.values.at}}',
  });
  expect(result.shown).toEqual({ 'web-1': 'apps/Web_1 apps Web_1', db: 'apps/db apps db' });
  expect(result.revisions).toEqual([{ repoURL: REPO, targetRevision: 'main', commit: 'c0ffee' }]);
  expect(result.requeueAfterMs).toBe(180_000);
});

test('files: plain templates read flattened fields and a prefixed path', async () => {
  const dir = folderWith({ 'eu/prod/config.json': '{"cluster": {"name": "p", "zones": [1, true]}}' });
  const { shown } = await expand([git({ files: [{ path: '*/config.json' }], pathParamPrefix: 'g' })], {
    dir,
    spec: plain,
    name: '{{cluster.name}}',
    show: '{{cluster.zones.0}} {{ cluster.zones.1 }} {{g.path}} {{g.path[1]}} {{g.path.filename}} {{other}}',
  });
  expect(shown).toEqual({ p: '1 true eu/prod prod config.json {{other}}' });
});

test('files read the same however an editor saved them', async () => {
  const dir = folderWith({
    'a.yaml': '\uFEFF---\r\nname: a\r\n',
    'b.yaml': Buffer.from('\uFEFFname: b', 'utf16le'),
    'c.yaml': '- name: c\n- name: d\n',
    'e.yaml': '# nothing yet\n',
  });
  const result = await expand([files('*.yaml')], { dir, name: '{{or .name "empty"}}' });
  expect(result).toMatchObject({ names: ['a', 'b', 'c', 'd', 'empty'], problems: [] });
});

test('a broken file, or a link out of the repository, is reported and blocks no other', async () => {
  const dir = folderWith({ 'a.yaml': 'name: a', 'b.yaml': 'name: [hunter2', 'c.yaml': 'just text' });
  symlinkSync(join(folderWith({ outside: 'name: outside' }), 'outside'), join(dir, 'd.yaml'));
  const { names, messages } = await expand([files('*.yaml')], { dir });
  expect(names).toEqual(['a']);
  expect(messages).toEqual([
    expect.stringContaining('spec.generators[0].git: b.yaml:1: '),
    'spec.generators[0].git: c.yaml: expected a map of parameters',
    'spec.generators[0].git: d.yaml: the link does not lead to a file inside the repository',
  ]);
  expect(messages.join()).not.toContain('hunter2');
});

test('an outage is a problem without credentials, and other generators go on', async () => {
  const renderer = {
    resolveRevision: () => Promise.reject(new Error('https://bot:hunter2@git.example.com is down')),
  };
  const { names, messages } = await expand([files('*'), list({ name: 'a' })], { renderer });
  expect(names).toEqual(['a']);
  expect(messages).toEqual(['spec.generators[0].git: https://git.example.com is down']);
});

test('a project with signature keys gets nothing from a commit that they did not sign', async () => {
  const { renderer } = sourcesWith({ dir: folderWith({ 'a.yaml': 'name: a' }) });
  const result = await expand([files('*')], {
    readProject: () => ({ spec: { signatureKeys: [{ keyID: 'ABC' }] } }),
    renderer: {
      ...renderer,
      verifySignature: ({ keyIds }) => Promise.reject(new Error(`not signed by ${keyIds}`)),
    },
  });
  expect(result).toMatchObject({ names: [], messages: ['spec.generators[0].git: not signed by ABC'] });
});

const PATHS = ['a/b/c.json', 'a/c.json', 'a/d.yaml', 'ab/.c.json', 'c.json', 'x{y}.json'];

test('file patterns take what git ls-files takes', () => {
  const cwd = folderWith(Object.fromEntries(PATHS.map((path) => [path, ''])));
  const run = (...args) => execFileSync('git', args, { cwd, encoding: 'utf8' });
  run('init', '-q');
  run('add', '.');
  const patterns =
    'a a/ . ./a/*.json *.json **/c.json a/**/c.json a/** ?/* [!a]* [a-c].json x{y}.json a//c.json \\c.json';
  for (const path of patterns.split(' ')) {
    expect(selectPaths(PATHS, [{ path }], 'pathspec'), path).toEqual(
      run('ls-files', '--', path).split('\n').slice(0, -1),
    );
  }
});

test.each([
  ['*.json', ['c.json', 'x{y}.json']],
  ['a/**/c.json', ['a/b/c.json', 'a/c.json']],
  ['a/*.{json,yaml}', ['a/c.json', 'a/d.yaml']],
])('the newer globbing reads %s', (path, expected) => {
  expect(selectPaths(PATHS, [{ path }], 'doublestar')).toEqual(expected);
});

test('a bad pattern is a problem, not an empty answer', async () => {
  const { messages } = await expand([git({ directories: [{ path: 'apps/[a' }] })], { dir: folderWith({}) });
  expect(messages).toEqual(['spec.generators[0].git: path "apps/[a" is not a valid pattern']);
});
