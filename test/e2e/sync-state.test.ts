import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, test } from 'vitest';
import { admitWith } from '../support/admission.ts';
import { endHook, heldHook, untilWaiting } from '../support/held-hook.ts';
import { type App, configMap, createRepo, deployment, job, useWorld } from '../support/index.ts';
import { type Call, refusal, startProxy } from '../support/proxy.ts';

/** The query for failing apps, as docs/operating.md gives it. */
const ATTENTION_QUERY = 'WorkflowType="flagApplication" AND ExecutionStatus="Running"';

const world = await useWorld({ worker: false });
const proxy = await startProxy(world.cluster);
afterAll(() => proxy.close());
await world.startWorker({ env: { TIPHYS_KUBECONFIG: proxy.kubeconfigFor('worker') } });

const writes: Call[] = [];
/** Requests that hold one of these texts are delayed by 100 ms, or refused. */
const [far, refused] = [new Set<string>(), new Set<string>()];
proxy.intercept = async (call, send) => {
  const isAbout = (texts: Set<string>) => [...texts].some((text) => (call.url + call.body).includes(text));
  if (call.writes && isAbout(refused)) return refusal(403, 'Forbidden');
  if (isAbout(far)) await sleep(100);
  const answer = await send();
  if (call.writes && answer.status < 300) writes.push(call);
  return answer;
};
const creations = (app: App, resource: string) =>
  writes.filter(({ method, url }) => method === 'POST' && url.includes(`${app.target}/${resource}`)).length;

const argo = (name: string, value: string | number) => ({
  annotations: { [`argocd.argoproj.io/${name}`]: String(value) },
});
const inWave = (name: string, wave: number) => configMap(name, {}, argo('sync-wave', wave));
const rerun = job('rerun', {}, argo('sync-options', 'Replace=true,Force=true'));
const cronJob = (name: string, schedule = '0 0 1 1 *') => ({
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { name },
  spec: { schedule, suspend: true, jobTemplate: { spec: job(name).spec } },
});
const messagesOf = (state: any) => state.syncResult.resources.map(({ message }: any) => message);

describe.concurrent('a plan', () => {
  test('stays as it was made when the options change in mid-sync', async ({ expect }) => {
    const repo = await createRepo({ 'all.yaml': [inWave('w0', 0), inWave('old', 1)] });
    const app = await world.createApp({ repo, syncPolicy: { automated: { prune: true } } });
    await app.untilHealthy();
    const held = { ...heldHook('w2'), metadata: { ...heldHook('w2', 'Sync').metadata } };
    Object.assign(held.metadata.annotations, argo('sync-wave', 2).annotations);
    const revision = await repo.commit({
      'all.yaml': [inWave('w0', 0), held, inWave('w4', 4), inWave('w6', 6)],
    });
    await app.refresh();
    await world.until('wave 2 runs', () => app.live('Pod', 'w2'));
    await untilWaiting(world, app);
    await app.patch({ spec: { syncPolicy: { syncOptions: ['PruneLast=true'] } } });
    await app.refresh();
    await untilWaiting(world, app);
    expect((await app.get())!.status!.operationState!.phase).toBe('Running');
    expect([await app.live('ConfigMap', 'w4'), await app.live('ConfigMap', 'w6')]).toEqual([
      undefined,
      undefined,
    ]);
    await endHook(world, app, 'w2');
    const { status } = await app.untilHealthy(revision);
    expect(status!.operationState!.syncResult!.resources!.map(({ name }) => name)).toEqual([
      'w0',
      'old',
      'w2',
      'w4',
      'w6',
    ]);
  });
});

describe.concurrent('a write is not cut off to be run again', () => {
  test('behind an admission webhook that takes 4 s', async ({ expect, onTestFinished }) => {
    const repo = await createRepo({ 'all.yaml': [rerun, cronJob('nightly')] });
    const app = await world.createApp({ repo, syncPolicy: {} });
    await app.sync();
    onTestFinished(await admitWith(world, app.target, ['cronjobs'], ({ dryRun }) => dryRun || sleep(4000)));
    await repo.commit({ 'all.yaml': [rerun, cronJob('nightly', '0 1 1 1 *')] });
    expect(messagesOf(await app.sync())).toEqual([
      'job.batch/rerun replaced',
      'cronjob.batch/nightly configured',
    ]);
    expect(creations(app, 'jobs')).toBe(2);
  });

  test('when its result cannot be recorded for long', async ({ expect }) => {
    const app = await world.createApp({ repo: await createRepo({ 'all.yaml': rerun }), syncPolicy: {} });
    await app.sync();
    const result = `"namespace":"${app.target}","name":"rerun","syncPhase":"Sync"`;
    await app.patch({ status: { operationState: null } });
    refused.add(result);
    const synced = app.sync();
    await app.untilCondition('SyncError');
    refused.delete(result);
    expect([messagesOf(await synced), creations(app, 'jobs')]).toEqual([['job.batch/rerun replaced'], 2]);
  });

  test('between the delete and the create of a Force, by a termination', async ({ expect }) => {
    const forced = configMap('a', {}, argo('sync-options', 'Replace=true,Force=true'));
    const app = await world.createApp({ repo: await createRepo({ 'all.yaml': forced }), syncPolicy: {} });
    await app.sync();
    const hold = (finalizers: string[] | null) =>
      world.patch('ConfigMap', 'a', { metadata: { finalizers } }, app.target);
    const { uid } = (await hold(['example.com/hold'])).metadata;
    const synced = app.sync();
    await world.until(
      'it is being deleted',
      () => app.live('ConfigMap', 'a'),
      (live) => live.metadata.deletionTimestamp,
    );
    await app.patch({ status: { operationState: { phase: 'Terminating' } } });
    await app.refresh();
    await hold(null);
    await synced;
    expect((await app.live('ConfigMap', 'a'))?.metadata.uid ?? uid).not.toBe(uid);
  });

  test('in a large wave on a cluster 100 ms away', async ({ expect }) => {
    const many = Array.from({ length: 290 }, (_, index) => cronJob(`c${index}`));
    const app = await world.createApp({
      repo: await createRepo({ 'all.yaml': [rerun, ...many] }),
      syncPolicy: {},
    });
    far.add(app.target).add(app.name);
    const state = await app.sync();
    expect(messagesOf(state).filter((message: string) => message.endsWith(' created'))).toHaveLength(291);
    expect([state.phase, creations(app, 'jobs'), creations(app, 'cronjobs')]).toEqual(['Succeeded', 1, 290]);
    await app.delete();
  });
});

describe.concurrent('an operation', () => {
  test('that is automated sets the operation field until its last retry has ended', async ({ expect }) => {
    const repo = await createRepo({
      'all.yaml': [
        heldHook('migrate'),
        job('check', { outcome: 'fail' }, argo('hook', 'PostSync')),
        configMap('a'),
      ],
    });
    const retry = { limit: 1, backoff: { duration: '1h' } };
    const app = await world.createApp({ repo, syncPolicy: { automated: {}, retry } });
    await untilWaiting(world, app);
    const request = { initiatedBy: { automated: true }, sync: { revision: await repo.head() } };
    expect((await app.get())!.operation).toMatchObject(request);
    await endHook(world, app, 'migrate');
    const retrying = await app.until(
      'waits for its retry',
      ({ status }) => status?.operationState?.retryCount,
    );
    expect(retrying.operation).toMatchObject(request);
    await app.patch({ status: { operationState: { phase: 'Terminating' } } });
    const ended = await app.until('has ended', ({ status }) => status?.operationState?.phase === 'Failed');
    expect([ended.operation, creations(app, 'pods')]).toEqual([undefined, 1]);
  });

  test('runs a hook once although a webhook refuses to record its success', async ({
    expect,
    onTestFinished,
  }) => {
    const app = await world.createApp({
      repo: await createRepo({ 'all.yaml': [heldHook('migrate'), configMap('a')] }),
    });
    await untilWaiting(world, app);
    let refusesUntil: number | undefined;
    const decide = ({ name, object }: any) => {
      if (name !== app.name || object.status.operationState.syncResult.resources[0].hookPhase === 'Running')
        return undefined;
      refusesUntil ??= Date.now() + 2000;
      return Date.now() < refusesUntil ? 'not now' : undefined;
    };
    onTestFinished(await admitWith(world, world.namespace, ['applications'], decide));
    await endHook(world, app, 'migrate');
    const { status } = await app.untilHealthy();
    expect([typeof refusesUntil, status!.operationState!.retryCount, creations(app, 'pods')]).toEqual([
      'number',
      undefined,
      1,
    ]);
  });

  test('says so when our own Secret cannot be written, and goes on when it can', async ({ expect }) => {
    const repo = await createRepo({ 'all.yaml': [inWave('a', 0), inWave('b', 1)] });
    const app = await world.createApp({ repo, syncPolicy: {} });
    const owned = `"name":"${app.name}","uid":"${(await app.get())!.metadata.uid}"}]`;
    refused.add(owned);
    await app.patch({ operation: { sync: {} } });
    const cause = /cannot write the Secret .*tiphys-plan-.*Forbidden/;
    expect(await app.untilCondition('SyncError')).toMatch(cause);
    expect((await app.refresh()).status!.conditions![0]!.message).toMatch(cause);
    expect((await world.tiphys(['app', 'why', app.name])).stdout).toMatch(cause);
    refused.delete(owned);
    await app.refresh();
    const { status } = await app.untilHealthy();
    expect([status!.conditions, status!.operationState!.retryCount]).toEqual([undefined, undefined]);
  });

  test('is terminated by Cancel in Temporal', async ({ expect }) => {
    const app = await world.createApp({
      repo: await createRepo({ 'all.yaml': [heldHook('migrate'), configMap('a')] }),
    });
    const run = await untilWaiting(world, app);
    await run.cancel();
    const { status } = await app.until('has ended', (found) => found.status?.conditions?.length);
    expect(status!.operationState).toMatchObject({ phase: 'Failed', message: 'Operation terminated' });
    const closed = await world.until(
      'the run closes',
      () => run.describe(),
      ({ closeTime }) => closeTime,
    );
    expect(closed.status.name).toBe('CANCELLED');
    expect([await app.live('ConfigMap', 'a'), creations(app, 'pods')]).toEqual([undefined, 1]);
  });
});

describe.concurrent('a status', () => {
  test('with entries that name no object, or a damaged record, is mended', async ({ expect }) => {
    const app = await world.createApp({ repo: await createRepo({ 'a.yaml': configMap('a') }) });
    const { resources } = (await app.untilHealthy()).status!;
    const bad = [{ name: 'a/b' }, { name: '..' }, { namespace: 'Not One' }, { version: '.' }, { kind: '' }];
    const operation = { info: [{ name: 'tiphys.io/record', value: '{"version":2' }] };
    await app.patch({
      status: {
        resources: bad.map((fields, index) => ({ ...resources![0], name: `x${index}`, ...fields })),
        operationState: { operation },
      },
    });
    const { status } = await app.refresh();
    expect([status!.sync!.status, status!.conditions, status!.resources, status!.history!.length]).toEqual([
      'Synced',
      undefined,
      resources,
      1,
    ]);
  });

  test('that is failing is listed by one query in Temporal until it is well, and its refresh shows as Failed', async ({
    expect,
  }) => {
    const repo = await createRepo({ 'web.yaml': [deployment('web'), job('load', { outcome: 'fail' })] });
    const app = await world.createApp({ repo });
    const find = async (query: string) => {
      const own = `${query} AND TiphysApp="${world.namespace}/${app.name}"`;
      for await (const run of world.temporal.workflow.list({ query: own })) return [run];
      return [];
    };
    const untilFound = async (query: string) =>
      (
        await world.until(
          query,
          () => find(query),
          (runs) => runs.length,
        )
      )[0]!;
    await untilFound(`${ATTENTION_QUERY} AND TiphysOutcome="Degraded"`);
    const { workflowId, runId } = await untilFound(
      'WorkflowType="refreshApplication" AND ExecutionStatus="Failed"',
    );
    const failure = await world.temporal.workflow
      .result(workflowId, runId)
      .catch((error) => error.cause.message);
    expect(failure).toMatch(/Job .*\/load is Degraded: .*backoff limit/);
    await repo.commit({ 'web.yaml': deployment('web') });
    await app.refresh();
    await world.until(
      'it is not listed',
      () => find(ATTENTION_QUERY),
      (runs) => runs.length === 0,
    );
  });
});
