import { describe, expect, test } from 'vitest';
import { changedPaths, pathText } from '../../src/apply/difference.ts';
import { NODE } from '../../src/dev/sandbox/node.ts';
import { LOG_ANNOTATION } from '../../src/dev/sandbox/fake-log.ts';
import { defaultProject } from '../../src/install/manifests.ts';
import { useArgoCdServer } from '../support/argocd-server.ts';
import { configMap, createRepo, deployment, refTo, secret, uniqueName } from '../support/index.ts';

const { world, argo, redis, argocd, call, cli, diffs, tree, watchTree } = await useArgoCdServer({
  workers: 2,
  settings: { 'resource.sensitive.mask.annotations': 'example.com/token' },
});

const kinds = (nodes: readonly { kind: string }[] = []) =>
  nodes
    .map(({ kind }) => kind)
    .toSorted()
    .join(' ');
const keysOf = (name: string) => redis.keys(`*|${name}*`);

async function healthyApp(files: Parameters<typeof createRepo>[0], more = {}) {
  const repo = await createRepo(files);
  const app = await world.createApp({ repo, ...more });
  await app.untilHealthy();
  return { repo, app };
}

describe.concurrent("behind Argo CD's server", () => {
  test('an app has keys only once someone looks, and they go with it', async () => {
    const { app } = await healthyApp({ 'web.yaml': deployment('web', { replicas: 2 }) });
    expect(await keysOf(app.name)).toEqual([]);

    const { nodes } = await tree(app.name);
    expect(kinds(nodes)).toBe('Deployment Pod Pod ReplicaSet');
    expect(nodes!.find(({ kind }) => kind === 'Pod')).toMatchObject({
      health: { status: 'Healthy' },
      images: ['example/app:1'],
      parentRefs: [{ kind: 'ReplicaSet', namespace: app.target }],
    });
    expect(await argocd(`app get ${app.name} -o tree`)).toMatch(
      /Deployment\/web.*\n.*ReplicaSet\/web-.*\n.*Pod\/web-/,
    );
    expect((await app.get())!.metadata.annotations ?? {}).not.toHaveProperty(['argocd.argoproj.io/hydrate']);

    await app.delete();
    await world.until(
      'its keys are gone',
      () => keysOf(app.name),
      (keys) => keys.length === 0,
    );
  });

  test.for(['sourceRepos', 'destinations'])(
    "a refusal by a project's %s empties the tree and the diff",
    async (field) => {
      const name = uniqueName('project');
      await world.apply({ ...defaultProject(world.namespace), metadata: { name } });
      const { app } = await healthyApp({ 'a.yaml': configMap('a') }, { spec: { project: name } });
      expect(kinds((await tree(app.name)).nodes)).toBe('ConfigMap');
      await world.patch('argoproj.io/AppProject', name, { spec: { [field]: [] } });
      await app.untilCondition('InvalidSpecError');
      await argocd(`app get ${app.name} --refresh`);
      expect([kinds((await tree(app.name)).nodes), (await diffs(app.name)) ?? []]).toEqual(['', []]);
    },
  );

  test('while a deletion waits, a refresh is answered and the tree shows what is left', async () => {
    const held = configMap('held', {}, { finalizers: ['example.com/hold'] });
    const metadata = { finalizers: ['resources-finalizer.argocd.argoproj.io'] };
    const { app } = await healthyApp({ 'a.yaml': held }, { metadata });
    await app.delete();
    await world.until(
      'it waits',
      () => app.live('ConfigMap', 'held'),
      (live) => live.metadata.deletionTimestamp,
    );
    expect(kinds((await tree(app.name)).nodes)).toBe('ConfigMap');
    expect(await argocd(`app get ${app.name} --refresh`)).toContain('held');
  });

  test('the tree on a screen follows the cluster, with no refresh asked for', async () => {
    const { app } = await healthyApp({ 'web.yaml': deployment('web') });
    const screen = watchTree(app.name);
    const podsOf = (shown = screen.trees.at(-1)) => shown?.nodes?.filter(({ kind }) => kind === 'Pod');
    const [pod] = await world.until('a Pod is shown', podsOf, (pods) => pods.length === 1);

    await world.patch('Pod', pod!.name, { metadata: { labels: { colour: 'red' } } }, app.target);
    await world.until('its label is shown', podsOf, ([shown]) => shown!.networkingInfo!.labels!['colour']);
    const query = `namespace=${app.target}&resourceName=${pod!.name}&version=v1&kind=Pod&force=true`;
    await call(`applications/${app.name}/resource?${query}`, 'DELETE');
    await world.until(
      'another Pod is shown',
      podsOf,
      (pods) => pods.length === 1 && pods[0]!.uid !== pod!.uid,
    );
    screen.close();
  });

  test('the diff shows the change alone, follows Git, and holds no value of a Secret', async () => {
    const files = (image: string, password: string) => ({
      'web.yaml': deployment('web', { image }),
      'same.yaml': configMap('same', { a: '1' }),
      'login.yaml': secret(
        'login',
        { user: 'administrator', password },
        { annotations: { 'example.com/token': password } },
      ),
    });
    const repo = await createRepo({
      ...files('example/app:1', 'first-password'),
      'old.yaml': configMap('old'),
      'less.yaml': configMap('less', { kept: '1', dropped: '1' }),
    });
    const app = await world.createApp({ repo, syncPolicy: {} });
    await app.sync();
    await app.untilHealthy();
    expect((await diffs(app.name)).filter(({ modified }) => modified)).toEqual([]);
    expect(await cli(`app diff ${app.name}`)).toMatchObject({ code: 0, stdout: '' });

    const screen = watchTree(app.name);
    await repo.commit({
      ...files('example/app:2', 'second-password'),
      'old.yaml': null,
      'less.yaml': configMap('less', { kept: '1' }),
      'new.yaml': configMap('new'),
    });
    await world.tiphys(['app', 'refresh', app.name]);
    const items = await world.until(
      'the diff has the commit',
      () => diffs(app.name),
      (all) => all.length === 6,
    );
    screen.close();
    expect(
      items
        .filter(({ modified }) => modified)
        .map(({ name }) => name)
        .toSorted(),
    ).toEqual(['less', 'login', 'new', 'old', 'web']);
    const sides = (name: string) => {
      const { normalizedLiveState, predictedLiveState } = items.find((item) => item.name === name)!;
      return [normalizedLiveState, predictedLiveState].map((state) => JSON.parse(state));
    };
    expect(changedPaths(sides('web')[0], sides('web')[1]).map(pathText)).toEqual([
      'spec.template.spec.containers[0].image',
    ]);
    expect([sides('new')[0], sides('old')[1]]).toEqual([null, null]);
    const [live, predicted] = sides('login').map(({ data }) => data);
    expect(live.user).toBe(predicted.user);
    expect(live.password).not.toBe(predicted.password);
    for (const value of ['administrator', 'first-password', 'second-password'])
      expect(JSON.stringify(items)).not.toMatch(new RegExp(`${value}|${btoa(value).replace(/=+$/, '')}`));

    const { code, stdout } = await cli(`app diff ${app.name}`);
    const changed = stdout.split('=====').find((part) => part.includes('example/app:2'));
    expect(changed).not.toMatch(/status:|creationTimestamp/);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^> +- image: example\/app:2$/m);
    expect(stdout).toMatch(/^< +dropped: "1"$/m);
    expect(stdout).not.toContain('/same');
    expect(await argocd(`app manifests ${app.name} --source live`)).toContain('image: example/app:1');
  });

  test("a Pod's log and its host are shown", async () => {
    const capacity = { status: { capacity: { cpu: '4' } } };
    await world.client.patch(refTo('Node', NODE, ''), 'merge', capacity, { subresource: 'status' });
    const asking = (name: string, cpu: string) => {
      const workload = deployment(name);
      Object.assign(workload.spec.template.metadata, {
        annotations: { [LOG_ANNOTATION]: `${name} listens` },
      });
      Object.assign(workload.spec.template.spec.containers[0]!, { resources: { requests: { cpu } } });
      return { 'a.yaml': workload };
    };
    const [{ app }] = await Promise.all([
      healthyApp(asking('web', '250m')),
      healthyApp(asking('other', '1')),
    ]);
    expect((await argocd(`app logs ${app.name}`)).trim()).toBe('web listens');
    const resourcesInfo = [
      { resourceName: 'cpu', capacity: 4000, requestedByApp: 250, requestedByNeighbors: 1000 },
    ];
    expect((await tree(app.name)).hosts).toMatchObject([{ name: NODE, resourcesInfo }]);
  });

  test('an app whose repository is broken still shows what runs', async () => {
    const { app, repo } = await healthyApp({ 'web.yaml': deployment('web') });
    await repo.commit({ 'web.yaml': 'kind: [' });
    await world.patch('argoproj.io/Application', app.name, {
      metadata: { annotations: { 'argocd.argoproj.io/refresh': 'push 1' } },
    });
    await app.untilCondition('ComparisonError');
    const screen = watchTree(app.name);
    await world.until(
      'its tree is shown',
      () => kinds(screen.trees.at(-1)?.nodes),
      (shown) => shown === 'Deployment Pod ReplicaSet',
    );
    const [item] = await world.until('its resources are shown', () => diffs(app.name));
    screen.close();
    expect(item).toMatchObject({ name: 'web', predictedLiveState: item!.normalizedLiveState });
  });

  test('orphans are counted and shown, but not what is ignored or belongs to another app', async () => {
    const project = uniqueName('orphans');
    const { metadata, spec, ...type } = defaultProject(world.namespace);
    const orphanedResources = { warn: true, ignore: [{ kind: 'ConfigMap', name: 'ignored-*' }] };
    await world.apply({
      ...type,
      metadata: { ...metadata, name: project },
      spec: { ...(spec as object), orphanedResources },
    });
    const namespace = await world.createNamespace();
    const destination = { name: 'in-cluster', namespace };
    await healthyApp({ 'a.yaml': configMap('of-another') }, { spec: { destination } });
    await world.apply(deployment('stray', {}, { namespace }), configMap('ignored-1', {}, { namespace }));
    await world.until(
      'the stray Pod runs',
      () => world.list('Pod', namespace),
      (pods) => pods.length === 1,
    );

    const { app } = await healthyApp({ 'a.yaml': configMap('own') }, { spec: { project, destination } });
    expect(await app.untilCondition('OrphanedResourceWarning')).toBe('Application has 3 orphaned resources');
    expect(kinds((await tree(app.name)).orphanedNodes)).toBe('Deployment Pod ReplicaSet');
    expect(await argocd(`app resources ${app.name} --orphaned`)).toMatch(/Deployment +\S+ +stray +Yes/);

    await world.delete('apps/Deployment', 'stray', namespace);
    await world.until(
      'the warning is gone',
      () => app.refresh(),
      ({ status }) => !status?.conditions,
    );
  });

  test('clusters show their state, version and apps', async () => {
    await healthyApp({ 'a.yaml': configMap('a') });
    await world.registerCluster('idle', { ...world.cluster, server: 'https://127.0.0.1:1' });
    const { kubeVersion } = await world.client.capabilities();
    const infoOf = async (name: string) =>
      (await call<{ items: { name: string; info: any }[] }>('clusters')).items.find((it) => it.name === name)
        ?.info;
    expect(
      await world.until(
        'in-cluster has apps',
        () => infoOf('in-cluster'),
        (info) => info.cacheInfo.resourcesCount > 0,
      ),
    ).toMatchObject({
      connectionState: { status: 'Successful' },
      serverVersion: `v${kubeVersion}`,
      apiVersions: expect.arrayContaining(['apps/v1/Deployment']),
    });
    await world.until(
      'idle is not asked',
      () => infoOf('idle'),
      (info) => info.connectionState.status === 'Unknown',
    );
    await world.createApp({
      repo: await createRepo(),
      spec: { destination: { name: 'idle', namespace: 'none' } },
    });
    await world.until(
      'idle has failed',
      () => infoOf('idle'),
      (info) => info.connectionState.status === 'Failed',
    );
  });
});

test('with Redis emptied, silent or down, syncs go on and the views come back', async () => {
  const { app, repo } = await healthyApp({ 'a.yaml': configMap('a') });
  const screen = watchTree(app.name);
  await world.until('the tree is shown', () => screen.trees.at(-1));
  await redis.flushall();
  await world.until(
    'the keys are back',
    () => keysOf(app.name),
    (keys) => keys.length === 3,
  );
  screen.close();

  // A Redis that takes commands and never answers, and then one that is gone.
  process.kill(argo.processes.redis!.pid, 'SIGSTOP');
  const unanswered = await repo.commit({ 'a.yaml': configMap('a', { v: '2' }) });
  await app.refresh();
  await app.untilHealthy(unanswered);
  await argo.processes.redis!.stop('SIGKILL');
  const revision = await repo.commit({ 'b.yaml': secret('b', {}) });
  await app.refresh();
  await app.untilHealthy(revision);

  await argo.start('redis');
  await world.until(
    'the tree is back',
    () => tree(app.name),
    ({ nodes }) => kinds(nodes) === 'ConfigMap Secret',
  );
  await world.until(
    'cluster info is back',
    () => redis.keys('cluster|info|*'),
    (keys) => keys.length > 0,
  );
});
