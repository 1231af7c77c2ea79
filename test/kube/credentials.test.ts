import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { delimiter, join } from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { createClient } from '../../src/kube/client.ts';
import { clientFromClusterSecret, clientFromKubeconfig } from '../../src/kube/connect.ts';
import { isForbidden } from '../../src/kube/errors.ts';
import { endpointOfKubeconfig, podEndpoint } from '../../src/kube/kubeconfig.ts';
import type { KubeClient } from '../../src/kube/types.ts';
import { writeYaml } from '../../src/yaml/write.ts';
import {
  clusterHelpers,
  configMap,
  output,
  privateCluster,
  secret,
  temporaryFolder,
  until,
  writeFiles,
} from '../support/index.ts';
import { startIssuer } from './issuer.ts';

const dir = temporaryFolder('credentials');
const file = (name: string) => join(dir, name);
// A self-signed certificate is its own authority.
await output('openssl', [
  ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=certified'.split(
    ' ',
  ),
  '-keyout',
  file('user.key'),
  '-out',
  file('user.crt'),
]);
const issuer = await startIssuer();
const cluster = await privateCluster({
  controllers: false,
  prepare: undefined,
  apiServerArgs: [`--client-ca-file=${file('user.crt')}`, ...issuer.apiServerArgs],
});
afterAll(() => cluster.stop().finally(issuer.close));
const { server, token, caData } = cluster;
const [cert, key] = ['user.crt', 'user.key'].map((name) => readFileSync(file(name), 'utf8')) as [
  string,
  string,
];

async function loginOf(client: KubeClient) {
  onTestFinished(() => client.close());
  const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  const answer: any = await client.request(
    'POST',
    '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    review,
  );
  return answer.status.userInfo;
}

const userOf = async (client: KubeClient) => (await loginOf(client)).username;

/** A kubeconfig in YAML for the cluster, with a comment that a rewrite has to keep. */
function kubeconfigOf(name: string, user: object, more: object = {}) {
  const config = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster: { server, 'certificate-authority-data': caData, ...more } }],
    users: [{ name: 'a', user }],
  };
  writeFileSync(file(name), `# mine\n${writeYaml(config)}`, { mode: 0o600 });
  return file(name);
}

const fromSecret = (config: object | string, tls: object = {}) => {
  const text =
    typeof config === 'string' ? config : JSON.stringify({ ...config, tlsClientConfig: { caData, ...tls } });
  return clientFromClusterSecret(secret('far', { server: `${server}/\n`, config: text }));
};

/** A program that prints the file NAME.json and notes its arguments in NAME.runs. */
function program(name: string, status: object) {
  const answer = (next: object) =>
    writeFileSync(file(`${name}.json`), JSON.stringify({ kind: 'ExecCredential', status: next }));
  answer(status);
  writeFileSync(file(name), '#!/bin/sh\necho "$@" $EXTRA >> "$0.runs"\ncat "$0.json"\n', { mode: 0o755 });
  return {
    command: file(name),
    answer,
    runs: () =>
      readFileSync(file(`${name}.runs`), 'utf8')
        .trim()
        .split('\n'),
  };
}

test('a cluster Secret gives a token or a client certificate', async () => {
  expect(await userOf(fromSecret({ bearerToken: token }))).toBe('admin');
  expect(await userOf(fromSecret({}, { certData: btoa(cert), keyData: btoa(key) }))).toBe('certified');
});

test("the server's certificate is checked unless the Secret says insecure", async () => {
  const config = { bearerToken: token };
  await expect(userOf(fromSecret(config, { caData: btoa(cert) }))).rejects.toThrow(
    /cannot reach .*certificate/,
  );
  await expect(userOf(fromSecret(config, { serverName: 'other.example.com' }))).rejects.toThrow('altnames');
  await expect(userOf(fromSecret(config, { serverName: '127.0.0.9' }))).rejects.toThrow('altnames');
  expect(await userOf(fromSecret(config, { serverName: '127.0.0.1' }))).toBe('admin');
  expect(await userOf(fromSecret(config, { caData: null, insecure: true }))).toBe('admin');
});

test('a broken config names the Secret and quotes nothing', async () => {
  expect(() => fromSecret('{"bearerToken": hunter22}')).toThrow(
    /^cluster Secret far: config is not valid JSON$/,
  );
  expect(() => fromSecret({ bearerToken: ['hunter22'] })).toThrow(
    /^cluster Secret far: config: bearerToken(?!.*hunter22)/,
  );
  await expect(userOf(fromSecret({}, { certData: btoa('no'), keyData: btoa('no') }))).rejects.toThrow(
    "cannot load the cluster's credentials",
  );
});

test('an exec provider runs once for many requests, and again when its answer is refused', async () => {
  const { command, answer, runs } = program('provider', { token: 'revoked' });
  const client = fromSecret({ execProviderConfig: { command, args: ['a b'], env: { EXTRA: 'c' } } });
  await expect(userOf(client)).rejects.toThrow('Unauthorized');
  answer({ clientCertificateData: cert, clientKeyData: key });
  expect(await Promise.all([userOf(client), userOf(client), userOf(client)])).toEqual(
    Array(3).fill('certified'),
  );
  expect(runs()).toEqual(['a b c', 'a b c', 'a b c']);
});

test('an expired credential is renewed', async () => {
  const { command, runs } = program('expired', { token, expirationTimestamp: '2020-01-01T00:00:00Z' });
  const client = fromSecret({ execProviderConfig: { command, args: ['run'] } });
  await userOf(client);
  await userOf(client);
  expect(runs()).toHaveLength(2);
});

test.each([
  ['no-such-program', [], 'is not installed'],
  ['sh', ['-c', 'echo hunter22; echo hunter22 >&2; exit 3'], 'failed (3)'],
  ['echo', ['hunter22'], 'did not print an ExecCredential'],
  ['sh', ['-c', 'sleep 8; echo hunter22'], 'gave no answer'],
])('a credential program %s %j that fails says so and quotes nothing', async (command, args, message) => {
  const times = message === 'gave no answer' ? { credentialTimeoutMs: 200 } : {};
  const endpoint = {
    ...endpointOfKubeconfig(cluster.kubeconfig, undefined),
    user: { name: 'a', exec: { command, args } },
  };
  const error = await userOf(createClient(endpoint, times)).catch(String);
  expect(error).toContain(message);
  expect(error).not.toContain('hunter22');
});

test('awsAuthConfig asks the aws program', async () => {
  const { runs } = program('aws', { token });
  vi.stubEnv('PATH', dir + delimiter + process.env['PATH']);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(
    await userOf(fromSecret({ awsAuthConfig: { clusterName: 'prod', roleArn: 'arn:role', profile: 'p' } })),
  ).toBe('admin');
  expect(runs()).toEqual(['eks get-token --output=json --cluster-name=prod --role-arn=arn:role --profile=p']);
});

test("in a pod, the service account's token is used, and read again when it is rotated", async () => {
  writeFiles(file('account'), { token: 'old', 'ca.crt': atob(caData) });
  const env = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: new URL(server).port };
  expect(podEndpoint({}, file('account'))).toBeUndefined();
  const client = createClient(podEndpoint(env, file('account'))!);
  await expect(userOf(client)).rejects.toThrow('Unauthorized');
  writeFiles(file('account'), { token: `${token}\n` });
  expect(await userOf(client)).toBe('admin');
});

test.each([
  ['plain', (text: string) => text],
  ['with a byte order mark and CRLF', (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
])(
  'a kubeconfig saved %s is merged with the next in KUBECONFIG, with paths relative to it',
  async (_, saved) => {
    const text = `current-context: mine
clusters: null
contexts: [{name: mine, context: {cluster: tiphys-sandbox, user: me}}]
users: [{name: me, user: {client-certificate: user.crt, client-key: user.key}}]
`;
    writeFileSync(file('config'), saved(text));
    const KUBECONFIG = [file('missing'), file('config'), cluster.kubeconfig].join(delimiter);
    expect(await userOf(createClient(endpointOfKubeconfig(undefined, undefined, { KUBECONFIG })))).toBe(
      'certified',
    );
    expect(() => clientFromKubeconfig(file('config'))).toThrow('has no cluster named "tiphys-sandbox"');
  },
);

test('a kubeconfig impersonates with a UID, groups and extras', async () => {
  const as = {
    as: 'ann',
    'as-uid': '42',
    'as-groups': ['system:masters'],
    'as-user-extra': { 'a.io/b': ['c', 'd'] },
  };
  expect(await loginOf(clientFromKubeconfig(kubeconfigOf('as', { token, ...as })))).toEqual({
    username: 'ann',
    uid: '42',
    groups: ['system:masters', 'system:authenticated'],
    extra: { 'a.io/b': ['c', 'd'] },
  });
  expect(() => clientFromKubeconfig(kubeconfigOf('as', { token, 'as-uid': '42' }))).toThrow('without as');
});

test("a kubeconfig's token file and program are found beside it", async () => {
  writeFileSync(file('beside.token'), `${token}\n`);
  expect(await userOf(clientFromKubeconfig(kubeconfigOf('beside', { tokenFile: 'beside.token' })))).toBe(
    'admin',
  );
  program('beside.sh', { token });
  expect(
    await userOf(clientFromKubeconfig(kubeconfigOf('beside', { exec: { command: './beside.sh' } }))),
  ).toBe('admin');
});

test('a broken kubeconfig names its line and quotes nothing', () => {
  writeFileSync(file('broken'), 'users:\n- user: {token: "hunter22\n');
  expect(() => clientFromKubeconfig(file('broken'))).toThrow(/broken:2: (?!.*hunter22)/s);
});

test('an expired OIDC token is refreshed once, and the file gets the new tokens', async () => {
  const path = kubeconfigOf('oidc', { 'auth-provider': { name: 'oidc', config: issuer.expiredLogin() } });
  const before = issuer.refreshes();
  const client = clientFromKubeconfig(path);
  expect(await Promise.all([userOf(client), userOf(client)])).toEqual(['oidc:ann', 'oidc:ann']);
  expect(await userOf(clientFromKubeconfig(path))).toBe('oidc:ann');
  expect(issuer.refreshes()).toBe(before + 1);
  expect(readFileSync(path, 'utf8')).toMatch(new RegExp(`^# mine\\n.*${issuer.refreshToken()}`, 's'));
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('a refused OIDC refresh says so and quotes no token', async () => {
  const config = { ...issuer.expiredLogin(), 'refresh-token': 'hunter22' };
  const client = clientFromKubeconfig(kubeconfigOf('revoked', { 'auth-provider': { name: 'oidc', config } }));
  await expect(userOf(client)).rejects.toThrow(/^(?!.*hunter22).*cannot be refreshed: .* answered 400/);
});

test('a limited user, by token or by impersonation, works in its namespace and nowhere else', async () => {
  const admin = cluster.client;
  const namespace = await clusterHelpers(admin, '').createNamespace();
  const rbac = (kind: string, rest: object) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind,
    metadata: { name: 'a' },
    ...rest,
  });
  await clusterHelpers(admin, namespace).apply(
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'a' } },
    rbac('Role', { rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['*'] }] }),
    rbac('RoleBinding', {
      roleRef: { kind: 'Role', name: 'a' },
      subjects: [{ kind: 'ServiceAccount', name: 'a', namespace }],
    }),
  );
  const issued: any = await admin.request(
    'POST',
    `/api/v1/namespaces/${namespace}/serviceaccounts/a/token`,
    {},
  );
  const limited = fromSecret({ bearerToken: issued.status.token });
  const impersonate = await userOf(limited);
  expect(impersonate).toBe(`system:serviceaccount:${namespace}:a`);
  const kind = { group: '', kind: 'ConfigMap' };
  for (const [index, client] of [limited, admin.scoped({ impersonate })].entries()) {
    await until('the role holds', () => client.create(configMap(`c${index}`, {}, { namespace })));
    expect(await client.list(kind, { namespace })).toHaveLength(index + 1);
    await expect(client.list(kind)).rejects.toSatisfy(isForbidden);
    await expect(client.get({ ...kind, namespace: 'default', name: 'none' })).rejects.toSatisfy(isForbidden);
  }
});

/** Leads every CONNECT to the API server. */
async function startProxy() {
  const seen = { asked: [] as string[], bytes: 0 };
  const proxy = createServer().on('connect', (request, socket) => {
    seen.asked.push(request.url!);
    const upstream = connect(Number(new URL(server).port), '127.0.0.1', () =>
      socket.write('HTTP/1.1 200 OK\r\n\r\n'),
    );
    upstream.on('data', (chunk) => (seen.bytes += chunk.length));
    pipeline(socket, upstream, socket, () => undefined);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return { seen, proxyUrl: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
}

test('HTTPS_PROXY carries the requests to a cluster that is not on loopback', async () => {
  const { seen, proxyUrl } = await startProxy();
  vi.stubEnv('HTTPS_PROXY', proxyUrl).stubEnv('NO_PROXY', 'near.invalid').stubEnv('no_proxy', '');
  onTestFinished(() => void vi.unstubAllEnvs());
  const far = { server: 'https://far.invalid:6443', 'tls-server-name': 'kubernetes' };
  expect(await userOf(clientFromKubeconfig(kubeconfigOf('far', { token }, far)))).toBe('admin');
  expect(await userOf(clientFromKubeconfig(cluster.kubeconfig))).toBe('admin');
  expect(seen.asked).toEqual(['far.invalid:6443']);
});

test("a Secret's proxy carries the requests, and a large answer comes through it compressed", async () => {
  const { seen, proxyUrl } = await startProxy();
  const config = JSON.stringify({
    bearerToken: token,
    proxyUrl,
    tlsClientConfig: { caData, serverName: 'kubernetes' },
  });
  const client = clientFromClusterSecret(secret('far', { server: 'https://far.invalid:6443', config }));
  expect(await userOf(client)).toBe('admin');
  const large = configMap('large', { text: 'x'.repeat(500_000) }, { namespace: 'default' });
  expect(await client.create(large)).toMatchObject(large);
  expect([seen.asked[0], seen.bytes < 200_000]).toEqual(['far.invalid:6443', true]);
});
