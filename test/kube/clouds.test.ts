import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { proxyFor } from '../../src/worker/temporal/proxy.ts';
import { accessWith, serve, setUp } from '../support/renderer.ts';
import { output, ROOT } from '../support/cli.ts';
import { signerOfEksToken, startClouds } from '../support/clouds.ts';
import { createRepo } from '../support/git.ts';
import { temporaryFolder } from '../support/servers.ts';

const clouds = await startClouds();
afterAll(clouds.close);
afterEach(() => vi.unstubAllEnvs());
const AKS = '6dae42f8-4368-4678-94ff-3960e28e3630';
const DEVOPS = '499b84ac-1321-427f-aa17-267ca6975798';

/** The program gets no variable of this process, so that it can find nothing but the stand-ins. */
async function tokenOf(args: string, env: object = {}) {
  const program = [`${ROOT}dist/argocd-k8s-auth.js`, ...args.split(' ')];
  const { stdout } = await promisify(execFile)(process.execPath, program, { env: { ...clouds.env, ...env } });
  const { kind, status } = JSON.parse(stdout);
  expect([kind, Date.parse(status.expirationTimestamp) > Date.now() + 600_000]).toEqual([
    'ExecCredential',
    true,
  ]);
  return status.token;
}

describe('argocd-k8s-auth', () => {
  test.each([
    ['', {}, 'pod in eu-west-1'],
    [' --role-arn arn:aws:iam::444455556666:role/far', { AWS_REGION: 'us-east-2' }, 'far in us-east-2'],
    [
      '',
      { AWS_REGION: undefined, AWS_ACCESS_KEY_ID: 'own', AWS_SECRET_ACCESS_KEY: 'secret-of-own' },
      'own in us-east-1',
    ],
  ])('signs for EKS%s with %j', async (flags, env, signer) => {
    const token = await tokenOf(`aws --cluster-name prod${flags}`, env);
    expect([signerOfEksToken(token, 'prod'), signerOfEksToken(token, 'other')]).toEqual([signer, undefined]);
  });

  test.each([
    ['gcp', 'the pod', {}, 'google-pod'],
    ['gcp', 'a key', { GOOGLE_APPLICATION_CREDENTIALS: clouds.googleKeyFile }, 'google-deploy@example.com'],
    ['azure', 'the pod', {}, `pod-${AKS}/.default`],
    ['azure', 'the node', { AAD_LOGIN_METHOD: 'msi' }, `node-${AKS}`],
    [
      'azure',
      'a principal',
      { AAD_LOGIN_METHOD: 'spn', AZURE_CLIENT_ID: 'sp', AZURE_CLIENT_SECRET: 'right&secret' },
      `sp-${AKS}/.default`,
    ],
  ])('logs in to %s as %s', async (cloud, _, env, token) => expect(await tokenOf(cloud, env)).toBe(token));

  test('logs in to Azure with a certificate, as PEM or in a .pfx file of either generation', async () => {
    const cwd = temporaryFolder();
    const openssl = (args: string) => output('openssl', args.split(' '), { cwd });
    const read = (name: string) => readFileSync(`${cwd}/${name}`, 'utf8');
    await openssl('req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=sp -keyout key -out cert');
    await openssl('req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=ca -keyout ca-key -out ca');
    const pack = 'pkcs12 -export -inkey key -in cert -certfile ca -passout pass:open';
    await openssl(`${pack} -out new.pfx`);
    await openssl(`${pack} -out old.pfx -keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1`);
    writeFileSync(`${cwd}/all.pem`, ['ca', 'cert', 'key'].map(read).join(''));
    clouds.registered.push(read('cert'));
    const logIn = (file: string, password = 'open') =>
      tokenOf('azure', {
        AAD_LOGIN_METHOD: 'spn',
        AZURE_CLIENT_ID: 'sp',
        AZURE_CLIENT_CERTIFICATE_PATH: `${cwd}/${file}`,
        AZURE_CLIENT_CERTIFICATE_PASSWORD: password,
      });
    for (const file of ['all.pem', 'new.pfx', 'old.pfx'])
      expect(await logIn(file)).toBe(`sp-${AKS}/.default`);
    await expect(logIn('new.pfx', 'wrong')).rejects.toThrow(
      'new.pfx must hold an RSA key and its certificate',
    );
  });

  test('names a refusal, and not the secret', async () => {
    const { stderr } = await tokenOf('azure', {
      AAD_LOGIN_METHOD: 'spn',
      AZURE_CLIENT_SECRET: 'canary',
    }).catch((error) => error);
    expect(stderr).toMatch(/answered 401 Unauthorized: invalid_client: AADSTS7000215\n$/);
  });
});

describe('a repository', () => {
  const asPod = () => {
    for (const [name, value] of Object.entries(clouds.env))
      if (name.startsWith('AZURE')) vi.stubEnv(name, value);
  };
  const resolver = (url: string, keys: Record<string, string>) => {
    const { renderer } = setUp();
    return () => renderer.resolveRevision({ repoURL: url }, accessWith({ url, ...keys }));
  };

  test('takes a Google service account, whose token is kept', async () => {
    const repo = await createRepo();
    const { url } = await repo.serve({
      username: 'deploy@example.com',
      password: 'google-deploy@example.com',
    });
    const resolve = resolver(url, { gcpServiceAccountKey: clouds.googleKey });
    const before = clouds.requests.length;
    expect([await resolve(), await resolve()]).toEqual(Array(2).fill(await repo.head()));
    expect(clouds.requests.slice(before)).toEqual(['/google/token']);
    await expect(resolver(url, { gcpServiceAccountKey: '{"type":"external_account"}' })()).rejects.toThrow(
      'not the JSON key',
    );
  });

  test.each([
    ['pod', { useAzureWorkloadIdentity: 'true' }],
    [
      'sp',
      {
        azureServicePrincipalClientId: 'sp',
        azureServicePrincipalClientSecret: 'right&secret',
        azureServicePrincipalTenantId: 'tenant',
        azureActiveDirectoryEndpoint: clouds.url,
      },
    ],
  ])("takes Entra ID's token for %s", async (client, keys) => {
    asPod();
    const repo = await createRepo();
    const open = new URL((await repo.serve()).url).origin;
    const gate = await serve(({ url, headers }, response) => {
      if (headers.authorization !== `Bearer ${client}-${DEVOPS}/.default`)
        return void response.writeHead(403).end();
      void fetch(`${open}${url}`).then(async (answer) =>
        response
          .writeHead(200, { 'content-type': answer.headers.get('content-type')! })
          .end(await answer.text()),
      );
    });
    expect(await resolver(`${gate}/repo.git`, keys)()).toBe(await repo.head());
  });

  test("in an Azure registry trades the pod's token, and polls its tag with HEAD", async () => {
    asPod();
    const digest = `sha256:${'1'.repeat(64)}`;
    const registry = await serve((request, response) => {
      const { url = '', headers, method } = request;
      void text(request).then((body) => {
        const given = new URLSearchParams(body).get('access_token');
        if (url === '/oauth2/exchange' && given === 'pod-https://management.core.windows.net/.default')
          response.end('{"refresh_token": "word"}');
        else if (headers.authorization === `Basic ${btoa('00000000-0000-0000-0000-000000000000:word')}`)
          response.end('{"access_token": "granted"}');
        else if (headers.authorization === 'Bearer granted' && method === 'HEAD')
          response.writeHead(200, { 'docker-content-digest': digest, 'content-length': 500 }).end();
        else
          response
            .writeHead(401, { 'www-authenticate': `Bearer realm="${registry}/oauth2/token",service="acr"` })
            .end();
      });
    });
    const keys = { useAzureWorkloadIdentity: 'true', insecureOCIForceHttp: 'true' };
    expect(await resolver(`${registry.replace('http', 'oci')}/site`, keys)()).toBe(digest);
  });
});

test.each([
  ['temporal.example.com:7233', { https_proxy: 'proxy.example.com:3128' }, 'proxy.example.com:3128'],
  [
    'temporal.example.com:7233',
    { HTTPS_PROXY: 'http://proxy.example.com', NO_PROXY: '.example.com' },
    undefined,
  ],
  ['tiphys-temporal.argocd.svc:7233', { HTTPS_PROXY: 'http://proxy.example.com' }, undefined],
  ['temporal:7233', { HTTPS_PROXY: 'http://proxy.example.com' }, undefined],
  ['127.0.0.1:7233', { https_proxy: 'http://proxy.example.com' }, undefined],
])('Temporal at %s with %j is reached through %s', (address, env, proxy) =>
  expect(proxyFor(address, env)?.targetHost).toBe(proxy),
);
