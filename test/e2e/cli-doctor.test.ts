import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  applicationManifest,
  argoWorkload,
  configMap,
  secret,
  temporaryFolder,
  useWorld,
} from '../support/index.ts';

const world = await useWorld({ worker: false });
const repo = { url: 'https://git.example.com/org/repo.git' };
async function doctor(...flags: string[]) {
  const { code, stdout } = await world.tiphys(['doctor', '-o', 'json', ...flags]);
  return {
    code,
    lines: JSON.parse(stdout)
      .map(({ status, subject, message }) => `${status} ${subject}: ${message}`)
      .join('\n'),
  };
}

test('doctor passes a sound installation, and then names each thing that is not supported', async () => {
  await world.createApp({ name: 'plain', repo });
  const sound = await doctor();
  expect(sound.lines).not.toMatch(/^fail/m);
  expect(sound.code).toBe(0);
  for (const line of [
    /^ok helm: \d/m,
    /^ok Temporal/m,
    /^ok CRDs/m,
    /^warn workers: none/m,
    /^ok Applications: 1 of 1/m,
  ])
    expect(sound.lines).toMatch(line);

  const branch = { repoURL: repo.url, targetRevision: 'main', path: 'x' };
  await world.createApp({
    name: 'hydrated',
    spec: { sourceHydrator: { drySource: branch, syncSource: { targetBranch: 'live', path: 'x' } } },
  });
  await world.createApp({ name: 'mistyped', repo, syncPolicy: { syncOptions: ['CreateNamespce=true'] } });
  await world.setSettings({ 'timeout.hard.reconciliation': '1h' });
  await world.patch('argoproj.io/AppProject', 'default', { spec: { roles: [{ name: 'ci' }] } });
  const { spec, apiVersion } = applicationManifest({ name: 'unused', repo });
  await world.apply(
    secret(
      'lfs',
      { url: repo.url, enableLfs: 'true' },
      { labels: { 'argocd.argoproj.io/secret-type': 'repository' } },
    ),
    {
      apiVersion,
      kind: 'ApplicationSet',
      metadata: { name: 'previews' },
      spec: {
        goTemplate: true,
        generators: [{ scmProvider: { awsCodeCommit: {} } }],
        template: { metadata: { name: '{{ genPrivateKey "rsa" }}' }, spec },
      },
    },
  );
  const { code, lines } = await doctor();
  expect(code).toBe(1);
  for (const line of [
    /^ok Applications: 1 of 3/m,
    /^fail Application hydrated: spec.sourceHydrator is not supported/m,
    /^warn Application mistyped: .*did you mean "CreateNamespace=true"/m,
    /^warn argocd-cm: timeout.hard.reconciliation is not honoured/m,
    /^warn AppProject default: spec.roles/m,
    /^fail Secret lfs: enableLfs is not supported/m,
    /^fail ApplicationSet previews: spec.generators\[0\].scmProvider: awsCodeCommit is not supported/m,
    /^fail ApplicationSet previews: spec.template.metadata.name: function "genPrivateKey"/m,
  ])
    expect(lines).toMatch(line);
});

test('doctor fails for an SSH server with no host key, and for a cloud login that workers lack', async () => {
  const urls = ['git@github.com:org/a.git', 'ssh://git@git.example.com:2222/a.git'];
  for (const url of urls) await world.createApp({ repo: { url } });
  const config = JSON.stringify({
    execProviderConfig: { command: 'argocd-k8s-auth', env: { AAD_LOGIN_METHOD: 'devicecode' } },
  });
  const labels = { 'argocd.argoproj.io/secret-type': 'cluster' };
  const foreign = JSON.stringify({ execProviderConfig: { command: 'our-own-login' } });
  await world.apply(
    secret('aks', { server: 'https://aks.example.com', config }, { labels }),
    secret('odd', { server: 'https://odd.example.com', config: foreign }, { labels }),
  );
  const { lines } = await doctor();
  expect(lines).toContain('fail SSH host keys: none is known for [git.example.com]:2222:');
  expect(lines).toMatch(/^fail Secret aks: workers log in to Azure by/m);
  expect(lines).toMatch(/^fail Secret odd: workers need the program our-own-login/m);
});

test("doctor fails until workers have Argo CD's proxy and authorities, and room to run", async () => {
  const repoServer: any = argoWorkload('repo-server', {
    env: [{ name: 'https_proxy', value: 'http://me:canary@proxy.example.com' }],
    volumeMounts: [{ name: 'ca', mountPath: '/etc/ssl/certs/company.pem' }],
  });
  repoServer.spec.template.spec.volumes = [{ name: 'ca', configMap: { name: 'company' } }];
  const limits = [{ type: 'Container', default: { 'ephemeral-storage': '1Gi' } }];
  await world.apply(repoServer, {
    apiVersion: 'v1',
    kind: 'LimitRange',
    metadata: { name: 'small' },
    spec: { limits },
  });
  const failures = async () => (await doctor()).lines.match(/^fail (network|disk).*/gm);
  expect(await failures()).toEqual([
    expect.stringMatching(/argocd-repo-server has https_proxy, and workers have no proxy: put/),
    expect.stringContaining('has certificate authorities in /etc/ssl/certs/company.pem'),
    expect.stringMatching(/6Gi of disk: change the ResourceQuota or LimitRange/),
  ]);
  await world.delete('LimitRange', 'small');
  const settings = { HTTPS_PROXY: 'http://proxy.example.com', SSL_CERT_FILE: '/etc/tiphys/ca/ca.crt' };
  await world.apply(configMap('tiphys-worker', settings));
  const [authority, proxy, ...others] = await failures();
  expect([authority, others]).toEqual([expect.stringContaining('in the ConfigMap tiphys-ca, as ca.crt'), []]);
  const NO_PROXY = /add (\S+) to NO_PROXY/.exec(proxy)![1]!;
  await world.apply(
    configMap('tiphys-worker', { ...settings, NO_PROXY }),
    configMap('tiphys-ca', { 'ca.crt': atob(world.cluster.caData) }),
  );
  expect(await failures()).toBeNull();
});

test('doctor fails for a controller that an operator would scale up again', async () => {
  const controller: any = argoWorkload('applicationset-controller', {}, 1);
  const { uid } = (await world.get('ConfigMap', 'tiphys-ca'))!.metadata;
  controller.metadata.ownerReferences = [
    { apiVersion: 'v1', kind: 'ConfigMap', name: 'tiphys-ca', uid, controller: true },
  ];
  await world.apply(controller);
  expect((await doctor()).lines).toMatch(/^fail Argo CD: .* would scale it up again/m);
});

test('doctor fails in a mistyped namespace', async () => {
  expect((await doctor('-n', 'mistyped')).lines).toMatch(/^fail namespace: mistyped has no AppProject/m);
});

test('doctor goes on past missing rights, a missing program and a missing Temporal namespace', async () => {
  await world.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'nobody' } });
  const token = (await world.kubectl('create', 'token', 'nobody', '-n', world.namespace)).trim();
  const kubeconfig = join(temporaryFolder(), 'kubeconfig');
  writeFileSync(
    kubeconfig,
    readFileSync(world.cluster.kubeconfig, 'utf8').replace(world.cluster.token, token),
  );
  const args = ['doctor', '--kubeconfig', kubeconfig, '--temporal-namespace', 'missing'];
  const { code, stdout } = await world.tiphys(args, { env: { TIPHYS_GIT: '/no/git' } });
  expect(code).toBe(1);
  for (const line of [
    /^fail +git /m,
    /^fail +Temporal .*missing/m,
    /^warn +your rights .*nobody may not get\/list\/watch\/patch\/delete applications/m,
  ])
    expect(stdout).toMatch(line);
});
