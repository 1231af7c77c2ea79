import { describe, expect, test } from 'vitest';
import { OUTCOME_ANNOTATION } from '../../src/dev/sandbox/fake-status.ts';
import { namespaceManifest } from '../../src/install/manifests.ts';
import { ARGO_API_VERSION, IN_CLUSTER, Label } from '../../src/model/names.ts';
import { recordOf } from '../../src/state/app-record.ts';
import { heldHook } from '../support/held-hook.ts';
import {
  type App,
  appHandle,
  type AppOptions,
  configMap,
  createRepo,
  findProgram,
  output,
  relayTo,
  secret,
  temporaryFolder,
  uniqueName,
  useWorld,
  writeFiles,
} from '../support/index.ts';

const tenants = uniqueName('tenant');
const scripts = temporaryFolder('scripts');
const lua = (message: string) =>
  `return { status = "Suspended", message = "${message} " .. obj.metadata.name }`;
writeFiles(scripts, { 'rbac.authorization.k8s.io/Role/health.lua': lua('the folder holds') });
const world = await useWorld({
  worker: { args: [`--application-namespaces=${tenants}-*`, `--health-scripts=${scripts}`] },
});
const repo = await createRepo({ 'a.yaml': configMap('a') });

const OPEN = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] };
const RBAC = 'rbac.authorization.k8s.io';

const setProject = (name: string, spec: object) =>
  world.apply({ apiVersion: ARGO_API_VERSION, kind: 'AppProject', metadata: { name }, spec });

/** An app in a new project; `change` replaces the project's spec. */
async function appUnder(rules: object, options: AppOptions = {}, project = uniqueName('project')) {
  await setProject(project, rules);
  const app = await world.createApp({ repo, ...options, spec: { project, ...options.spec } });
  return { ...app, project, change: (next: object) => setProject(project, next) };
}

/** Gives the rules of a project with a deny window from this minute until a time. */
function denyWindow() {
  const opened = new Date(Math.floor(Date.now() / 60_000) * 60_000);
  const schedule = `${opened.getUTCMinutes()} ${opened.getUTCHours()} * * *`;
  return (endMs: number) => ({
    ...OPEN,
    syncWindows: [
      { kind: 'deny', schedule, duration: `${(endMs - opened.getTime()) / 1000}s`, applications: ['*'] },
    ],
  });
}

const secondsFromNow = (seconds: number) => (Math.ceil(Date.now() / 1000) + seconds) * 1000;

async function expectRefused(app: App, message: string | RegExp, type = 'InvalidSpecError') {
  expect(await app.untilCondition(type)).toMatch(message);
  expect(await app.sync()).toMatchObject({ phase: 'Error', message: expect.stringMatching(message) });
  expect(await app.live('ConfigMap', 'a')).toBeUndefined();
}

const labelled = (type: string) => ({ labels: { [Label.secretType]: type } });

describe.concurrent('a project', () => {
  test('keeps a repository outside sourceRepos from being asked, until it is listed', async () => {
    const served = await repo.serve();
    const app = await appUnder({ ...OPEN, sourceRepos: ['*', `!${served.url}`] }, { repo: served });
    await expectRefused(app, served.url);
    expect(served.requests).toEqual([]);
    await app.change(OPEN);
    await app.untilHealthy();
  });

  test('refuses a namespace outside destinations, until it is listed', async () => {
    const only = (namespace: string) => ({ ...OPEN, destinations: [{ name: IN_CLUSTER.name, namespace }] });
    const app = await appUnder(only('elsewhere'));
    await expectRefused(app, 'no entry of destinations matches it');
    await app.change(only(app.target));
    await app.untilHealthy();
  });

  test('that is missing holds its apps up, until it is made', async () => {
    const project = uniqueName('late');
    const app = await world.createApp({ repo, spec: { project } });
    await expectRefused(app, `project ${project} which does not exist`);
    await setProject(project, OPEN);
    await app.untilHealthy();
  });

  test('that comes to deny a kind has it neither applied nor pruned nor forgotten', async () => {
    const own = await createRepo({ 'a.yaml': configMap('a'), 'b.yaml': secret('b', {}) });
    const app = await appUnder(OPEN, { repo: own, syncPolicy: {} });
    await app.sync();
    await app.change({ ...OPEN, namespaceResourceBlacklist: [{ group: '', kind: 'Secret' }] });
    await own.commit({ 'b.yaml': secret('c', {}) });
    expect((await app.sync({ prune: true })).message).toContain('namespaceResourceBlacklist names it');
    await own.commit({ 'b.yaml': null });
    expect((await app.sync({ prune: true })).phase).toBe('Succeeded');
    const secrets = async () => (await world.list('Secret', app.target)).map(({ metadata }) => metadata.name);
    expect(await secrets()).toEqual(['b']);
    await app.change(OPEN);
    await app.sync({ prune: true });
    await world.until('the Secret is pruned', secrets, (names) => names.length === 0);
  });

  test('admits Applications of the namespaces in sourceNamespaces that the worker serves', async () => {
    const project = uniqueName('project');
    await setProject(project, OPEN);
    const appIn = async (namespace: string) => {
      await world.apply(namespaceManifest(namespace));
      const { name, target } = await world.createApp({ repo, metadata: { namespace }, spec: { project } });
      return appHandle(world, { namespace, name }, target);
    };
    const [unserved, tenant] = [await appIn(uniqueName('unserved')), await appIn(`${tenants}-a`)];
    await expectRefused(tenant, 'no entry of sourceNamespaces matches it');
    await setProject(project, { ...OPEN, sourceNamespaces: ['*'] });
    await tenant.untilHealthy();
    expect((await tenant.live('ConfigMap', 'a'))?.metadata.annotations).toMatchObject({
      'argocd.argoproj.io/tracking-id': `${tenants}-a_${tenant.name}:/ConfigMap:${tenant.target}/a`,
    });
    expect((await unserved.get())?.status).toBeUndefined();
  });

  test('may use the cluster that is scoped to it, and with permitOnlyProjectScopedClusters no other', async () => {
    const project = uniqueName('project');
    const { server, token } = await relayTo(world.cluster);
    const config = JSON.stringify({ bearerToken: token });
    await world.apply(secret(project, { name: project, server, config, project }, labelled('cluster')));
    const there = async () => ({
      spec: { destination: { server, namespace: await world.createNamespace() } },
    });
    const rules = { sourceRepos: ['*'], destinations: [{ server: IN_CLUSTER.server, namespace: '*' }] };
    const strict = { ...rules, permitOnlyProjectScopedClusters: true };
    await (await appUnder(strict, await there(), project)).untilHealthy();
    await expectRefused(await appUnder(strict, {}, project), 'permitOnlyProjectScopedClusters');
    await expectRefused(await appUnder(rules, await there()), 'no entry of destinations matches it');
  });

  test('alone reads the repository that is scoped to it, by a Secret that may change', async () => {
    const project = uniqueName('project');
    const own = await createRepo({ 'a.yaml': configMap('a') });
    const served = await own.serve({ username: 'git', password: 'right' });
    const login = (password: string) =>
      world.apply(
        secret(project, { url: served.url, username: 'git', password, project }, labelled('repository')),
      );
    await login('wrong');
    const app = await appUnder({ ...OPEN, sourceRepos: [] }, { repo: served }, project);
    expect(await app.untilCondition('ComparisonError')).toContain('Authentication failed');
    await login('right');
    await app.untilHealthy();
    // The commit is in the worker's cache by now.
    const stranger = await appUnder(OPEN, { repo: served, source: { targetRevision: await own.head() } });
    await expectRefused(stranger, 'no repository Secret of this project', 'ComparisonError');
  });

  test('holds syncs back while a deny window is open, and they start by themselves at its end', async () => {
    const closedUntil = denyWindow();
    const closed = closedUntil(secondsFromNow(3600));
    const automated = await appUnder(closed);
    const manual = await appUnder(closed, { syncPolicy: {} }, automated.project);
    await manual.patch({ operation: { sync: {} } });
    await automated.untilCondition('SyncWindowWarning');
    await manual.until('is blocked', (app) => app.status?.operationState?.message?.includes('sync window'));

    const endMs = secondsFromNow(4);
    await automated.change(closedUntil(endMs));
    for (const app of [automated, manual]) {
      await app.untilHealthy();
      const createdAt = Date.parse((await app.live('ConfigMap', 'a'))!.metadata.creationTimestamp!);
      expect(createdAt).toBeGreaterThanOrEqual(endMs);
    }
  });

  test('holds an automatic rollback back in a deny window too, and it starts by itself at its end', async () => {
    const own = await createRepo({ 'a.yaml': configMap('a', { v: 'good' }) });
    const metadata = { annotations: { 'tiphys.io/rollback-on-failure': 'true' } };
    // So the app stays Synced as its Pod is told to fail.
    const ignoreDifferences = [{ kind: 'Pod', jsonPointers: ['/metadata/annotations'] }];
    const app = await appUnder(OPEN, { repo: own, metadata, spec: { ignoreDifferences } });
    const value = async () => (await app.live('ConfigMap', 'a'))?.['data'].v;
    await app.until('has proved Healthy', (found) => recordOf(found).lastHealthy !== undefined);
    const once = {
      ...heldHook('once'),
      metadata: { name: 'once', annotations: { [OUTCOME_ANNOTATION]: 'hold' } },
    };
    const bad = await own.commit({ 'a.yaml': configMap('a', { v: 'bad' }), 'once.yaml': once });
    await app.refresh();
    await app.until('has the bad commit', ({ status }) => status?.history?.at(-1)?.revision === bad);

    const closedUntil = denyWindow();
    await app.change(closedUntil(secondsFromNow(3600)));
    await app.refresh();
    const failing = { metadata: { annotations: { [OUTCOME_ANNOTATION]: 'fail' } } };
    await world.patch('Pod', 'once', failing, app.target);
    await app.until('holds the rollback back', ({ status }) =>
      status?.conditions?.some(
        ({ type, message }) => type === 'SyncWindowWarning' && message.includes('rollback'),
      ),
    );
    expect([(await app.get())?.status?.sync?.status, await value()]).toEqual(['Synced', 'bad']);

    const endMs = secondsFromNow(4);
    await app.change(closedUntil(endMs));
    await app.untilCondition('RolledBackWarning');
    const { status } = await app.get();
    expect(Date.parse(status!.operationState!.startedAt)).toBeGreaterThanOrEqual(endMs);
    expect(await value()).toBe('good');
  });

  test('with signatureKeys or sourceIntegrity syncs signed commits only', async ({ onTestFinished }) => {
    const [home, program] = [temporaryFolder('gpg'), await findProgram('gpg')];
    const gpg = (...args: string[]) =>
      output(program, ['--homedir', home, '--batch', '--passphrase=', ...args]);
    onTestFinished(async () => void (await output('gpgconf', ['--homedir', home, '--kill', 'gpg-agent'])));
    await gpg('--quick-generate-key', 'release', 'ed25519');
    const keyID = /^pub:(?:[^:]*:){3}(\w+)/m.exec(await gpg('--with-colons', '--list-keys'))![1]!;
    await world.apply(configMap('argocd-gpg-keys-cm', { [keyID]: await gpg('--armor', '--export') }));
    const own = await createRepo({ 'a.yaml': configMap('a') });
    const app = await appUnder({ ...OPEN, signatureKeys: [{ keyID }] }, { repo: own });
    await expectRefused(app, 'is not signed', 'ComparisonError');
    const policies = [{ repos: [{ url: '*' }], gpg: { mode: 'strict', keys: [keyID] } }];
    const strict = await appUnder({ ...OPEN, sourceIntegrity: { git: { policies } } }, { repo: own });
    await expectRefused(strict, 'is not signed', 'ComparisonError');

    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    const commit = (message: string) =>
      output('git', [...identity, 'commit', '--allow-empty', `--message=${message}`, `--gpg-sign=${keyID}`], {
        cwd: own.dir,
        env: { GNUPGHOME: home, GIT_CONFIG_GLOBAL: '/dev/null' },
      });
    await commit('Signed');
    await Promise.all([app.refresh(), strict.refresh()]);
    await app.untilHealthy(await own.head());
    await expectRefused(strict, 'in the history of', 'ComparisonError');
    await commit('Review\n\nArgocd-gpg-seal: reviewed');
    await strict.refresh();
    await strict.untilHealthy(await own.head());
    // A push would move a settled app on to an unsigned commit that changes none of its files.
    for (const each of [app, strict]) expect(recordOf(await each.refresh()).settled).toBeUndefined();
  });
});

// These change argocd-cm, which holds for every app.
describe('a change to argocd-cm', () => {
  const role = (rules: object[] = []) => ({
    apiVersion: `${RBAC}/v1`,
    kind: 'Role',
    metadata: { name: 'r' },
    rules,
  });

  test('brings a health script that wins over the one of --health-scripts', async () => {
    const app = await world.createApp({ repo: await createRepo({ 'r.yaml': role() }) });
    const untilHealth = (message: string) =>
      app.until(`is Suspended: ${message}`, ({ status }) => {
        return status?.health?.status === 'Suspended' && status.resources?.[0]?.health?.message === message;
      });
    await untilHealth('the folder holds r');
    await world.setSettings({ [`resource.customizations.health.${RBAC}_Role`]: lua('argocd-cm holds') });
    await untilHealth('argocd-cm holds r');
  });

  test('makes impersonation optional: only a destination with a service account acts as it', async () => {
    const key = 'application.sync.impersonation';
    await world.setSettings({ [`${key}.enabled`]: 'true', [`${key}.enforced`]: 'false' });
    const destinationServiceAccounts = [{ server: '*', namespace: '*', defaultServiceAccount: 'nobody' }];
    const bound = await appUnder({ ...OPEN, destinationServiceAccounts }, { syncPolicy: {} });
    expect((await bound.sync()).message).toContain('nobody" cannot');
    expect((await (await appUnder(OPEN, { syncPolicy: {} })).sync()).phase).toBe('Succeeded');
  });

  test("turns impersonation on: a sync can do only what the project's service account can", async () => {
    await world.setSettings({ 'application.sync.impersonation.enabled': 'true' });
    const metadata = { finalizers: ['resources-finalizer.argocd.argoproj.io'] };
    const app = await appUnder(OPEN, { syncPolicy: {}, metadata });
    expect((await app.sync()).message).toContain('no matching service account found');
    const account = { server: IN_CLUSTER.server, namespace: '*', defaultServiceAccount: 'deployer' };
    await app.change({ ...OPEN, destinationServiceAccounts: [account] });
    expect((await app.sync()).message).toContain(`"system:serviceaccount:${app.target}:deployer" cannot`);

    const named = { metadata: { name: 'r', namespace: app.target } };
    const allow = (...verbs: string[]) =>
      world.apply({ ...role([{ apiGroups: [''], resources: ['configmaps'], verbs }]), ...named });
    await allow('get', 'create');
    const subjects = [{ kind: 'ServiceAccount', name: 'deployer', namespace: app.target }];
    const roleRef = { kind: 'Role', name: 'r' };
    await world.apply({ apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', ...named, roleRef, subjects });
    const deployer = world.client.scoped({ impersonate: `system:serviceaccount:${app.target}:deployer` });
    await world.until('the role holds', () =>
      deployer.create(configMap('probe', {}, { namespace: app.target }), { dryRun: true }),
    );
    expect((await app.sync()).phase).toBe('Succeeded');
    await app.delete();
    expect(await app.untilCondition('DeletionError')).toContain('deployer" cannot delete');
    await allow('get', 'delete');
    await app.untilGone();
  });
});
