import { createHash } from 'node:crypto';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { beforeAll, describe, expect, test } from 'vitest';
import { startChild } from '../../src/programs/child.ts';
import { freePort } from '../../src/dev/sandbox/ports.ts';
import { writeYaml } from '../../src/yaml/write.ts';
import { output } from '../support/cli.ts';
import { configMap } from '../support/objects.ts';
import { findProgram } from '../support/programs.ts';
import {
  accessWith,
  chartFiles,
  folderWith,
  serve,
  setUp,
  snapshot,
  workingTree,
} from '../support/renderer.ts';

const VERSIONS = ['1.0.0', '1.10.0+build', '1.9.0', '2.0.0-rc.1'];
const sha256 = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');
const pack = (cwd: string, path = '.') => create({ cwd, gzip: true, portable: true }, [path]).concat();
const packages = new Map<string, Buffer>();
beforeAll(async () => {
  for (const version of VERSIONS)
    packages.set(version, await pack(folderWith(chartFiles('lib', { name: 'lib', version })), 'lib'));
});

/** An HTTP chart repository. `downloads` is where its index says that the packages are. */
async function serveCharts({ authorization = '', downloads = '' } = {}) {
  const requests: string[] = [];
  const releases = [...packages].map(([version, bytes]) => ({
    version,
    urls: [`${downloads}lib-${version}.tgz`],
    digest: sha256(bytes),
  }));
  // Helm does not indent a list under its key.
  const index = writeYaml({
    entries: { first: [{ version: '9.0.0' }], lib: releases, other: [] },
  }).replaceAll(/^ {4}/gm, '  ');
  const origin = await serve(({ url = '', headers }, response) => {
    requests.push(url);
    if ((headers.authorization ?? '') !== authorization) response.writeHead(401).end();
    else
      response.end(url === '/charts/index.yaml' ? index : packages.get(/lib-(.*)\.tgz/.exec(url)?.[1] ?? ''));
  });
  return { repoURL: `${origin}/charts`, requests };
}

describe('an HTTP chart repository', () => {
  test.each([
    ['1.0.0', '1.0.0'],
    ['1.x', '1.10.0+build'],
    ['~1.9', '1.9.0'],
    ['*', '1.10.0+build'],
    ['>=1.0.0-0', '2.0.0-rc.1'],
  ])('gives for %s the version %s', async (targetRevision, version) => {
    const { repoURL } = await serveCharts();
    const { data, revisions } = await setUp().render({ repoURL, chart: 'lib', targetRevision });
    expect([data.version, revisions]).toEqual([version, [version]]);
  });

  test("gives its query to a relative URL, and not to another server's", async () => {
    const other = await serveCharts();
    const requests: string[] = [];
    const releases = [
      { version: '1.0.0', urls: ['lib.tgz'] },
      { version: '1.9.0', urls: [`${other.repoURL.replace('http:', '')}/lib-1.9.0.tgz`] },
    ];
    const origin = await serve(({ url = '' }, response) => {
      requests.push(url);
      response.end(url.includes('index') ? writeYaml({ entries: { lib: releases } }) : packages.get('1.0.0'));
    });
    for (const targetRevision of ['1.0.0', '1.9.0'])
      await setUp().render({ repoURL: `${origin}/charts?sig=a%2Bb`, chart: 'lib', targetRevision });
    expect(requests).toContain('/charts/lib.tgz?sig=a%2Bb');
    expect(other.requests).toEqual(['/charts/lib-1.9.0.tgz']);
  });

  test('is asked once for a release that many apps use, and then not at all', async () => {
    const { repoURL, requests } = await serveCharts();
    const source = { repoURL, chart: 'lib', targetRevision: '1.0.0' };
    const { render, cacheDir } = setUp();
    await Promise.all([render(source), render(source), render(source)]);
    expect((await setUp({ cacheDir, offline: true }).render(source)).names).toEqual(['lib']);
    expect(requests).toEqual(['/charts/index.yaml', '/charts/lib-1.0.0.tgz']);
  });

  test('is asked again on a hard refresh, for a version that was published anew', async () => {
    let archive = packages.get('1.0.0');
    const index = 'entries: {lib: [{version: 1.0.0, urls: [lib.tgz]}]}';
    const repoURL = await serve(({ url }, response) => response.end(url === '/index.yaml' ? index : archive));
    const { render } = setUp();
    const version = async (refetchCharts: boolean) =>
      (await render({ repoURL, chart: 'lib', targetRevision: '1.0.0' }, { refetchCharts })).data.version;
    await version(false);
    archive = packages.get('1.9.0');
    expect([await version(false), await version(true), await version(false)]).toEqual([
      '1.0.0',
      '1.9.0',
      '1.9.0',
    ]);
  });

  test('names what is missing', async () => {
    const { repoURL } = await serveCharts();
    const { render } = setUp();
    await expect(render({ repoURL, chart: 'lbi', targetRevision: '*' })).rejects.toThrow(/no chart "lbi"/);
    await expect(render({ repoURL, chart: 'lib', targetRevision: '3.0.0' })).rejects.toThrow(
      /no version 3.0.0 \(the newest is 1.10/,
    );
    await expect(render({ repoURL: `${repoURL}/x`, chart: 'lib' })).rejects.toThrow(/not a chart repository/);
  });

  test('gets its login, which goes to another host only with passCredentials', async () => {
    const authorization = `Basic ${btoa('user:word')}`;
    const downloads = `${(await serveCharts({ authorization })).repoURL}/`;
    const { repoURL } = await serveCharts({ authorization, downloads });
    const access = accessWith({ url: repoURL, type: 'helm', username: 'user', password: 'word' });
    const source = { repoURL, chart: 'lib', targetRevision: '1.0.0' };
    const { render } = setUp();
    await expect(render(source)).rejects.toThrow(/index.yaml answered 401/);
    await expect(render(source, { access })).rejects.toThrow(/lib-1.0.0.tgz answered 401/);
    expect((await render({ ...source, helm: { passCredentials: true } }, { access })).names).toEqual(['lib']);
  });

  test('serves dependencies by range, lock, alias and name, where the project allows', async () => {
    const { repoURL: repository } = await serveCharts();
    const needs = (...more: object[]) => ({
      dependencies: more.map((fields) => ({ name: 'lib', version: '1.x', repository, ...fields })),
    });
    const { render, dir } = workingTree({
      ...chartFiles(
        'app',
        needs({ version: '^1.1' }, { alias: 'old', version: '1.0.0', repository: '@mine' }),
      ),
      'app/charts/.keep': '',
      ...chartFiles('locked', needs({})),
      'locked/Chart.lock': needs({ version: '1.9.0' }),
      ...chartFiles('stale', needs({})),
      'stale/Chart.lock': needs({ version: '0.1.0' }),
    });
    const before = snapshot(dir);
    const { manifests } = await render({}, { access: accessWith({ name: 'mine', url: repository }) });
    const versions = Object.fromEntries(manifests.map(({ metadata, data }) => [metadata.name, data.version]));
    expect(versions).toEqual({ lib: '1.10.0+build', old: '1.0.0', probe: '1.0.0' });
    expect((await render({ path: 'locked' })).data.version).toBe('1.9.0');
    await expect(render({ path: 'stale' })).rejects.toThrow(/Chart.lock is out of date/);
    await expect(render({ path: 'locked' }, { permitsRepository: () => false })).rejects.toThrow(
      /not permitted in project 'default'/,
    );
    expect(snapshot(dir)).toEqual(before);
  });

  test("serves a kustomization's helmCharts", async () => {
    const { repoURL: repo } = await serveCharts();
    const { render, dir } = workingTree({
      'app/kustomization.yaml': {
        helmCharts: [{ name: 'lib', repo, version: '1.9.0', valuesInline: { a: 1 } }],
      },
    });
    const { data } = await render({}, { config: { 'kustomize.buildOptions': '--enable-helm' } });
    expect(data).toMatchObject({ version: '1.9.0', values: '{"a":1}' });
    expect(Object.keys(snapshot(dir))).toHaveLength(1);
  });
});

describe('an OCI registry', () => {
  let host: string;
  const secret = () => ({ secretType: 'repo-creds', url: `oci://${host}`, insecureOCIForceHttp: 'true' });
  const render = (source: object) =>
    setUp().render({ repoURL: `oci://${host}/team/site`, ...source }, { access: accessWith(secret()) });

  const push = (tag: string, ...layers: Buffer[]) =>
    pushAs('application/vnd.oci.image.layer.v1.tar+gzip', tag, layers);
  async function pushAs(type: string, tag: string, layers: Buffer[]) {
    const base = `http://${host}/v2/team/site`;
    const upload = async (body: Buffer, mediaType: string) => {
      const digest = `sha256:${sha256(body)}`;
      const started = await fetch(`${base}/blobs/uploads/`, { method: 'POST' });
      await fetch(`${started.headers.get('location')}&digest=${digest}`, { method: 'PUT', body });
      return { mediaType, digest, size: body.length };
    };
    const body = JSON.stringify({
      schemaVersion: 2,
      config: await upload(Buffer.from('{}'), 'application/vnd.oci.image.config.v1+json'),
      layers: await Promise.all(layers.map((layer) => upload(layer, type))),
    });
    const headers = { 'content-type': 'application/vnd.oci.image.manifest.v1+json' };
    const stored = await fetch(`${base}/manifests/${tag}`, { method: 'PUT', body, headers });
    expect(stored.status).toBe(201);
    return stored.headers.get('docker-content-digest');
  }
  const site = (name: string) => pack(folderWith({ 'deploy/map.yaml': configMap(name) }));

  beforeAll(async () => {
    host = `127.0.0.1:${await freePort()}`;
    const dir = folderWith({
      'config.yaml': { version: '0.1', storage: { inmemory: {} }, http: { addr: host } },
      ...chartFiles('lib', { name: 'lib', version: '1.2.0+build' }),
    });
    const registry = startChild('registry', await findProgram('docker-registry'), [
      'serve',
      join(dir, 'config.yaml'),
    ]);
    await registry.until(() =>
      fetch(`http://${host}/v2/`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
    const helm = async (...args: string[]) =>
      output(await findProgram('helm'), args, { cwd: dir, env: { HOME: dir } });
    await helm('package', 'lib');
    await helm('push', 'lib-1.2.0+build.tgz', `oci://${host}/charts`, '--plain-http');
    return () => registry.stop();
  });

  test('gives artifacts by tag, range and digest, and follows a tag that moves', async () => {
    const [first, second] = [await push('1.0.0', await site('one')), await push('1.1.0', await site('two'))];
    const at = (targetRevision: unknown) => render({ path: 'deploy', targetRevision });
    expect(await at('1.0.0')).toMatchObject({ names: ['one'], revisions: [first] });
    expect(await at('1.x')).toMatchObject({ names: ['two'], revisions: [second] });
    await push('1.0.0', await site('moved'));
    expect([(await at('1.0.0')).names, (await at(first)).names]).toEqual([['moved'], ['one']]);
    await expect(at('missing')).rejects.toThrow(/missing of oci:.*404/);
  });

  test('gives charts in each spelling, and as dependencies', async () => {
    for (const source of [
      { repoURL: `${host}/charts`, chart: 'lib', targetRevision: '1.x' },
      { repoURL: `oci://${host}/charts`, chart: 'lib', targetRevision: '1.2.0+build' },
      { repoURL: `oci://${host}/charts/lib`, path: '.', targetRevision: '1.x' },
      { repoURL: `oci://${host}/charts/lib`, chart: 'lib', targetRevision: '1.2.0+build' },
    ])
      expect((await render(source)).data.version).toBe('1.2.0+build');
    const dependencies = [{ name: 'lib', version: '1.x', repository: `oci://${host}/charts` }];
    const { names } = await workingTree(chartFiles('app', { dependencies })).render(
      {},
      { access: accessWith(secret()) },
    );
    expect(names).toEqual(['lib', 'probe']);
  });

  test.each([':1.2.0_build', ''])('gives a chart that an index names as oci://…/lib%s', async (tag) => {
    const releases = [{ version: '1.2.0+build', urls: [`oci://${host}/charts/lib${tag}`] }];
    const repoURL = await serve((_, response) => response.end(writeYaml({ entries: { lib: releases } })));
    const source = { repoURL, chart: 'lib', targetRevision: '1.x' };
    const extras = { access: accessWith(secret()) };
    expect((await setUp().render(source, extras)).data.version).toBe('1.2.0+build');
    const dependencies = [{ name: 'lib', version: '1.x', repository: repoURL }];
    const { names } = await workingTree(chartFiles('app', { dependencies })).render({}, extras);
    expect(names).toEqual(['lib', 'probe']);
  });

  test('gives a chart with the layer type of an old Helm', async () => {
    await pushAs('application/tar+gzip', '0.1.0', [packages.get('1.0.0')!]);
    for (const source of [{ repoURL: `${host}/team`, chart: 'site' }, { path: '.' }])
      expect((await render({ ...source, targetRevision: '0.1.0' })).names).toEqual(['lib']);
  });

  test('keeps the top of plain manifests that have that layer type', async () => {
    await pushAs('application/tar+gzip', 'plain', [
      await pack(folderWith({ 'top.yaml': configMap('top'), 'sub/in.yaml': configMap('in') })),
    ]);
    expect((await render({ path: '.', targetRevision: 'plain' })).names).toEqual(['top']);
  });

  test('reads a registry that does not take HEAD', async () => {
    await push('latest', await site('headless'));
    const front = await serve(({ method, url }, response) => {
      response.writeHead(method === 'HEAD' ? 405 : 307, { location: `http://${host}${url}` }).end();
    });
    const url = `${front.replace('http', 'oci')}/team/site`;
    const access = accessWith({ url, insecureOCIForceHttp: 'true' });
    expect((await setUp().render({ repoURL: url, path: 'deploy' }, { access })).names).toEqual(['headless']);
  });

  test('refuses an artifact that is ambiguous, cut short or leads outside', async () => {
    const linked = folderWith({});
    symlinkSync('../../stamp.json', join(linked, 'a.json'));
    await push('two', await site('one'), await site('two'));
    await push('cut', (await site('one')).subarray(0, -30));
    await push('link', await pack(linked));
    await push(
      'escape',
      await create({ cwd: join(folderWith({ 'a.yaml': '', 'in/b': '' }), 'in'), preservePaths: true }, [
        '../a.yaml',
      ]).concat(),
    );
    await expect(render({ targetRevision: 'two' })).rejects.toThrow(/exactly one tar/);
    for (const targetRevision of ['cut', 'link', 'escape'])
      await expect(render({ targetRevision })).rejects.toThrow(/cannot be unpacked/);
  });

  test('trades a login for a token where the registry asks for one', async () => {
    await push('latest', await site('private'));
    const gate = await serve(({ url = '', headers }, response) => {
      if (url === '/token?service=gate' && headers.authorization === `Basic ${btoa('user:word')}`)
        response.end('{"token": "granted"}');
      else if (headers.authorization === 'Bearer granted')
        response.writeHead(307, { location: `http://${host}${url}` }).end();
      else
        response.writeHead(401, { 'www-authenticate': `Bearer realm="${gate}/token",service="gate"` }).end();
    });
    const url = `${gate.replace('http', 'oci')}/team/site`;
    const attempt = (password: string) =>
      setUp().render(
        { repoURL: url, path: 'deploy' },
        { access: accessWith({ url, insecureOCIForceHttp: 'true', username: 'user', password }) },
      );
    expect((await attempt('word')).names).toEqual(['private']);
    await expect(attempt('wrong')).rejects.toThrow(/login to oci:.*401/);
  });
});
