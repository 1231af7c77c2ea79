import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { InputError } from '../../src/messages/errors.ts';
import { createRepo, type Repo } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import { until } from '../support/until.ts';
import { accessWith, failureOf, folderWith, NO_ACCESS, serve, setUp } from '../support/renderer.ts';

const version = (name: string) => ({ 'app/map.yaml': configMap(name) });

describe.each(['file', 'http'])('revisions over %s', (transport) => {
  let repo: Repo;
  let repoURL: string;
  const commits: Record<string, string> = {};
  const { render } = setUp();
  beforeAll(async () => {
    repo = await createRepo(version('one'));
    commits['one'] = await repo.head();
    await repo.git('tag', 'v1.0.0');
    await repo.git('tag', 'both');
    commits['two'] = await repo.commit(version('two'));
    await repo.git('tag', '--annotate', '--message=Release', 'v1.10.0');
    await repo.git('branch', 'both');
    await repo.git('pack-refs', '--all');
    commits['three'] = await repo.commit(version('three'));
    await repo.git('tag', 'v2.0.0-rc.1');
    await repo.git('update-ref', 'refs/pull/7/head', commits['one']);
    repoURL = transport === 'file' ? repo.url : (await repo.serve()).url;
  });

  test.each([
    ['v1.0.0', 'one'],
    ['', 'three'],
    ['HEAD', 'three'],
    ['main', 'three'],
    ['refs/heads/main', 'three'],
    ['v1.10.0', 'two'],
    ['both', 'two'],
    ['refs/tags/both', 'one'],
    ['refs/pull/7/head', 'one'],
    ['1.*', 'two'],
    ['1.0.x', 'one'],
    ['>=1.0.0, <1.5', 'one'],
    ['*', 'two'],
    ['>=1.0.0-0', 'three'],
  ])('"%s" is commit %s', async (targetRevision, name) => {
    const { names, revisions } = await render({ repoURL, path: 'app', targetRevision });
    expect([names, revisions]).toEqual([[name], [commits[name]]]);
  });

  test.each([40, 8])('a commit ID of %i digits is found from an empty cache', async (length) => {
    const targetRevision = commits['two']!.slice(0, length);
    const { names, revisions } = await setUp().render({ repoURL, path: 'app', targetRevision });
    expect([names, revisions]).toEqual([['two'], [commits['two']]]);
  });

  test.each([
    [{ targetRevision: 'mian' }, /unable to resolve 'mian'.*did you mean "main"/],
    [{ targetRevision: '3.*' }, /no tag in that range/],
    [{ targetRevision: 'a'.repeat(40) }, /has no commit a{40}/],
    [{ targetRevision: '--upload-pack=x' }, /may not start with "-"/],
    [{ path: 'apps' }, /apps: app path does not exist \(did you mean "app"\?\)/],
    [{ path: '../..' }, /outside the repository/],
    [{ path: '/etc' }, /app path is absolute/],
    [{ path: 'app/map.yaml' }, /not a directory/],
  ])('%j is refused', async (source, message) => {
    const error = await failureOf(render({ repoURL, path: 'app', ...source }));
    expect(error.message).toMatch(message);
    expect(error).toBeInstanceOf(InputError);
  });
});

test.each([
  '--upload-pack=x',
  'ext::true',
  'ssh://-oProxyCommand=x/repo',
  'ssh://git@-x/repo',
  'relative/repo',
  'a\nb',
  '',
])('the URL %j never reaches git', async (repoURL) => {
  const { render, programs } = setUp();
  await expect(render({ repoURL })).rejects.toThrow(InputError);
  await expect(render({ repoURL }, { revisions: ['a'.repeat(40)] })).rejects.toThrow(InputError);
  expect(programs).toEqual([]);
});

test('a hundred apps of one commit share one look-up, one fetch and one checkout', async () => {
  const names = Array.from({ length: 100 }, (_, index) => `app-${index}`);
  const repo = await createRepo(
    Object.fromEntries(names.map((name) => [`${name}/map.yaml`, configMap(name)])),
  );
  const server = await repo.serve();
  const { render, programs } = setUp();
  const results = await Promise.all(names.map((path) => render({ repoURL: server.url, path })));
  expect(results.flatMap((result) => result.names)).toEqual(names);
  expect(server.requests.filter((request) => request.includes('info/refs'))).toHaveLength(2);
  expect(programs.length).toBeLessThanOrEqual(5);
});

test('a new commit of a local repository costs two git processes, and a known one none', async () => {
  const repo = await createRepo(version('one'));
  const { render, programs } = setUp();
  await render({ repoURL: repo.url, path: 'app' });
  await repo.commit(version('two'));
  programs.length = 0;
  for (let round = 0; round < 3; round++)
    expect((await render({ repoURL: repo.url, path: 'app' })).names).toEqual(['two']);
  expect(programs).toEqual(['git', 'git']);
});

test('an outage is an error, and the next call recovers', async () => {
  const repo = await createRepo(version('one'));
  const server = await repo.serve();
  const { render } = setUp();
  const source = { repoURL: server.url, path: 'app' };
  await render(source);
  const revisions = [await repo.commit(version('two'))];
  server.down = true;
  await expect(render(source)).rejects.toThrow(/503/);
  const error = await failureOf(render(source, { revisions }));
  expect([error.message, error instanceof InputError]).toEqual([expect.stringContaining('503'), false]);
  server.down = false;
  expect((await render(source)).names).toEqual(['two']);
});

test('a server that never answers holds up no other repository, and an abort ends its git', async () => {
  let open = 0;
  const silent = await serve(({ socket }) => {
    open += 1;
    socket.on('close', () => (open -= 1));
  });
  const { render, renderer } = setUp();
  const controller = new AbortController();
  const stuck = Array.from({ length: 50 }, (_, index) =>
    failureOf(
      renderer.resolveRevision({ repoURL: `${silent}/${index % 10}.git` }, NO_ACCESS, controller.signal),
    ),
  );
  await until('each repository is asked once', () => open === 10);
  const repo = await createRepo(version('one'));
  expect((await render({ repoURL: (await repo.serve()).url, path: 'app' })).names).toEqual(['one']);
  controller.abort(new Error('cancelled'));
  expect(new Set((await Promise.all(stuck)).map(({ message }) => message))).toEqual(new Set(['cancelled']));
  await until('the connections close', () => open === 0);
});

test('submodules are checked out, by relative URL and with the login of their parent', async () => {
  const repo = await createRepo({ 'map.yaml': configMap('library') });
  const login = { username: 'deploy', password: 'secret-word' };
  const { url } = await repo.serve(login);
  const library = await repo.head();
  await repo.commit({
    'map.yaml': null,
    '.gitmodules': '[submodule "lib"]\npath = app/lib\nurl = ../repo\n',
  });
  await repo.git('update-index', '--add', '--cacheinfo', `160000,${library},app/lib`);
  await repo.git('commit', '--message=Add a submodule');
  const source = { repoURL: url, path: 'app', directory: { recurse: true } };
  const access = accessWith({ url, ...login });
  const { render } = setUp();
  expect((await render(source, { access })).names).toEqual(['library']);
  await expect(render(source, { access, permitsRepository: () => false })).rejects.toThrow(/not permitted/);
});

test.each([
  ['../lib/map.yaml', /^library$/],
  ['../lib/gone.yaml', /broken symbolic link/],
])('a link to %s in a submodule is never passed over', async (target, outcome) => {
  const repo = await createRepo({ 'map.yaml': configMap('library'), 'app/.keep': '' });
  const library = await repo.head();
  symlinkSync(target, join(repo.dir, 'app/linked.yaml'));
  await repo.commit({ '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ../repo\n' });
  await repo.git('update-index', '--add', '--cacheinfo', `160000,${library},lib`);
  await repo.git('commit', '--message=Add a submodule');
  const rendering = setUp().render({ repoURL: (await repo.serve()).url, path: 'app' });
  expect(await rendering.then(({ names }) => names.join(), String)).toMatch(outcome);
});

test('a remote repository cannot have a submodule on this machine', async () => {
  const local = await createRepo({ 'map.yaml': configMap('private') });
  const repo = await createRepo({ '.gitmodules': `[submodule "lib"]\npath = lib\nurl = ${local.url}\n` });
  await repo.git('update-index', '--add', '--cacheinfo', `160000,${await local.head()},lib`);
  await repo.git('commit', '--message=Add a submodule');
  await expect(setUp().render({ repoURL: (await repo.serve()).url, path: 'lib' })).rejects.toThrow(
    /on this machine/,
  );
});

test.each([
  ['an absolute link', { link: folderWith({}) }],
  ['a link upwards', { link: '../..' }],
  ['two links that climb together', { 'app/here': '..', link: 'app/here/..' }],
])('a commit with %s out of the repository is refused', async (_, links) => {
  const repo = await createRepo(version('one'));
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(repo.dir, name));
  await repo.commit({});
  await expect(setUp().render({ repoURL: repo.url, path: 'app' })).rejects.toThrow(
    /link.* outside the repository/,
  );
});

test('changed files count a rename twice, and a checkout is lent with its files', async () => {
  const repo = await createRepo({ 'a/old name.yaml': 'same', 'b/kept.yaml': 'kept' });
  const from = await repo.head();
  const to = await repo.commit({ 'a/old name.yaml': null, 'c/é.yaml': 'same' });
  const request = { repoURL: (await repo.serve()).url, access: NO_ACCESS };
  const { renderer } = setUp();
  expect(await renderer.changedFiles({ ...request, from, to })).toEqual(['a/old name.yaml', 'c/é.yaml']);
  await expect(renderer.changedFiles({ ...request, from: 'b'.repeat(40), to })).rejects.toThrow(
    /has no commit/,
  );
  const read = async (dir: string) => readFileSync(join(dir, 'c/é.yaml'), 'utf8');
  expect(await renderer.withCheckout({ ...request, commit: to }, read)).toBe('same');
});

test('offline, a cached commit renders and nothing else is asked for', async () => {
  const repo = await createRepo(version('one'));
  const server = await repo.serve();
  const source = { repoURL: server.url, path: 'app' };
  const online = setUp();
  const { revisions } = await online.render(source);
  server.requests.length = 0;
  const { render } = setUp({ cacheDir: online.cacheDir, offline: true });
  expect((await render({ ...source, targetRevision: revisions[0] })).names).toEqual(['one']);
  await expect(render(source)).rejects.toThrow(/--offline/);
  expect(server.requests).toEqual([]);
});

test.each([{}, { '.gitmodules': '' }])(
  'a gitlink that is no submodule fails only its own folder, with %j',
  async (files) => {
    const repo = await createRepo({ ...version('one'), ...files });
    await repo.git('update-index', '--add', '--cacheinfo', `160000,${await repo.head()},stray`);
    await repo.git('commit', '--message=Add a gitlink');
    const { render } = setUp();
    expect((await render({ repoURL: repo.url, path: 'app' })).names).toEqual(['one']);
    await expect(render({ repoURL: repo.url, path: 'stray' })).rejects.toThrow('does not exist');
  },
);

test('a revision that is a branch and a range of tags gets a warning, and both ways out work', async () => {
  const repo = await createRepo(version('tag'));
  await repo.git('tag', 'v2.1.0');
  await repo.commit(version('branch'));
  await repo.git('branch', '2.x');
  const at = (targetRevision: string) => setUp().render({ repoURL: repo.url, path: 'app', targetRevision });
  const message = expect.stringMatching(
    /the tags are used. Write refs\/heads\/2.x for the branch, or 2.\* for/,
  );
  expect(await at('2.x')).toMatchObject({ names: ['tag'], warnings: [{ message }] });
  expect(await at('refs/heads/2.x')).toMatchObject({ names: ['branch'], warnings: [] });
  expect(await at('2.*')).toMatchObject({ names: ['tag'], warnings: [] });
});

test('tagPrefix chooses among the tags of one component', async () => {
  const repo = await createRepo(version('none'));
  const commits: Record<string, string> = {};
  for (const tag of ['web/v1.0.0', 'web/v1.2.0', 'web/2.0.0', 'db/v1.9.0', 'v1.8.0']) {
    commits[tag] = await repo.commit({ tag });
    await repo.git('tag', tag);
  }
  const { renderer } = setUp();
  const resolve = (targetRevision: string, tagPrefix?: string) =>
    renderer.resolveRevision({ repoURL: repo.url, targetRevision, tagPrefix }, NO_ACCESS);
  expect(await resolve('1.*', 'web/')).toBe(commits['web/v1.2.0']);
  expect(await resolve('>=1.0.0', 'web/')).toBe(commits['web/2.0.0']);
  expect(await resolve('v1.0.0', 'web/')).toBe(commits['web/v1.0.0']);
  expect(await resolve('1.*')).toBe(commits['v1.8.0']);
  expect(await resolve('main', 'web/')).toBe(await repo.head());
  expect(await resolve(commits['db/v1.9.0']!, 'web/')).toBe(commits['db/v1.9.0']);
  await expect(resolve('1.*', 'api/')).rejects.toThrow('has no tag in that range');
  await expect(resolve('v1.8.0', 'web/')).rejects.toThrow("unable to resolve 'web/v1.8.0'");
});
