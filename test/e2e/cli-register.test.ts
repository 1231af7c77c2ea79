import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clientFromClusterSecret } from '../../src/kube/connect.ts';
import { configMap, temporaryFolder, useWorld } from '../support/index.ts';

const world = await useWorld({ worker: false });
const secretsOf = async (type: string) =>
  (await world.list('Secret')).filter(
    ({ metadata }) => metadata.labels?.['argocd.argoproj.io/secret-type'] === type,
  );
const decoded = (secret) =>
  Object.fromEntries(Object.entries(secret.data).map(([key, value]) => [key, atob(value as string)]));

test("cluster add makes an account with the asked rights, and stores its token and not the user's", async () => {
  const context = (await world.kubectl('config', 'current-context')).trim();
  const [managed, other] = [await world.createNamespace(), await world.createNamespace()];
  const add = ['cluster', 'add', context, '--name', 'edge', '--system-namespace', world.namespace];

  const mistaken = await world.tiphys([...add, '--namespace', managed]);
  expect(mistaken).toMatchObject({ code: 20, stderr: expect.stringContaining('no controller runs there') });
  expect(await world.get('ServiceAccount', 'argocd-manager')).toBeUndefined();

  const added = await world.tiphys([...add, '--managed-namespace', managed, '--label', 'env=prod']);
  expect(added).toEqual({ code: 0, stdout: `cluster edge (${world.cluster.server}) added\n`, stderr: '' });
  const [secret] = await secretsOf('cluster');
  expect(secret.metadata.labels.env).toBe('prod');
  expect(decoded(secret).config).not.toContain(world.cluster.token);
  const client = clientFromClusterSecret(secret);
  await world.until('the account may write', () => client.create(configMap('x', {}, { namespace: managed })));
  await expect(client.create(configMap('x', {}, { namespace: other }))).rejects.toThrow('forbidden');
  await client.close();

  const [again, listed] = await Promise.all([
    world.tiphys(add),
    world.tiphys(['cluster', 'list', '-o', 'json']),
  ]);
  expect(again).toMatchObject({ code: 20, stderr: expect.stringContaining('use --upsert') });
  expect(JSON.parse(listed.stdout)).toMatchObject([
    { name: 'edge', namespaces: [managed] },
    { name: 'in-cluster' },
  ]);
});

test('repo add writes a Secret that only --upsert replaces, and repo list shows no credential', async () => {
  const add = (input: string, ...flags: string[]) =>
    world.tiphys(
      ['repo', 'add', 'https://git.example.com/org/a.git', '--username', 'git', '--password-stdin', ...flags],
      { input },
    );
  expect((await add('first-secret\n')).stdout).toBe('repository https://git.example.com/org/a.git added\n');
  expect((await add('first-secret')).stdout).toContain('unchanged');
  expect(await add('second-secret')).toMatchObject({
    code: 20,
    stderr: expect.stringContaining('use --upsert'),
  });
  expect((await add('second-secret', '--upsert', '--no-proxy', 'localhost')).stdout).toContain('updated');
  expect((await secretsOf('repository')).map(decoded)).toEqual([
    {
      type: 'git',
      url: 'https://git.example.com/org/a.git',
      username: 'git',
      password: 'second-secret',
      noProxy: 'localhost',
    },
  ]);
  const { stdout } = await world.tiphys(['repo', 'list']);
  expect(stdout).toMatch(/git +https:\/\/git.example.com\/org\/a.git +password/);
  expect(stdout).not.toContain('second-secret');
});

test('repo add takes a key saved on Windows, and refuses a public key and a password in the URL', async () => {
  const key = '-----BEGIN EXAMPLE KEY-----\nAAAA\n-----END EXAMPLE KEY-----\n';
  const [saved, wrong] = ['key', 'key.pub'].map((name) => join(temporaryFolder(), name));
  writeFileSync(saved, `\uFEFF${key.trim().replaceAll('\n', '\r\n')}`, 'utf16le');
  writeFileSync(wrong, 'ssh-ed25519 AAAA');
  const add = (path: string) =>
    world.tiphys(['repo', 'add', 'git@git.example.com:org/b.git', '--ssh-private-key-path', path]);
  const [good, bad, leaky] = await Promise.all([
    add(saved),
    add(wrong),
    world.tiphys(['repo', 'add', 'https://me:hunter2@git.example.com/c']),
  ]);
  expect(good.code).toBe(0);
  expect((await secretsOf('repository')).map(decoded)).toContainEqual(
    expect.objectContaining({ sshPrivateKey: key }),
  );
  expect(bad.stderr).toContain(`${wrong} is not a PEM file`);
  expect(leaky.stderr).toBe(
    'error: the URL contains a password: give it with --username and --password-stdin\n',
  );
});
