import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { create } from 'tar';
import { expect, test } from 'vitest';
import { openCache } from '../../src/cache/entries.ts';
import { writeYaml } from '../../src/yaml/write.ts';
import { createRepo, writeFiles } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import {
  accessWith,
  chartFiles,
  folderWith,
  NO_ACCESS,
  serve,
  setUp,
  snapshot,
} from '../support/renderer.ts';

const overwrite = (path: string, change: (bytes: Buffer) => Buffer) => {
  chmodSync(path, 0o600);
  writeFileSync(path, change(readFileSync(path)));
};
const DAMAGE = {
  missing: (path: string) => rmSync(path),
  truncated: (path: string) => overwrite(path, (bytes) => bytes.subarray(0, bytes.length >> 1)),
  altered: (path: string) =>
    overwrite(path, (bytes) => bytes.fill('z', bytes.length >> 1, (bytes.length >> 1) + 1)),
};
const HOWS = Object.keys(DAMAGE) as (keyof typeof DAMAGE)[];

const entriesOf = (cacheDir: string) => {
  const { entries } = openCache(cacheDir);
  return readdirSync(entries).map((name) => join(entries, name));
};
const filesIn = (dir: string) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .toSorted();
const entryWith = (cacheDir: string, name: string) =>
  entriesOf(cacheDir).filter((entry) => readdirSync(entry).includes(name));
const padding = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`docs/${index}.md`, `${index}`]));

/** Damages each file of the entry in turn, and asks a new process and one that has seen it sound. */
async function expectEachFileHealed(
  how: keyof typeof DAMAGE,
  marker: string,
  ask: (rig: ReturnType<typeof setUp>) => Promise<unknown>,
) {
  const rig = setUp();
  const right = await ask(rig);
  const files = entryWith(rig.cacheDir, marker).flatMap(filesIn);
  expect(files.length).toBeGreaterThan(2);
  for (const [index, file] of files.entries()) {
    DAMAGE[how](file);
    expect(await ask(index % 2 ? rig : setUp({ cacheDir: rig.cacheDir })), file).toEqual(right);
  }
}

test.concurrent.for(HOWS)('a checkout or a change list with a %s file is made again', async (how) => {
  const repo = await createRepo({ 'a.yaml': configMap('a'), 'more/b.yaml': configMap('b') });
  const [from, to] = [await repo.head(), await repo.commit({ 'c.yaml': configMap('c'), 'd.md': 'd' })];
  const source = { repoURL: repo.url, directory: { recurse: true } };
  await expectEachFileHealed(how, 'submodules.json', async ({ render }) => (await render(source)).manifests);
  await expectEachFileHealed(how, 'paths', ({ renderer }) =>
    renderer.changedFiles({ repoURL: repo.url, access: NO_ACCESS, from, to }),
  );
});

test.for(HOWS)('a chart with a %s file is fetched again', async (how) => {
  const cwd = folderWith(chartFiles('lib', { name: 'lib' }, { size: 12_345 }));
  const archive = await create({ cwd, gzip: true }, ['lib']).concat();
  const index = writeYaml({ entries: { lib: [{ version: '1.0.0', urls: ['lib.tgz'] }] } });
  const repoURL = await serve(({ url }, response) => response.end(url === '/index.yaml' ? index : archive));
  const source = { repoURL, chart: 'lib', targetRevision: '1.0.0' };
  await expectEachFileHealed(how, 'archive.tgz', async ({ render }) => (await render(source)).manifests);
});

// Git keeps a fetch of 100 objects or more as a pack.
test.concurrent.for(HOWS.flatMap((how) => [0, 100].map((more) => ({ how, more }))))(
  'a mirror with a $how file among $more more objects is fetched again',
  async ({ how, more }) => {
    const repo = await createRepo({ 'a.yaml': configMap('a'), ...padding(more) });
    const source = { repoURL: (await repo.serve()).url };
    const { render, cacheDir } = setUp();
    const { manifests, revisions } = await render(source);
    const [mirror] = entryWith(cacheDir, 'objects');
    for (const file of filesIn(mirror!)) {
      const other = setUp();
      const copy = join(openCache(other.cacheDir).entries, basename(mirror!));
      cpSync(mirror!, copy, { recursive: true });
      DAMAGE[how](file.replace(mirror!, copy));
      expect((await other.render(source, { revisions })).manifests, file).toEqual(manifests);
    }
  },
);

test('the next commit of a large repository takes over the files of the last, but not its damage', async () => {
  const maps = (...names: string[]) =>
    Object.fromEntries(names.map((name) => [`${name}.yaml`, configMap(basename(name))]));
  const repo = await createRepo({ ...padding(600), ...maps('one/a', 'one/b', 'two/c', 'two/d', 'old/e') });
  const { render, renderer, cacheDir } = setUp();
  const names = async (path: string, ...revisions: string[]) =>
    (await render({ repoURL: repo.url, path }, revisions.length > 0 ? { revisions } : {})).names;
  const checkouts = () => entryWith(cacheDir, 'submodules.json');
  const first = await repo.head();
  await names('one');
  rmSync(join(checkouts()[0]!, 'files/two/c.yaml'));

  await repo.commit({ ...maps('one/f', 'new/g'), 'one/a.yaml': null, old: null });
  expect([await names('one'), await names('new')]).toEqual([['b', 'f'], ['g']]);
  expect(checkouts()).toHaveLength(1);
  expect(readdirSync(join(checkouts()[0]!, 'files/two'))).toEqual(['d.yaml']);
  expect(await names('two')).toEqual(['c', 'd']);

  const commit = await repo.commit({ 'docs/1.md': 'changed', new: null });
  const texts = (dir: string) =>
    filesIn(dir).flatMap((file) =>
      file.includes('/.git/') ? [] : [`${file.slice(dir.length)} ${readFileSync(file, 'utf8')}`],
    );
  const request = { repoURL: repo.url, access: NO_ACCESS, commit };
  let visits = 0;
  expect(await renderer.withCheckout(request, async (dir) => (visits++, texts(dir)))).toEqual(
    texts(repo.dir),
  );
  expect([visits, checkouts().length]).toEqual([1, 1]);

  // A commit that is still in use keeps its checkout from then on.
  expect(await names('one', first)).toEqual(['a', 'b']);
  await repo.commit(maps('one/h'));
  expect(await names('one')).toEqual(['b', 'f', 'h']);
  expect(checkouts()).toHaveLength(2);
});

test('a repository with a depth is fetched without its history, and any commit of it can still be read', async () => {
  const repo = await createRepo({ 'a.yaml': configMap('a', { v: '1' }) });
  const first = await repo.head();
  await repo.commit({ 'a.yaml': configMap('a', { v: '2' }) });
  const { url: repoURL } = await repo.serve();
  const access = accessWith({ url: repoURL, depth: '1' });
  const { render, renderer, cacheDir } = setUp();
  expect((await render({ repoURL }, { access })).data).toEqual({ v: '2' });
  expect(filesIn(cacheDir).join()).not.toContain(first.slice(2));
  const commit = await repo.commit({ 'a.yaml': configMap('a', { v: '3' }) }, 'Third');
  expect((await render({ repoURL }, { access })).data).toEqual({ v: '3' });
  expect((await render({ repoURL }, { access, revisions: [first] })).data).toEqual({ v: '1' });
  expect(await renderer.changedFiles({ repoURL, access, from: first, to: commit })).toEqual(['a.yaml']);
  await repo.commit({});
  const last = await repo.commit({}, 'Last');
  expect((await renderer.summarizeCommit({ repoURL, access, commit: last })).subject).toBe('Last');
});

test('a depth does not hide commits from questions about history', async () => {
  const repo = await createRepo({ 'a.yaml': configMap('a') });
  const commits = [await repo.head()];
  for (const v of ['1', '2', '3']) commits.push(await repo.commit({ 'a.yaml': configMap('a', { v }) }));
  const [from, to] = [commits[0]!, commits[3]!];
  const { url: repoURL } = await repo.serve();
  const request = { repoURL, access: accessWith({ url: repoURL, depth: '1' }) };
  const { renderer } = setUp();
  expect.soft(await renderer.descendsFrom({ ...request, commit: to, ancestor: from })).toBe(true);
  const listed = await renderer.listCommits({ ...request, from, to });
  expect(listed.map(({ commit }) => commit)).toEqual(commits.slice(1).toReversed());
});

test('after any commits, a checkout that was moved on has the files of a fresh one', async () => {
  const repo = await createRepo(padding(600));
  const { renderer } = setUp();
  const read = (dir: string) =>
    Object.entries(snapshot(dir))
      .map(([path, text]) => `${path.slice(dir.length)} ${text}`)
      .filter((line) => !/^\/(?:docs|\.git)\//.test(line))
      .toSorted();
  // Paths nest, so a file can become a folder and a folder a file.
  const path = fc.array(fc.constantFrom('a', 'b', 'ü *'), { minLength: 1, maxLength: 3 });
  const changes = fc.array(fc.tuple(path, fc.option(fc.string())), { maxLength: 4 });
  for (const commit of fc.sample(changes, { seed: 29, numRuns: 15 })) {
    for (const [parts, text] of commit) {
      for (const [index] of parts.entries()) {
        const place = join(repo.dir, ...parts.slice(0, index + 1));
        if (index === parts.length - 1 || statSync(place, { throwIfNoEntry: false })?.isFile())
          rmSync(place, { recursive: true, force: true });
      }
      if (text !== null) writeFiles(repo.dir, { [parts.join('/')]: text });
    }
    const request = { repoURL: repo.url, access: NO_ACCESS, commit: await repo.commit({}) };
    let visits = 0;
    expect(await renderer.withCheckout(request, async (dir) => (visits++, read(dir)))).toEqual(
      read(repo.dir),
    );
    expect(visits).toBe(1);
  }
});
