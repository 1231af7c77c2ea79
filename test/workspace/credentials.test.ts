import { createVerify, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request as forward, type RequestListener } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { InputError } from '../../src/messages/errors.ts';
import { openRepository } from '../../src/workspace/access/credentials.ts';
import { output } from '../support/cli.ts';
import { createRepo, type Repo } from '../support/git.ts';
import { configMap } from '../support/objects.ts';
import { startSshd } from '../support/ssh.ts';
import { accessWith, failureOf, folderWith, NO_ACCESS, serve, setUp, snapshot } from '../support/renderer.ts';

const login = { username: 'deploy', password: `p@ss w'ord$(x)%s` };
let repo: Repo;
beforeAll(async () => {
  repo = await createRepo({ 'map.yaml': configMap('map') });
});

const passOn =
  (url: string): RequestListener =>
  (request, response) => {
    const { method, headers } = request;
    const target = new URL(url).origin + request.url!.replace(/^http:\/\/[^/]*/, '');
    request.pipe(
      forward(target, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      ),
    );
  };

describe('which Secret opens a URL', () => {
  const template = (url: string, username: string) => ({ secretType: 'repo-creds', url, username });
  const access = accessWith(
    { url: 'https://git.example.com/team/a.git', username: 'everyone' },
    { url: 'https://git.example.com/team/a', username: 'own project', project: 'default' },
    { url: 'https://git.example.com/team/b', username: 'other project', project: 'other' },
    { url: 'https://git.example.com/team/c', insecure: 'true' },
    { url: 'git@git.example.com:team/d.git', username: 'ssh' },
    { url: 'registry.example.com', enableOCI: 'true', username: 'registry' },
    { url: 'registry.example.com/open', enableOCI: 'true' },
    template('https://git.example.com', 'host'),
    template('https://git.example.com/team/', 'team'),
  );

  test.each([
    ['https://GIT.example.com/team/a/', 'own project'],
    ['https://git.example.com/team/b', 'team'],
    ['https://git.example.com/team/c', 'team'],
    ['ssh://git@git.example.com/team/d', 'ssh'],
    ['https://git.example.com/teammate/x', 'host'],
    ['https://git.example.com.example.net/x', undefined],
    ['https://organisation@git.example.com/team/x', 'team'],
    ['oci://registry.example.com/team/charts', 'registry'],
    ['https://git.example.com/team/a/below', 'team'],
    ['registry.example.com/open', 'registry'],
    ['https://me%21:pw@git.example.com/x', 'me!'],
  ])('%s: %s', (url, username) => expect(openRepository(url, access).credentials.username).toBe(username));

  test.each([
    ['https://git.example.com/team/../other/x', {}, /may not contain ".."/],
    ['https://git.example.com/x', { insecure: 'yes' }, /insecure must be true or false/],
  ])('%s with %j is refused', (url, keys, message) =>
    expect(() => openRepository(url, accessWith({ url, ...keys }))).toThrow(message),
  );
});

test('a password opens a repository, is left nowhere, and its cache is closed to other projects', async () => {
  const { url: repoURL } = await repo.serve(login);
  const { render, cacheDir } = setUp();
  const access = accessWith({ url: repoURL, ...login, project: 'default' });
  const { names, revisions } = await render({ repoURL }, { access });
  expect(names).toEqual(['map']);
  expect(JSON.stringify(snapshot(cacheDir))).not.toContain(login.password);
  const stranger = { access: { ...access, project: 'other' }, revisions };
  await expect(render({ repoURL }, stranger)).rejects.toThrow(/asks for a login/);
});

test('a wrong password is named as the cause and not shown, even from the URL', async () => {
  const { url } = await repo.serve(login);
  const withLogin = (password: string) => ({
    repoURL: url.replace('//', `//deploy:${encodeURIComponent(password)}@`),
  });
  const { render } = setUp();
  expect((await render(withLogin(login.password))).names).toEqual(['map']);
  const error = await failureOf(render(withLogin('canary-word')));
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain('Authentication failed');
  expect(error.stack).not.toContain('canary');
});

test.each([
  [{ bearerToken: 'token' }, 'Bearer token'],
  [{ username: 'a', password: 'b', forceHttpBasicAuth: 'true' }, `Basic ${btoa('a:b')}`],
])('%j is sent without a challenge', async (keys, header) => {
  const backend = passOn((await repo.serve()).url);
  const origin = await serve((request, response) =>
    request.headers.authorization === header ? backend(request, response) : response.writeHead(404).end(),
  );
  const repoURL = `${origin}/repo.git`;
  expect(
    (await setUp().render({ repoURL }, { access: accessWith({ url: repoURL, ...keys }) })).names,
  ).toEqual(['map']);
});

test("a Secret's proxy carries the requests", async () => {
  const server = await repo.serve();
  let carried = 0;
  const proxy = await serve((request, response) => (carried++, passOn(server.url)(request, response)));
  await setUp().render({ repoURL: server.url }, { access: accessWith({ url: server.url, proxy }) });
  expect(carried).toBe(server.requests.length);
});

test('HTTPS trusts the configured authority and shows a client certificate, for Git and for charts', async () => {
  const dir = folderWith({});
  const flags =
    '-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key -out cert -subj /CN=test';
  await output('openssl', ['req', ...flags.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: dir,
  });
  const [cert, key] = ['cert', 'key'].map((name) => readFileSync(join(dir, name), 'utf8')) as [
    string,
    string,
  ];
  const backend = passOn((await repo.serve()).url);
  const server = createServer({ cert, key, ca: cert, requestCert: true }, (request, response) =>
    request.url!.endsWith('index.yaml')
      ? response.end('entries: {web: [{version: 1.0.0, urls: [x]}]}')
      : backend(request, response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/repo.git`;
  const client = { url, tlsClientCertData: cert, tlsClientCertKey: key };
  const certificates = { '127.0.0.1': cert };
  const { renderer } = setUp();
  for (const [source, revision] of [
    [{ repoURL: url }, await repo.head()],
    [{ repoURL: url, chart: 'web' }, '1.0.0'],
  ] as const) {
    await expect(renderer.resolveRevision(source, accessWith(client))).rejects.toThrow(/certificate/);
    await expect(renderer.resolveRevision(source, { ...NO_ACCESS, certificates })).rejects.toThrow(
      /127.0.0.1/,
    );
    expect(await renderer.resolveRevision(source, { ...accessWith(client), certificates })).toBe(revision);
    expect(await renderer.resolveRevision(source, accessWith({ ...client, insecure: 'true' }))).toBe(
      revision,
    );
  }
});

test('a GitHub App finds its installation and uses one token for many requests', async () => {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const asked: string[] = [];
  const api = await serve((request, response) => {
    const [header, claims = '', signature = ''] = request.headers
      .authorization!.slice('Bearer '.length)
      .split('.');
    const signed = createVerify('RSA-SHA256')
      .update(`${header}.${claims}`)
      .verify(publicKey, signature, 'base64url');
    if (!signed || JSON.parse(Buffer.from(claims, 'base64url').toString()).iss !== '12')
      return response.writeHead(401).end();
    asked.push(`${request.method} ${request.url}`);
    response.end(
      JSON.stringify({ id: 34, token: 'installation-token', expires_at: new Date(Date.now() + 3_600_000) }),
    );
  });
  const { url: repoURL } = await repo.serve({ username: 'x-access-token', password: 'installation-token' });
  const app = {
    url: repoURL,
    githubAppID: '12',
    githubAppPrivateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }) as string,
    githubAppEnterpriseBaseUrl: `${api}/api/v3`,
  };
  const { render } = setUp();
  expect((await render({ repoURL }, { access: accessWith(app) })).names).toEqual(['map']);
  expect(asked).toEqual([
    'GET /api/v3/repos/repo/installation',
    'POST /api/v3/app/installations/34/access_tokens',
  ]);
  const wrong = accessWith({ ...app, githubAppID: '13', githubAppInstallationID: '34' });
  await expect(render({ repoURL }, { access: wrong })).rejects.toThrow(/GitHub App login.*401/);
});

test('SSH needs the key and a known host, and leaves no key on disk', async () => {
  const { port, url, read, stop } = await startSshd();
  onTestFinished(stop);
  const repoURL = url + repo.dir;
  const { render, cacheDir } = setUp();
  const temporary = folderWith({});
  vi.stubEnv('TMPDIR', temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
  const attempt = (key: string, host: string, more = {}) => {
    const secret = { url: repoURL, sshPrivateKey: read(key).replaceAll('\n', '\r\n'), ...more };
    const knownHosts = { ssh_known_hosts: `[127.0.0.1]:${port} ${read(`${host}.pub`)}` };
    return render({ repoURL }, { access: { ...accessWith(secret), knownHosts } });
  };
  await expect(attempt('user', 'other')).rejects.toThrow(/Host key verification failed/);
  await expect(attempt('other', 'host')).rejects.toThrow(/Permission denied/);
  expect((await attempt('user', 'host')).names).toEqual(['map']);
  expect((await attempt('user', 'other', { insecure: 'true' })).names).toEqual(['map']);
  expect(readdirSync(temporary)).toEqual([]);
  expect(JSON.stringify(snapshot(cacheDir))).not.toContain('PRIVATE KEY');
});

test("the user's own Git login counts for the command line, and not for the controller", async () => {
  const { url: repoURL } = await repo.serve({ username: 'me', password: 'word' });
  const helper = '"!printf \'username=me\\\\npassword=word\\\\n\' #"';
  vi.stubEnv('HOME', folderWith({ '.gitconfig': `[credential]\nhelper = ${helper}\n` }));
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(setUp().render({ repoURL })).rejects.toThrow(/asks for a login/);
  expect((await setUp({ userGitLogin: true }).render({ repoURL })).names).toEqual(['map']);
});

test('a login does not follow a redirect to another host', async () => {
  const seen: unknown[] = [];
  const other = await serve(({ headers }, response) => {
    seen.push(headers.authorization);
    response.writeHead(401, { 'www-authenticate': 'Basic realm="other"' }).end();
  });
  const origin = await serve(({ url }, response) => response.writeHead(302, { location: other + url }).end());
  const repoURL = `${origin}/repo.git`;
  for (const keys of [login, { bearerToken: 'token' }])
    await expect(
      setUp().render({ repoURL }, { access: accessWith({ url: repoURL, ...keys }) }),
    ).rejects.toThrow(/login|302/);
  await expect(
    setUp().render({ repoURL, chart: 'a' }, { access: accessWith({ url: repoURL, ...login }) }),
  ).rejects.toThrow(/401/);
  expect(new Set(seen)).toEqual(new Set([undefined]));
});

test('an old server, which gives only the tips of its refs, still gives an earlier commit', async () => {
  const history = await createRepo({ 'map.yaml': configMap('earlier') });
  const targetRevision = await history.head();
  await history.commit({ 'map.yaml': configMap('later') });
  const backend = passOn((await history.serve()).url);
  const origin = await serve((request, response) => {
    delete request.headers['git-protocol'];
    backend(request, response);
  });
  expect((await setUp().render({ repoURL: `${origin}/repo.git`, targetRevision })).names).toEqual([
    'earlier',
  ]);
});
