import { readFileSync } from 'node:fs';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { create } from 'tar';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createClient } from '../../src/kube/client.ts';
import { PUBLIC_HOSTS } from '../../src/git/public-hosts.ts';
import { output } from '../support/cli.ts';
import { configMap } from '../support/objects.ts';
import { chartFiles, folderWith, NO_ACCESS, serve, setUp } from '../support/renderer.ts';

afterEach(() => vi.unstubAllEnvs());
const indexOf = (...versions: string[]) =>
  JSON.stringify({
    entries: { lib: versions.map((version) => ({ version, urls: ['lib.tgz'], digest: 'a'.repeat(64) })) },
  });
const pack = (files: any, path = 'lib') => create({ cwd: folderWith(files), gzip: true }, [path]).concat();
const chart = (repoURL: string) => ({ repoURL, chart: 'lib', targetRevision: '*' });

describe('a chart index', () => {
  test('comes compressed and once, until it changes, and its stale digest is ignored as Helm does', async () => {
    const archive = await pack(chartFiles('lib'));
    let version = '1.0.0';
    const sent: string[] = [];
    const repoURL = await serve(({ url, headers }, response) => {
      // Some buckets label a package so.
      const labels = { etag: `"${version}"`, 'content-encoding': 'gzip' };
      if (url === '/lib.tgz') return void response.writeHead(200, labels).end(archive);
      if (headers['if-none-match'] === labels.etag) return void response.writeHead(304, labels).end();
      sent.push(`${version} ${headers['accept-encoding']}`);
      response.writeHead(200, labels).end(gzipSync(indexOf(version)));
    });
    const { render } = setUp();
    expect((await render(chart(repoURL))).names).toEqual(['probe']);
    await render(chart(repoURL));
    version = '1.1.0';
    expect((await render(chart(repoURL))).revisions).toEqual(['1.1.0']);
    expect(sent).toEqual(['1.0.0 gzip', '1.1.0 gzip']);
  });

  test.each(['120', new Date(Date.now() + 900_000).toUTCString()])(
    'is left alone after Retry-After: %s',
    async (wait) => {
      let requests = 0;
      const repoURL = await serve(
        (_, response) => (requests++, response.writeHead(429, { 'retry-after': wait }).end()),
      );
      const { render } = setUp();
      await expect(render(chart(repoURL))).rejects.toThrow('429');
      await expect(render(chart(`${repoURL}/other`))).rejects.toThrow('asked us to wait until');
      expect(requests).toBe(1);
    },
  );
});

test.each([
  ['without Chart.yaml', { 'lib/templates/a.yaml': configMap('a') }, 'lib'],
  ['wrapped twice', chartFiles('lib'), '.'],
])('a package %s is an error, not an empty app', async (_, files, path) => {
  const archive = await pack(files, path);
  const repoURL = await serve(({ url }, response) =>
    response.end(url === '/lib.tgz' ? archive : indexOf('1.0.0')),
  );
  await expect(setUp().render(chart(repoURL))).rejects.toThrow('it has no Chart.yaml');
});

describe("a company's certificates", async () => {
  const dir = folderWith({});
  const pem = (name: string) => readFileSync(join(dir, name), 'utf8');
  for (const [name, issuer] of [['root'], ['other'], ['middle', 'root'], ['server', 'middle']]) {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=${name} -keyout ${name}.key -out ${name}.crt`;
    const signed = issuer ? ` -CA ${issuer}.crt -CAkey ${issuer}.key` : '';
    const leaf =
      name === 'server' ? ' -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE' : '';
    await output('openssl', (request + signed + leaf).split(' '), { cwd: dir });
  }
  const secureServer = async () => {
    const tls = { cert: pem('server.crt') + pem('middle.crt'), key: pem('server.key') };
    const server = createServer(tls, (_, response) => response.end(indexOf('1.0.0')));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return `https://127.0.0.1:${(server.address() as any).port}`;
  };

  test.each([
    ['root', true],
    ['middle', true],
    ['server', true],
    ['other', false],
  ])('%s.crt opens a cluster and a repository: %s', async (name, opens) => {
    const server = await secureServer();
    const resolve = (access = NO_ACCESS) => setUp().renderer.resolveRevision(chart(server), access);
    const ask = async (caData?: string) => {
      const client = createClient({
        cluster: { name: 'c', server, caData, skipTLSVerify: false },
        user: { name: 'u' },
      });
      return client.request('POST', '/x', {}).finally(() => client.close());
    };
    const given = [
      resolve({ ...NO_ACCESS, certificates: { '127.0.0.1': pem(`${name}.crt`) } }),
      ask(btoa(pem(`${name}.crt`))),
    ];
    const outcomes = await Promise.allSettled(given);
    vi.stubEnv('SSL_CERT_FILE', join(dir, `${name}.crt`));
    outcomes.push(...(await Promise.allSettled([resolve(), ask()])));
    expect(outcomes.map(({ status }) => status)).toEqual(Array(4).fill(opens ? 'fulfilled' : 'rejected'));
  });

  test('Git trusts SSL_CERT_FILE too', async () => {
    const repoURL = `${await secureServer()}/repo.git`;
    const failure = () =>
      setUp()
        .renderer.resolveRevision({ repoURL }, NO_ACCESS)
        .catch((error) => error.message);
    vi.stubEnv('GIT_SSL_CAINFO', '');
    expect(await failure()).toMatch(/certificate/i);
    vi.stubEnv('SSL_CERT_FILE', join(dir, 'root.crt'));
    expect(await failure()).not.toMatch(/certificate/i);
  });
});

test('the built-in host keys have the fingerprints that their owners publish', async () => {
  const listed = await output('ssh-keygen', ['-lf', '-'], {
    input: `${Object.values(PUBLIC_HOSTS).join('\n')}\n`,
  });
  expect(listed.match(/SHA256:\S+/g)).toEqual([
    'SHA256:+DiY3wvvV6TuJJhbpZisF/zLDA0zPMSvHdkr4UvCOqU',
    'SHA256:ybgmFkzwOSotHTHLJgHO0QN8L0xErw6vd0VhFA9m3SM',
    'SHA256:eUXGGm1YGsMAS7vkcx6JOJdOGHPem5gQp4taiCfCLB8',
    'SHA256:ohD8VZEXGWo6Ez8GSEJQ9WpafgLFsOfLOtGGQCQo6Og',
  ]);
});
