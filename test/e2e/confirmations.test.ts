import { describe, test } from 'vitest';
import { openQuestion } from '../../src/engine/confirmation/rules/question.ts';
import { Annotation, Finalizer } from '../../src/model/names.ts';
import { confirmationNoteOf } from '../../src/state/confirmation.ts';
import { type App, configMap, createRepo, useWorld } from '../support/index.ts';

const world = await useWorld();

const guarded = (name: string, options = 'Prune=confirm', more = {}) =>
  configMap(name, {}, { annotations: { [Annotation.syncOptions]: options, ...more } });
const stamp = (app: App, time = new Date(Date.now() + 1000).toISOString()) =>
  app.patch({ metadata: { annotations: { [Annotation.deletionApproved]: time } } });
const confirm = (app: App) => world.tiphys(['app', 'confirm-deletion', app.name]);
const asksFor = (app: App, ...names: string[]) =>
  app.until(`asks for ${names.join()}`, (it) => {
    const named = openQuestion(it)?.named ?? [];
    return named.map(({ name }) => name).join() === names.join();
  });

async function deployed(objects: ReturnType<typeof configMap>[], options = {}) {
  const files = Object.fromEntries(objects.map((object) => [`${object.metadata.name}.yaml`, object]));
  const repo = await createRepo({ 'base.yaml': configMap('base'), ...files });
  const app = await world.createApp({ repo, metadata: { finalizers: [Finalizer.resources] }, ...options });
  await app.untilHealthy();
  const push = async (changes: Parameters<typeof repo.commit>[0]) => {
    const revision = await repo.commit(changes);
    await app.refresh();
    return revision;
  };
  return { repo, app, push };
}

describe.concurrent('a confirmation', () => {
  test.for([
    ["Argo CD's annotation", stamp],
    ['the command', confirm],
  ] as const)('by %s deletes nothing that the source has again', async ([, give], { expect }) => {
    const { repo, app, push } = await deployed([guarded('prod'), guarded('test'), configMap('plain')]);
    const uids = () =>
      Promise.all(['prod', 'plain'].map(async (name) => (await app.live('ConfigMap', name))?.metadata.uid));
    const before = await uids();
    await push({ 'prod.yaml': null, 'plain.yaml': null });
    await asksFor(app, 'prod');
    const fix = await repo.commit({
      'prod.yaml': guarded('prod'),
      'plain.yaml': configMap('plain'),
      'test.yaml': null,
    });
    await give(app);
    await app.refresh();
    await asksFor(app, 'test');
    expect(await app.live('ConfigMap', 'test')).toBeDefined();
    expect(await confirm(app)).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^delete ConfigMap \S+\/test:/),
    });
    await app.untilHealthy(fix);
    expect(await app.live('ConfigMap', 'test')).toBeUndefined();
    expect(await uids()).toEqual(before);
  });

  test("in a sync from Argo CD's server, which repeats the app's source, deletes nothing that the source has again", async ({
    expect,
  }) => {
    const { repo, app, push } = await deployed([guarded('prod')]);
    await app.patch({ spec: { syncPolicy: null } });
    const revision = await push({ 'prod.yaml': null });
    const ended = app.sync({ source: (await app.get())!.spec.source, revision, prune: true });
    await asksFor(app, 'prod');
    await repo.commit({ 'prod.yaml': guarded('prod') });
    await stamp(app);
    expect((await ended).message).toContain('again, so this sync stopped');
    expect(await app.live('ConfigMap', 'prod')).toBeDefined();
  });

  test('that is dated in the future, or given before the question, is used at most once', async ({
    expect,
  }) => {
    const { app, push } = await deployed([guarded('a'), guarded('b')]);
    await stamp(app, '2099-01-01T00:00:00Z');
    const first = await push({ 'a.yaml': null });
    await asksFor(app, 'a');
    await stamp(app, '2099-01-02T00:00:00Z');
    await app.untilHealthy(first);
    await push({ 'b.yaml': null });
    await asksFor(app, 'b');
    await app.delete();
    await app.untilCondition('DeletionError');
    await asksFor(app, 'b');
    expect(await app.live('ConfigMap', 'b')).toBeDefined();
  });

  test('is asked once for all waves, also of what a deletion would keep, and names who gave it', async ({
    expect,
  }) => {
    const { app, push } = await deployed([
      guarded('early', 'Prune=confirm,Delete=false'),
      guarded('late', 'Prune=confirm', { [Annotation.syncWave]: '2' }),
    ]);
    expect(await confirm(app)).toMatchObject({
      stderr: expect.stringContaining('has no deletion that waits'),
    });
    const revision = await push({ 'early.yaml': null, 'late.yaml': null });
    await asksFor(app, 'early', 'late');
    expect((await confirm(app)).code).toBe(0);
    const synced = await app.untilHealthy(revision);
    const me = await world.kubectl('auth', 'whoami', '-o=jsonpath={.status.userInfo.username}');
    expect(confirmationNoteOf(synced)?.by).toEqual([me]);
    expect(synced.metadata.annotations?.[Annotation.confirmed]).toBeUndefined();
  });

  test('can be given for a guard that was committed just before the deletion', async ({ expect }) => {
    const { repo, app } = await deployed([configMap('a')]);
    await repo.commit({ 'a.yaml': guarded('a', 'Delete=confirm') });
    await app.delete();
    await asksFor(app, 'a');
    expect((await confirm(app)).code).toBe(0);
    await app.untilGone();
    expect(await app.live('ConfigMap', 'a')).toBeUndefined();
  });

  test('lets a sync to an older revision prune what the newest one has', async ({ expect }) => {
    const repo = await createRepo({ 'base.yaml': configMap('base') });
    const revision = await repo.head();
    await repo.commit({ 'a.yaml': guarded('a') });
    const app = await world.createApp({ repo, syncPolicy: {} });
    await app.sync();
    const syncing = app.sync({ revision, prune: true });
    await asksFor(app, 'a');
    await confirm(app);
    expect((await syncing).phase).toBe('Succeeded');
    expect(await app.live('ConfigMap', 'a')).toBeUndefined();
  });
});
