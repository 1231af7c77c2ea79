// G13: data goes only when someone removed it.
import { describe, test } from 'vitest';
import { namespaceManifest } from '../../src/install/manifests.ts';
import { Annotation } from '../../src/model/names.ts';
import { CASCADE, CLAIM, dataHelpers, into } from '../support/data-gate.ts';
import {
  applicationManifest,
  claim,
  configMap,
  createRepo,
  createSet,
  deployment,
  job,
  listOf,
  secret,
  setManifest,
  startWorld,
  statefulSet,
  uniqueName,
  useWorld,
  widgetDefinition,
} from '../support/index.ts';

const world = await useWorld();
const { confirm, deployed, uidOf, untilAsked, untilDeleted, untilUid } = dataHelpers(world);
const KEEP = { [Annotation.helmResourcePolicy]: 'keep' };
const options = (text: string) => ({ [Annotation.syncOptions]: text });
const AUTOMATED = { automated: { prune: true, selfHeal: true } };
const ownerOf = (live: any) => live.metadata.annotations[Annotation.trackingId].split(':')[0];

test('a claim that a commit removes is pruned with no question, and so is a StatefulSet with its claims', async () => {
  const app = await deployed([claim('data'), statefulSet('db', 'Delete'), configMap('a')]);
  // No worker serves this app, and it has no say.
  const metadata = { namespace: await world.createNamespace() };
  await world.apply(
    applicationManifest({ name: 'stranger', repo: app.repo, spec: into(app.target), metadata }),
  );
  await untilUid(CLAIM, 'data-db-0', app.target);
  await app.untilHealthy(await app.commit([configMap('a')]));
  for (const name of ['data', 'data-db-0']) await untilDeleted(CLAIM, name, app.target);
});

describe.concurrent('a recreate', () => {
  test("is not asked for by Force=true among an app's options", async ({ expect }) => {
    const syncPolicy = { ...AUTOMATED, syncOptions: ['Replace=true', 'Force=true'] };
    const app = await deployed([claim('data'), configMap('a')], { syncPolicy });
    const uids = () => Promise.all([uidOf(CLAIM, 'data', app.target), uidOf('ConfigMap', 'a', app.target)]);
    const before = await uids();
    await app.untilHealthy(await app.commit([claim('data'), configMap('a', { v: '2' })]));
    expect(await uids()).toEqual(before);
    expect(await app.untilCondition('UnsupportedWarning')).toContain('no effect on a whole app');
  });

  test('changes a claim in place if it can, and else waits until it is confirmed', async ({ expect }) => {
    const forced = (spec?: object) => claim('data', options('Replace=true,Force=true'), spec);
    const kept = (v: string) =>
      configMap('kept', { v }, { annotations: { ...KEEP, ...options('Replace=true,Force=true') } });
    const app = await deployed([forced(), kept('1')]);
    const uids = () =>
      Promise.all([uidOf(CLAIM, 'data', app.target), uidOf('ConfigMap', 'kept', app.target)]);
    const before = await uids();
    await app.untilHealthy(await app.commit([forced(), kept('2')]));
    await app.commit([forced({ storageClassName: 'x', accessModes: ['ReadWriteMany'] }), kept('2')]);
    expect(await untilAsked(app)).toBe('data: it holds data, and the sync would delete and recreate it');
    // A commit that takes the change back ends the wait.
    await app.untilHealthy(await app.commit([forced(), kept('3')]));
    expect(await uids()).toEqual(before);

    const revision = await app.commit([forced({ accessModes: ['ReadWriteMany'] }), kept('3')]);
    await untilAsked(app);
    await confirm(app);
    await app.untilHealthy(revision);
    expect(await uidOf(CLAIM, 'data', app.target)).not.toBe(before[0]);
  });

  test('by a forced sync waits for a StatefulSet that would take its claims along, and not for another', async ({
    expect,
  }) => {
    const sets = (spec?: object) => [
      statefulSet('keeps', 'Retain', spec),
      statefulSet('loses', 'Delete', spec),
    ];
    const app = await deployed(sets());
    const uid = await untilUid(CLAIM, 'data-loses-0', app.target);
    await app.patch({ spec: { syncPolicy: null } });
    await app.commit(sets({ serviceName: 'other' }));
    await app.patch({ operation: { sync: { syncStrategy: { hook: { force: true } } } } });
    expect(await untilAsked(app)).toMatch(
      /^loses: deleting it would also delete PersistentVolumeClaim .*data-loses-0, [^\n]*$/,
    );
    expect((await app.live('apps/StatefulSet', 'keeps'))!.spec.serviceName).toBe('other');
    expect(await uidOf(CLAIM, 'data-loses-0', app.target)).toBe(uid);
  });
});

describe.concurrent('a hook', () => {
  test('that is a claim or is marked to be kept outlives every policy', async ({ expect }) => {
    const hook = { [Annotation.helmHook]: 'pre-install' };
    const always = { ...hook, [Annotation.helmHookDeletePolicy]: 'before-hook-creation,hook-succeeded' };
    const objects = (v: string) => [
      claim('kept', { ...hook, ...KEEP }),
      claim('plain', always),
      secret('password', { a: 'b' }, { annotations: { ...hook, ...KEEP } }),
      job('migrate', {}, { annotations: { ...hook, ...KEEP } }),
      configMap('a', { v }),
    ];
    const app = await world.createApp({ repo: await createRepo({ 'all.yaml': objects('1') }) });
    for (const name of ['kept', 'plain']) {
      await untilUid(CLAIM, name, app.target);
      await world.kubectl(
        'patch',
        'pvc',
        name,
        '-n',
        app.target,
        '--subresource=status',
        '-p',
        '{"status":{"phase":"Bound"}}',
      );
    }
    await app.untilHealthy();
    const places = [
      [CLAIM, 'kept'],
      [CLAIM, 'plain'],
      ['Secret', 'password'],
      ['batch/Job', 'migrate'],
    ];
    const uids = () => Promise.all(places.map(([kind, name]) => uidOf(kind!, name!, app.target)));
    const before = await uids();
    expect((await app.sync()).phase).toBe('Succeeded');
    expect((await uids()).map((uid, index) => uid !== undefined && uid === before[index])).toEqual([
      true,
      true,
      true,
      false,
    ]);
  });

  test('of an app that is gone is adopted', async ({ expect }) => {
    const migrate = job('migrate', {}, { annotations: { [Annotation.hook]: 'PreSync' } });
    const old = await deployed([migrate, configMap('a')], { metadata: {} });
    await old.delete().then(old.untilGone);
    const app = await world.createApp({ repo: old.repo, spec: into(old.target) });
    await app.untilHealthy();
    expect(ownerOf(await app.live('batch/Job', 'migrate'))).toBe(app.name);
  });
});

describe.concurrent('a rollback', () => {
  test('that is automatic prunes no data', async ({ expect }) => {
    const metadata = { annotations: { [Annotation.rollbackOnFailure]: 'true' } };
    const app = await deployed([configMap('a')], { metadata });
    await app.refresh();
    await app.commit([configMap('a'), configMap('b'), claim('data'), job('broken', { outcome: 'fail' })]);
    const uid = await untilUid(CLAIM, 'data', app.target);
    await app.untilCondition('RolledBackWarning');
    await untilDeleted('ConfigMap', 'b', app.target);
    expect(await uidOf(CLAIM, 'data', app.target)).toBe(uid);
  });

  test('by hand, or by a sync to an older revision, prunes none either', async ({ expect }) => {
    const app = await deployed([configMap('a')]);
    const first = await app.repo.head();
    await app.untilHealthy(await app.commit([configMap('a'), claim('data')]));
    await app.patch({ spec: { syncPolicy: null } });
    const messages = async (sync: object, operation?: object) =>
      (await app.sync({ prune: true, ...sync }, operation))
        .syncResult!.resources!.map(({ message }) => message)
        .join();
    expect(await messages({ revision: first })).toContain("the app's newest revision has it");
    expect(await messages({}, { info: [{ name: 'tiphys.io/rollback', value: '0' }] })).toContain(
      'a rollback deletes no data',
    );
    expect(await uidOf(CLAIM, 'data', app.target)).toBeDefined();
  });
});

describe.concurrent('what would take a claim along', () => {
  async function withNamespace(inside: (namespace: string) => object[]) {
    const name = uniqueName('own');
    const app = await deployed([namespaceManifest(name), ...inside(name), configMap('a')]);
    return { app, name };
  }
  const within = (namespace: string, object: any) => ({
    ...object,
    metadata: { ...object.metadata, namespace },
  });

  test('stays for a claim with a mark to keep that no app tracks', async ({ expect }) => {
    const { app, name } = await withNamespace((namespace) => [within(namespace, claim('data', KEEP))]);
    await app.commit([namespaceManifest(name), configMap('a')]);
    await app.untilCondition('KeptResourceWarning');
    await world.patch(CLAIM, 'data', { metadata: { annotations: { [Annotation.trackingId]: null } } }, name);
    await app.commit([configMap('a')]);
    expect((await app.sync({ prune: true })).syncResult!.resources![0]!.message).toContain(
      'resource-policy: keep',
    );
    await app.delete().then(app.untilGone);
    expect(await uidOf('Namespace', name)).toBeDefined();
  });

  test("waits, as a Namespace with a StatefulSet's claim, until it is confirmed", async ({ expect }) => {
    const { app, name } = await withNamespace((namespace) => [
      within(namespace, statefulSet('db', 'Retain')),
    ]);
    await untilUid(CLAIM, 'data-db-0', name);
    await app.commit([configMap('a')]);
    expect(await untilAsked(app)).toContain(`${name}/data-db-0, and no commit removed that data`);
    await confirm(app);
    await untilDeleted('Namespace', name);
  });

  test('stays as the owner of a kept claim, and waits as the CRD of an owner', async ({ expect }) => {
    const group = `${uniqueName('g')}.example.com`;
    const widget = (name: string) => ({ apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name } });
    const definition = widgetDefinition(group);
    const app = await deployed([definition, widget('db'), configMap('a')]);
    const { uid } = (await app.live(`${group}/Widget`, 'db'))!.metadata;
    const owned = within(app.target, claim('data', KEEP));
    owned.metadata.ownerReferences = [{ apiVersion: `${group}/v1`, kind: 'Widget', name: 'db', uid }];
    await world.apply(owned);
    await app.commit([definition, configMap('a')]);
    expect(await app.untilCondition('KeptResourceWarning')).toMatch(/Widget .* would also delete .*data/);

    const unmarked = (name: string) => ({ metadata: { annotations: { [name]: null } } });
    await world.patch(`${group}/Widget`, 'db', unmarked(Annotation.trackingId), app.target);
    await world.patch(CLAIM, 'data', unmarked(Annotation.helmResourcePolicy), app.target);
    const [kind, name] = ['apiextensions.k8s.io/CustomResourceDefinition', `widgets.${group}`];
    const mark = {
      [Annotation.trackingId]: `${app.name}:${kind}:/${name}`,
      [Annotation.installationId]: world.namespace,
    };
    await world.patch(kind, name, { metadata: { annotations: mark } });
    await app.commit([configMap('a')]);
    expect(await untilAsked(app)).toContain(
      `${name}: deleting it would also delete PersistentVolumeClaim ${app.target}/data,`,
    );
  });
});

describe.concurrent('what another app wants', () => {
  const SHOP = [claim('data'), deployment('web')];
  const uidsIn = (namespace: string) =>
    Promise.all([untilUid(CLAIM, 'data', namespace), untilUid('apps/Deployment', 'web', namespace)]);

  async function twoApps() {
    const repo = await createRepo({
      'a/a.yaml': configMap('a'),
      'a/shop.yaml': SHOP,
      'b/b.yaml': configMap('b'),
    });
    const a = await world.createApp({ repo, path: 'a', metadata: CASCADE });
    const b = await world.createApp({ repo, path: 'b', spec: into(a.target), syncPolicy: {} });
    await Promise.all([a.untilHealthy(), b.refresh()]);
    return { repo, a, b, before: await uidsIn(a.target) };
  }

  test('is handed over before that app has seen the commit', async ({ expect }) => {
    const { repo, a, b, before } = await twoApps();
    const revision = await repo.commit({ 'a/shop.yaml': null, 'b/shop.yaml': SHOP });
    await a.refresh();
    await a.untilHealthy(revision);
    expect(await uidsIn(a.target)).toEqual(before);
    expect(ownerOf(await a.live(CLAIM, 'data'))).toBe(b.name);
  });

  test("waits while that app's source is broken, and goes on when it is mended", async ({ expect }) => {
    const { repo, a, b, before } = await twoApps();
    await repo.commit({ 'a/shop.yaml': null, 'b/shop.yaml': 'kind: [' });
    await a.refresh();
    expect(await untilAsked(a)).toContain(`data: it holds data, and Application ${b.name} may want it`);
    await repo.commit({ 'b/shop.yaml': SHOP });
    await a.refresh();
    await a.untilHealthy();
    expect(await uidsIn(a.target)).toEqual(before);
  });

  test('outlives the deletion of the app that has it', async ({ expect }) => {
    const { repo, a, b, before } = await twoApps();
    await repo.commit({ 'b/shop.yaml': SHOP });
    await a.delete().then(a.untilGone);
    expect([await uidsIn(a.target), await a.live('ConfigMap', 'a')]).toEqual([before, undefined]);
    expect(ownerOf(await a.live(CLAIM, 'data'))).toBe(b.name);
  });

  async function family() {
    const [repo, namespace] = [await createRepo({ 'shop.yaml': SHOP }), await world.createNamespace()];
    const child = (name: string, target = namespace) =>
      applicationManifest({
        name,
        repo,
        spec: into(target),
        metadata: { namespace: world.namespace, ...CASCADE },
      });
    const old = world.app(uniqueName('old'), namespace);
    const parent = await deployed([child(old.name)]);
    await old.untilHealthy();
    return { parent, child, old, namespace, before: await uidsIn(namespace) };
  }

  test('outlives a child app that its parent renames', async ({ expect }) => {
    const { parent, child, old, namespace, before } = await family();
    const renamed = world.app(uniqueName('new'), namespace);
    await parent.untilHealthy(await parent.commit([child(renamed.name)]));
    await Promise.all([old.untilGone(), renamed.untilHealthy()]);
    expect(await uidsIn(namespace)).toEqual(before);
  });

  test('is missed, if the renamed child starts empty elsewhere', async ({ expect }) => {
    const { parent, child, old, namespace, before } = await family();
    await parent.untilHealthy(await parent.commit([child(old.name), configMap('a')]));
    await parent.commit([child(uniqueName('new'), await world.createNamespace()), configMap('a')]);
    expect(await untilAsked(parent)).toContain('looks like its successor but does not take over that data');
    expect(await uidsIn(namespace)).toEqual(before);
  });

  test.for(['the same name', 'another name'])(
    'outlives a move to another set under %s, whichever sees it first',
    async (how, { expect }) => {
      const id = uniqueName('shop');
      const repo = await createRepo({
        [`a/${id}/shop.yaml`]: SHOP,
        [`a/${id}-stays/a.yaml`]: configMap('a'),
      });
      const setOver = (folder: string, prefix: string) => {
        const generators = [
          { git: { repoURL: repo.url, revision: 'HEAD', directories: [{ path: `${folder}/*` }] } },
        ];
        const source = { repoURL: repo.url, path: '{{path}}', targetRevision: 'HEAD' };
        const { spec } = setManifest('unused', { repo, appSpec: { source, ...into('{{path.basename}}') } })
          .spec.template;
        return createSet(world, {
          repo,
          spec: { generators, template: { metadata: { name: `${prefix}{{path.basename}}` }, spec } },
        });
      };
      const prefix = how === 'the same name' ? '' : 'new-';
      const [a, b] = [await setOver('a', ''), await setOver('b', prefix)];
      await Promise.all([
        world.app(id).untilHealthy(),
        b.untilCondition('ResourcesUpToDate', 'ApplicationSetUpToDate'),
      ]);
      const before = await uidsIn(id);
      await repo.commit({ [`a/${id}`]: null, [`b/${id}/shop.yaml`]: SHOP });
      await a.refresh();
      await b.refresh();
      await a.refresh();
      const moved = world.app(`${prefix}${id}`);
      await moved.untilHealthy(await repo.head());
      if (prefix) await world.app(id).untilGone();
      expect((await moved.get())!.metadata.ownerReferences).toMatchObject([{ name: b.name }]);
      expect(await uidsIn(id)).toEqual(before);
    },
  );

  test("outlives a new name in a set's template", async ({ expect }) => {
    const set = await createSet(world, { repo: await createRepo({ 'shop.yaml': SHOP }), ids: ['dev'] });
    const { target } = set.app('dev');
    await set.app('dev').untilHealthy();
    const before = await uidsIn(target);
    await set.patch({ spec: { template: { metadata: { name: `${set.name}-new-{{id}}` } } } });
    await set.untilApps('new-dev');
    await set.app('new-dev').untilHealthy();
    expect(await uidsIn(target)).toEqual(before);
  });
});

describe.concurrent('a bound PersistentVolume', () => {
  const VOLUME = 'PersistentVolume';
  const volume = (name: string) => ({
    apiVersion: 'v1',
    kind: VOLUME,
    metadata: { name },
    spec: { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, hostPath: { path: '/data' } },
  });
  // The claim's storage class matches no volume, so only `bind` links the two.
  const unbound = (name: string, annotations = {}) => claim(name, annotations, { storageClassName: 'none' });
  async function bind(volumeName: string, name: string, namespace: string) {
    const claimRef = { namespace, name, uid: await untilUid(CLAIM, name, namespace) };
    await world.patch(VOLUME, volumeName, { spec: { claimRef } });
  }

  test('is pruned with its claim, stays while that is wanted, and waits if no app tracks that', async ({
    expect,
  }) => {
    const [own, foreign] = [uniqueName('own'), uniqueName('foreign')];
    const app = await deployed([volume(own), volume(foreign), unbound('data'), configMap('a')]);
    await world.apply({ ...unbound('untracked'), metadata: { name: 'untracked', namespace: app.target } });
    await Promise.all([bind(own, 'data', app.target), bind(foreign, 'untracked', app.target)]);
    await app.commit([volume(foreign), unbound('data'), configMap('a')]);
    expect(await app.untilCondition('KeptResourceWarning')).toMatch(`needed by Application ${app.name}`);
    expect(await uidOf(VOLUME, own)).toBeDefined();

    await app.commit([configMap('a')]);
    expect(await untilAsked(app)).toMatch(
      new RegExp(`^${foreign}: .*/untracked, and no commit removed that data$`),
    );
    await confirm(app);
    await Promise.all([untilDeleted(VOLUME, own), untilDeleted(CLAIM, 'data', app.target)]);
    await untilDeleted(VOLUME, foreign);
  });

  test('keeps its claim while it is marked or wanted, if Kubernetes would delete it with the claim', async ({
    expect,
  }) => {
    const [marked, wanted, retained, plain] = ['marked', 'wanted', 'retained', 'plain'].map((it) =>
      uniqueName(it),
    );
    const reclaimed = (name: string, annotations = {}, persistentVolumeReclaimPolicy = 'Delete') => ({
      ...volume(name),
      metadata: { name, annotations },
      spec: { ...volume(name).spec, persistentVolumeReclaimPolicy },
    });
    const names = [marked, wanted, retained, plain];
    const claims = names.map((name) => claim(name, {}, { storageClassName: 'none', volumeName: name }));
    for (const untracked of [reclaimed(marked, KEEP), reclaimed(retained, KEEP, 'Retain'), reclaimed(plain)])
      await world.apply(untracked);
    const app = await deployed([...claims, reclaimed(wanted), configMap('a')]);
    await Promise.all(names.map((name) => bind(name, name, app.target)));

    await app.commit([reclaimed(wanted), configMap('a')]);
    await Promise.all([retained, plain].map((name) => untilDeleted(CLAIM, name, app.target)));
    const { status } = await app.until('keeps two claims', (it) => it.status?.conditions?.length === 2);
    const warning = status!.conditions!.map(({ message }) => message).join();
    expect(warning).toContain(
      `would also delete PersistentVolume ${marked}, which has helm.sh/resource-policy`,
    );
    expect(warning).toContain(`needed by Application ${app.name} (PersistentVolume ${wanted})`);

    await app.delete();
    await untilDeleted(CLAIM, wanted, app.target);
    await app.untilGone();
    expect(await uidOf(CLAIM, marked, app.target)).toBeDefined();
  });

  test('is deleted with its app, unless its claim is marked to be kept', async ({ expect }) => {
    const [kept, plain] = [uniqueName('kept'), uniqueName('plain')];
    const claims = [unbound('kept', options('Delete=false')), unbound('plain')];
    const app = await deployed([volume(kept), volume(plain), ...claims]);
    await Promise.all([bind(kept, 'kept', app.target), bind(plain, 'plain', app.target)]);
    await app.delete();
    await Promise.all([untilDeleted(VOLUME, plain), untilDeleted(CLAIM, 'plain', app.target)]);
    expect([await uidOf(VOLUME, kept), await uidOf(CLAIM, 'kept', app.target)]).not.toContain(undefined);
  });
});

describe.concurrent('a child with a claim, of one of two parents,', () => {
  /** `child` makes the manifest of a child that deploys the claim. Only the test syncs the second parent. */
  async function twoParents(kind: 'app' | 'set') {
    const [shop, namespace] = [
      await createRepo({ 'data.yaml': claim('data') }),
      await world.createNamespace(),
    ];
    const old = world.app(uniqueName('old'), namespace);
    function child(name: string, target = namespace) {
      const [spec, metadata] = [into(target), { namespace: world.namespace }];
      if (kind === 'app')
        return applicationManifest({ name, repo: shop, spec, metadata: { ...metadata, ...CASCADE } });
      const set = setManifest(name, { repo: shop, ids: ['dev'], appSpec: spec, metadata });
      set.spec.template.metadata.name = old.name;
      return set;
    }
    const repo = await createRepo({
      'a/a.yaml': configMap('a'),
      'a/child.yaml': child(old.name),
      'b/b.yaml': configMap('b'),
    });
    const a = await world.createApp({ repo, path: 'a' });
    const b = await world.createApp({ repo, path: 'b', syncPolicy: {} });
    const uid = await untilUid(CLAIM, 'data', namespace);
    await Promise.all([a.untilHealthy(), old.untilHealthy()]);
    const keepsClaim = async () => (await uidOf(CLAIM, 'data', namespace)) === uid;
    return { repo, a, b, old, child, keepsClaim };
  }

  test('is pruned as a set that a commit removes, but not as one that it renames', async ({ expect }) => {
    const { repo, a, old, child, keepsClaim } = await twoParents('set');
    await repo.commit({ 'a/child.yaml': child(uniqueName('new')) });
    await a.refresh();
    expect(await untilAsked(a)).toMatch(/its apps would be deleted, and the new ApplicationSet/);
    expect(await keepsClaim()).toBe(true);
    await repo.commit({ 'a/child.yaml': null });
    await a.refresh();
    await Promise.all([old.untilGone(), untilDeleted(CLAIM, 'data', old.target)]);
  });

  test('hands the claim over when it is renamed and moved to the other parent', async ({ expect }) => {
    const { repo, a, b, old, child, keepsClaim } = await twoParents('app');
    const renamed = world.app(uniqueName('new'), old.target);
    await repo.commit({ 'a/child.yaml': null, 'b/child.yaml': child(renamed.name) });
    await a.refresh();
    expect(await untilAsked(a)).toContain(`${b.name} has not yet created ${renamed.name}`);
    await b.sync();
    await a.refresh();
    await Promise.all([old.untilGone(), renamed.untilHealthy()]);
    expect(await keepsClaim()).toBe(true);
  });

  test.for([
    ['set', 'first', 'has not yet created'],
    ['set', 'second', 'may replace it but has not taken over that data'],
    ['app', 'second', 'take over that data|taken over that data'],
  ] as const)(
    'waits as a moved %s whose successor lacks the claim, if the %s parent syncs first',
    async ([kind, first, reason], { expect }) => {
      const { repo, a, b, child, keepsClaim } = await twoParents(kind);
      const successor = child(uniqueName('new'), kind === 'app' ? await world.createNamespace() : undefined);
      await a.patch({ spec: { syncPolicy: null } });
      await repo.commit({ 'a/child.yaml': null, 'b/child.yaml': successor });
      if (first === 'second') await b.sync();
      await a.patch({ spec: { syncPolicy: AUTOMATED } });
      await a.refresh();
      expect(await untilAsked(a)).toMatch(new RegExp(reason));
      expect(await keepsClaim()).toBe(true);
    },
  );
});

describe.concurrent('a mistake in the spec', () => {
  test('that would prune everything waits, and ends when the path is mended', async ({ expect }) => {
    const repo = await createRepo({
      'shop/prod/all.yaml': [deployment('web'), configMap('a')],
      'shop/other.yaml': configMap('other'),
      'shop/new/all.yaml': deployment('new'),
    });
    const syncPolicy = { ...AUTOMATED, syncOptions: ['PruneLast=true'] };
    const app = await world.createApp({ repo, path: 'shop/prod', syncPolicy });
    await app.untilHealthy();
    const uid = await uidOf('apps/Deployment', 'web', app.target);
    await app.patch({ spec: { source: { path: 'shop' } } });
    expect(await untilAsked(app)).toMatch(/^a: this sync would prune everything.*\nweb: /);
    await app.patch({ spec: { source: { path: 'shop/prod' } } });
    await app.untilHealthy();
    expect(await uidOf('apps/Deployment', 'web', app.target)).toBe(uid);

    await app.patch({ spec: { source: { path: 'shop/new' } } });
    await untilAsked(app);
    await confirm(app);
    await untilDeleted('apps/Deployment', 'web', app.target);
  });

  test.for([
    ['path', () => ({ source: { path: 'base' } }), 'no commit removed it'],
    ['namespace', (namespace: string) => ({ destination: { namespace } }), 'where it starts empty'],
  ] as const)(
    'in the %s that would prune a claim and spare something else waits',
    async ([, mistake, reason], { expect }) => {
      const shared = configMap('shared', {}, { namespace: await world.createNamespace() });
      const repo = await createRepo({ 'prod/all.yaml': [claim('data'), shared], 'base/all.yaml': shared });
      const app = await world.createApp({ repo, path: 'prod' });
      await app.untilHealthy();
      await app.patch({ spec: mistake(await world.createNamespace()) });
      expect(await untilAsked(app)).toContain(reason);
    },
  );
});

describe.concurrent('a set', () => {
  test('that would delete all of its apps waits and names them, until it is confirmed or allowed', async ({
    expect,
  }) => {
    const set = await createSet(world, {
      repo: await createRepo({ 'a.yaml': claim('data') }),
      ids: ['a', 'b'],
    });
    await Promise.all([set.app('a').untilHealthy(), set.app('b').untilHealthy()]);
    await set.patch({ spec: { generators: listOf([]) } });
    await set.untilCondition(
      'DeletionHeld',
      'ConfirmationNeeded',
      `The set would delete ${set.name}-a, ${set.name}-b`,
    );
    await confirm(set.app('a'));
    await set.untilApps('b');
    expect(await untilAsked(set.app('b'))).toContain('no longer generates any of the apps that it had');
    await set.patch({ metadata: { annotations: { 'tiphys.io/allow-empty': 'true' } } });
    await set.untilApps();
  });

  test('waits although it generates another app in their place, and withdraws the question', async ({
    expect,
  }) => {
    const set = await createSet(world, { repo: await createRepo({ 'a.yaml': configMap('a') }), ids: ['a'] });
    await set.untilApps('a');
    await set.patch({ spec: { generators: listOf(['typo']) } });
    await untilAsked(set.app('a'));
    await set.refresh();
    expect(await set.ids()).toEqual(['a', 'typo']);
    await set.patch({ spec: { generators: listOf(['a']) } });
    await set.untilApps('a');
    expect((await world.tiphys(['app', 'confirm-deletion', `${set.name}-a`])).code).not.toBe(0);
  });

  test('keeps an app that is marked, also when the set is deleted, and asks for one with confirm', async ({
    expect,
  }) => {
    const elements = (...ids: string[]) => [
      { list: { elements: ids.map((id) => ({ id, env: 'dev', mark: marks[id] })) } },
    ];
    const marks: Record<string, string> = {
      kept: 'Prune=false,Delete=false',
      asks: 'Prune=confirm',
      plain: '',
    };
    const repo = await createRepo({ 'a.yaml': configMap('a') });
    const set = await createSet(world, { repo, spec: { generators: [] } });
    const template = { metadata: { annotations: options('{{mark}}') } };
    await set.patch({ spec: { template, generators: elements('kept', 'asks', 'plain') } });
    await set.untilApps('asks', 'kept', 'plain');
    await set.patch({ spec: { generators: elements('plain') } });
    expect(await untilAsked(set.app('asks'))).toContain('it has Prune=confirm');
    await confirm(set.app('asks'));
    await set.untilApps('kept', 'plain');
    await set.untilCondition('DeletionHeld', 'MarkedToBeKept', `${set.name}-kept`);
    await set.delete().then(set.untilGone);
    await set.untilApps('kept');
    expect((await set.app('kept').get())!.metadata.deletionTimestamp).toBeUndefined();
  });
});

test("an app that is made again prunes what has left Git meanwhile, and nothing of another's", async ({
  expect,
}) => {
  const binding = (name: string) => ({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    metadata: { name },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
  });
  const old = await deployed([configMap('a'), binding('left')], { metadata: {} });
  await old.delete().then(old.untilGone);
  await old.repo.commit({ 'all.yaml': configMap('a') });
  const marked = (name: string, namespace: string, app: string, installation: string) => {
    const id = `${app}:rbac.authorization.k8s.io/RoleBinding:${namespace}/${name}`;
    const annotations = { [Annotation.trackingId]: id, [Annotation.installationId]: installation };
    return { ...binding(name), metadata: { name, namespace, annotations } };
  };
  await world.apply(
    marked('of-another-installation', old.target, old.name, 'another'),
    marked('of-a-namesake', old.target, `team_${old.name}`, world.namespace),
  );
  // A worker that has never watched RoleBindings.
  await world.workers[0]!.kill();
  await world.startWorker();
  const app = await world.createApp({ name: old.name, repo: old.repo, spec: into(old.target) });
  await untilDeleted('rbac.authorization.k8s.io/RoleBinding', 'left', old.target);
  await app.untilHealthy();
  expect(await world.list('rbac.authorization.k8s.io/RoleBinding', old.target)).toHaveLength(2);
});

test('under label tracking, a copy of a Secret with all its metadata is not pruned', async ({ expect }) => {
  await world.workers.at(-1)!.kill();
  const labelled = await startWorld({ settings: { 'application.resourceTrackingMethod': 'label' } });
  try {
    const app = await dataHelpers(labelled).deployed([secret('login', { a: 'b' })]);
    const { metadata, ...original } = (await app.live('Secret', 'login'))!;
    const namespace = await labelled.createNamespace();
    await labelled.client.create({
      ...original,
      metadata: { ...metadata, namespace, uid: undefined, resourceVersion: undefined },
    });
    await app.untilHealthy(await app.commit([secret('login', { a: 'c' })]));
    await app.sync({ prune: true });
    expect(await labelled.get('Secret', 'login', namespace)).toBeDefined();
  } finally {
    await labelled.close();
  }
});
