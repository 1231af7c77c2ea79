import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { approvalKey } from '../../src/engine/rollout/rules/approvals.ts';
import { viewOf } from '../../src/engine/rollout/rules/view.ts';
import { clientFromKubeconfig } from '../../src/kube/connect.ts';
import { Kind } from '../../src/kube/kinds.ts';
import { readYaml } from '../../src/yaml/read.ts';
import { run } from '../support/cli.ts';
import { blocksOf, DEFINE_TIPHYS } from '../support/guides.ts';
import {
  claim,
  configMap,
  createRepo,
  createSet,
  createUser,
  deployment,
  job,
  listOf,
  rollingSync,
  stepFor,
  useWorld,
} from '../support/index.ts';

const world = await useWorld({ settings: { 'timeout.reconciliation': '0s' } });
const [ana, bo] = await Promise.all([createUser(world, 'syncer'), createUser(world, 'syncer')]);
const SET = 'argoproj.io/ApplicationSet';
const release = (version) => ({ 'web/release.yaml': configMap('release', { version }) });
const smokeTest = (outcome?) => ({
  'web/smoke.yaml': job('smoke', { outcome }, { annotations: { 'argocd.argoproj.io/hook': 'PostSync' } }),
});
const versionOf = async (app) => (await app.live('ConfigMap', 'release'))?.data.version;
const untilVersion = (app, version) =>
  world.until(
    `${app.name} has ${version}`,
    () => versionOf(app),
    (found) => found === version,
  );
const edit = (app, version) => world.apply(configMap('release', { version }, { namespace: app.target }));
const inWeb = (repo, automated = { prune: true, selfHeal: true }) => ({
  source: { repoURL: repo.url, path: 'web' },
  syncPolicy: { automated, syncOptions: ['CreateNamespace=true'] },
});

test.concurrent(
  'by the guides, a release ships, one fails and is undone, and a fix ships, while colleagues commit and a worker is killed',
  { timeout: 200_000 },
  async ({ onTestFinished }) => {
    const [begin, follow, approve, undo, hold, unhold, breakGlass] = blocksOf('guides/ship-a-release');
    const [waitForApp, waitForAll] = blocksOf('guides/wait-in-ci');
    const sh = (block, COMMIT = '') =>
      run('sh', ['-ec', `${DEFINE_TIPHYS}\n${block}`], {
        env: { ...world.env, TIPHYS_KUBECONFIG: ana.kubeconfig, COMMIT },
      });
    const passes = async (block, commit?) => {
      const result = await sh(block, commit);
      expect(result.code, result.stderr + result.stdout).toBe(0);
      return result;
    };
    const repo = await createRepo({ ...release('1'), ...smokeTest() });
    const manifest = blocksOf('guides/ship-a-release', 'yaml')[0]
      .replace('https://git.example.com/shop.git', repo.url)
      .replace('2=10m', '2=2s')
      .replace('release-managers', 'system:serviceaccounts')
      .replace("namespace: 'fleet", `namespace: '${world.namespace}`);
    await world.apply(readYaml(manifest, 'guide'));
    const [dev, staging, eu, us] = ['dev', 'staging', 'prod', 'prod-us'].map((name) =>
      world.app(`fleet-${name}`, `${world.namespace}-${name}`),
    );
    const versions = () => Promise.all([dev, staging, eu, us].map(versionOf));
    await world.until(
      'the first release waits',
      async () => viewOf(await world.get(SET, 'fleet')).phase,
      (phase) => phase === 'AwaitingApproval',
    );
    await passes(begin);
    expect(await versions()).toEqual(['1', '1', '1', '1']);
    await ana.grant('view', eu.target);

    let [lastCommit, isOver] = [Promise.resolve(''), false];
    const commit = (files, message?) => (lastCommit = lastCommit.then(() => repo.commit(files, message)));
    const colleagues = (async () => {
      for (let count = 0; !isOver; count++, await sleep(3000)) {
        await commit({ 'docs/note.md': `${count}` }, 'Write a note');
        await dev.patch({ metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } });
      }
    })();
    onTestFinished(() => ((isOver = true), colleagues));

    const note = await commit({ 'docs/first.md': 'x' });
    await Promise.all([passes(hold), passes(waitForAll, note)]);
    await edit(eu, 'by hand');
    const second = await commit(release('2'), 'Release 2');
    await passes(follow, second);
    // Any commit of the release names it.
    const approved = passes(approve, await commit({ 'docs/other.md': 'x' }));
    await untilVersion(us, '2');
    expect(await versionOf(eu)).toBe('by hand');
    await passes(unhold);
    const { stdout, stderr } = await approved;
    expect(stderr).toMatch(/Release 2[^]*\+ +version: ['"]2[^]*hand edits[^]*- +version: by hand/);
    expect(stderr).not.toContain('Write a note');
    expect(stdout).toMatch(new RegExp(`approved by ${ana.username} at \\S+: smoke test passed`));
    expect(await versions()).toEqual(['2', '2', '2', '2']);

    const third = await commit({ ...release('3'), ...smokeTest('fail') }, 'Release 3');
    for (const failed of await Promise.all([waitForApp, waitForAll, follow].map((block) => sh(block, third))))
      expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('smoke') });
    await world.workers.at(-1).kill();
    const undone = passes(undo);
    await world.startWorker();
    expect((await undone).stdout).toMatch(
      new RegExp(`Commits to revert[^]*${third.slice(0, 7)} .*Release 3[^]*fleet: Undone`),
    );
    expect(await versions()).toEqual(['2', '2', '2', '2']);

    const fourth = await commit({ ...release('4'), ...smokeTest() }, 'Release 4');
    await passes(breakGlass);
    expect(await versionOf(eu)).toBe('4');
    await passes(follow, fourth);
    await passes(approve.replace('--reason', '--no-diff --reason'), fourth);
    expect(await versions()).toEqual(['4', '4', '4', '4']);
    const revisionsOf = async (app) => (await app.get()).status.history.length;
    expect(await Promise.all([staging, us].map(revisionsOf))).toEqual([3, 3]);
  },
);

test.concurrent(
  'a queued release stays at its gate, which holds syncs by hand and deletions, and drift is healed meanwhile',
  async () => {
    const repo = await createRepo(release('1'));
    const strategy = rollingSync(stepFor('dev'), stepFor('prod'));
    const set = await createSet(world, {
      repo,
      ids: ['dev', 'prod-1', 'prod-2'],
      spec: { strategy },
      appSpec: inWeb(repo),
    });
    const [dev, prod] = [set.app('dev'), set.app('prod-1')];
    const first = await repo.head();
    await set.untilPhase('Complete', first);
    const approvers = [ana, bo].map(({ username }) => username).join();
    await set.patch({
      metadata: {
        annotations: {
          'tiphys.io/supersede': 'queue',
          'tiphys.io/approve-steps': '2',
          'tiphys.io/approvers': approvers,
        },
      },
    });
    await repo.commit(release('2'));
    await repo.git(
      'commit',
      '--amend',
      '--no-edit',
      `--author=Bo <${bo.username.split(':').at(-1)}@example.com>`,
    );
    const second = await repo.head();
    await dev.refresh();
    await set.untilPhase('AwaitingApproval', second);
    await repo.commit({ 'web/release.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: [name' });
    await dev.refresh();
    await set.untilCondition('RolloutState', 'AwaitingApproval', 'Step 1 has failed');

    await world.delete('ConfigMap', 'release', prod.target);
    await untilVersion(prod, '1');
    for (const revision of [undefined, second])
      expect(await prod.sync({ revision })).toMatchObject({
        phase: 'Failed',
        message: expect.stringContaining('ahead of the gate of step 2'),
      });
    expect((await prod.sync({ revision: first })).phase).toBe('Succeeded');

    const asBo = clientFromKubeconfig(bo.kubeconfig);
    const annotate = (annotations) =>
      asBo.patch({ ...Kind.applicationSet, namespace: world.namespace, name: set.name }, 'merge', {
        metadata: { annotations },
      });
    const key = approvalKey(2, viewOf(await set.get()).target, ana.username);
    for (const forged of [`${ana.username}\n\n\n`, `${bo.username}\nsre\n\n`, bo.username])
      await expect(annotate({ [key]: forged })).rejects.toThrow('only in their own name');
    await expect(annotate({ 'status.tiphys.io/rollout': '{}' })).rejects.toThrow(
      'a syncer may change no annotations',
    );
    expect((await bo.tiphys(['rollout', 'approve', set.name])).stderr).toContain(
      'is an author of the change',
    );
    await annotate({ 'tiphys.io/paused': 'true' });
    expect(await ana.tiphys(['rollout', 'approve', set.name, '--no-diff'])).toMatchObject({ code: 0 });
    await expect(annotate({ [key]: null })).rejects.toThrow("someone else's approval");
    await annotate({ 'tiphys.io/paused': null });
    await asBo.close();
    await untilVersion(set.app('prod-2'), '2');

    const third = await repo.commit(release('2'));
    await set.patch({ spec: { generators: listOf(['dev', 'prod-1']) } });
    await set.untilPhase('AwaitingApproval', third);
    expect((await set.app('prod-2').get()).metadata.deletionTimestamp).toBeUndefined();
    await set.patch({ metadata: { annotations: { 'tiphys.io/approvers': null } } });
    expect((await world.tiphys(['rollout', 'approve', set.name])).stderr).toContain(
      `Application ${set.name}-prod-2`,
    );
    await set.untilApps('dev', 'prod-1');
    await set.untilPhase('Complete', third);
  },
);

test.concurrent(
  'a hold keeps a sync and a heal off an app, outlasts a replace, shows, and ends by itself',
  async () => {
    const repo = await createRepo(release('1'));
    const app = await world.createApp({
      repo,
      source: { path: 'web' },
      syncPolicy: { automated: { selfHeal: true } },
    });
    await app.untilHealthy();
    const hold = (duration) => ana.tiphys(['app', 'hold', app.name, '--for', duration, '--reason', 'tuning']);
    expect(await hold('1h')).toMatchObject({ code: 0 });
    expect(await app.untilCondition('HeldWarning')).toMatch(
      new RegExp(`^Held by ${ana.username} until \\S+: tuning$`),
    );
    await world.until('it is replaced', async () => {
      const { metadata, ...rest } = await app.get();
      return world.client
        .replace({ ...rest, metadata: { ...metadata, annotations: {} } })
        .catch(() => undefined);
    });
    await edit(app, 'by hand');
    await repo.commit(release('2'));
    await app.refresh();
    expect((await world.tiphys(['app', 'list'])).stdout).toMatch(new RegExp(`${app.name} .*HeldWarning`));
    expect(await versionOf(app)).toBe('by hand');
    await hold('1s');
    await untilVersion(app, '2');
    const { metadata, status } = await app.untilHealthy();
    expect([metadata.annotations['tiphys.io/hold'], status.conditions]).toEqual([undefined, undefined]);
    expect(await world.tiphys(['app', 'wait', app.name, '--revision', 'f'.repeat(40)])).toMatchObject({
      code: 20,
      stderr: expect.stringContaining('has no commit'),
    });
  },
);

test.concurrent(
  "a sync in waves outlasts someone else's commit, and neither an undo nor a rename behind a gate costs a claim",
  async () => {
    const slow = deployment('web');
    Object.assign(slow.spec, { minReadySeconds: 2 });
    const late = configMap('late', {}, { annotations: { 'argocd.argoproj.io/sync-wave': '1' } });
    const repo = await createRepo({ ...release('1'), 'web/waves.yaml': [slow, late] });
    const set = await createSet(world, {
      repo,
      ids: ['prod'],
      spec: { strategy: rollingSync(stepFor('prod')) },
      appSpec: inWeb(repo),
      metadata: { annotations: { 'tiphys.io/approve-steps': '1' } },
    });
    const prod = set.app('prod');
    async function ship(revision) {
      await set.untilPhase('AwaitingApproval', revision);
      await repo.commit({ 'docs/note.md': revision });
      await prod.refresh();
      expect(await world.tiphys(['rollout', 'approve', set.name, '--no-diff'])).toMatchObject({ code: 0 });
      await set.untilPhase('Complete', revision);
    }
    await ship(await repo.head());
    const second = await repo.commit({ ...release('2'), 'web/data.yaml': claim('data') });
    await prod.refresh();
    await ship(second);
    const { uid } = (await prod.live('PersistentVolumeClaim', 'data')).metadata;
    await world.tiphys(['rollout', 'undo', set.name]);
    await set.untilCondition('RolloutState', 'Undone');
    // The approval of the undone release is used up, although the app's history has that release.
    const { revision } = (await prod.get()).status.history.at(-2);
    expect((await prod.sync({ revision })).message).toContain('This sync is ahead of the gate');
    expect(await versionOf(prod)).toBe('1');

    const third = await repo.commit(release('3'));
    await set.patch({ spec: { template: { metadata: { name: `${set.name}-new-{{id}}` } } } });
    await set.untilApps('prod', 'new-prod');
    await ship(third);
    await set.untilApps('new-prod');
    expect(await versionOf(prod)).toBe('3');
    const { metadata } = await prod.live('PersistentVolumeClaim', 'data');
    expect([metadata.uid, metadata.deletionTimestamp]).toEqual([uid, undefined]);
  },
);
