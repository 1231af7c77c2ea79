import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/workspace/limits.ts';
import {
  type App,
  configMap,
  createRepo,
  footprintOf,
  FULL_SIZES,
  listRuns,
  secondsSince,
  useWorld,
} from '../support/index.ts';

// Together more than a worker has slots for workflow tasks.
const APPS_EACH = FULL_SIZES ? 50 : 18;
const world = await useWorld({ patienceMs: 240_000 });
const [worker] = world.workers;

/** Accepts connections and never answers. */
async function silentServer() {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
    socket.resume();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const close = () => server.close() && sockets.forEach((socket) => socket.destroy());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, sockets, close };
}

/** An app of its own, and a way to take it through one commit and give the seconds that this took. */
async function bystander() {
  const repo = await createRepo({ 'a.yaml': configMap('a') });
  const app = await world.createApp({ repo: await repo.serve() });
  await app.untilHealthy();
  return async () => {
    const revision = await repo.commit({ 'a.yaml': configMap('a', { at: String(performance.now()) }) });
    const start = performance.now();
    await app.refresh();
    await app.untilHealthy(revision);
    return secondsSince(start);
  };
}

const spread = (seconds: number[]) => {
  const sorted = seconds.toSorted((a, b) => a - b);
  return { commits: sorted.length, median: sorted[sorted.length >> 1], worst: sorted.at(-1) };
};

test(
  'a cluster and a Git server that never answer hold up only their own apps',
  { timeout: 900_000 },
  async ({ annotate }) => {
    const [cluster, git, followCommit] = [await silentServer(), await silentServer(), await bystander()];
    const before = [await followCommit()];
    await world.registerCluster('silent', { ...world.cluster, server: cluster.url });
    const repo = await createRepo({ 'a.yaml': configMap('a') });
    const on = (name: string) => ({ destination: { name, namespace: world.namespace } });
    const stuck: App[] = [];
    for (let index = 0; index < APPS_EACH; index++) {
      stuck.push(await world.createApp({ repo, spec: on('silent') }));
      stuck.push(await world.createApp({ repo: { url: `${git.url}/${index}.git` }, spec: on('in-cluster') }));
    }

    const peak = { workflows: 0, clusterSockets: 0, gitSockets: 0, children: 0, mebibytes: 0 };
    const during: number[] = [];
    async function commitAndMeasure() {
      during.push(await followCommit());
      const now = {
        workflows: (await listRuns(world, { open: true })).length,
        clusterSockets: cluster.sockets.size,
        gitSockets: git.sockets.size,
        ...(await footprintOf(worker!.pid)),
      };
      for (const key of Object.keys(peak) as (keyof typeof peak)[]) peak[key] = Math.max(peak[key], now[key]);
    }
    // A step that waits as a regular activity holds nothing that another app needs.
    const unseen = new Set(stuck.map(({ name }) => name));
    await world.until('a step of each app has stepped aside', async () => {
      await commitAndMeasure();
      for (const name of unseen) {
        const { events } = await world.temporal.workflow
          .getHandle(`refresh/${world.namespace}/${name}`)
          .fetchHistory();
        if (events?.some((event) => event.activityTaskScheduledEventAttributes)) unseen.delete(name);
      }
      return unseen.size === 0;
    });
    // Long enough for several rounds of timeouts and new tries.
    for (const end = performance.now() + (FULL_SIZES ? 180_000 : 0); performance.now() < end;)
      await commitAndMeasure();
    await commitAndMeasure();
    await annotate(JSON.stringify({ ...peak, before: spread(before), during: spread(during) }));

    expect(peak.workflows).toBeLessThanOrEqual(stuck.length + 4);
    expect(peak.clusterSockets).toBeLessThanOrEqual(8);
    expect(peak.gitSockets).toBeLessThanOrEqual(LIMITS.callsPerHost);
    // A program that runs long has a guard beside it.
    expect(peak.children).toBeLessThanOrEqual(2 * LIMITS.callsPerHost + 4);
    expect(Math.min(peak.clusterSockets, peak.gitSockets)).toBeGreaterThan(0);

    if (!FULL_SIZES) for (const server of [cluster, git]) server.close();
    for (const app of stuck) {
      const cause = FULL_SIZES ? /no answer from|does not answer|did not finish|too slow/ : /127\.0\.0\.1/;
      expect(await app.untilCondition('ComparisonError')).toMatch(cause);
      await app.delete();
    }
    for (const server of [cluster, git]) server.close();
  },
);

test('a controller that undoes every self-heal is met with ever longer pauses', async ({ annotate }) => {
  const followCommit = await bystander();
  const app = await world.createApp({
    repo: await createRepo({ 'a.yaml': configMap('a', { owner: 'git' }) }),
  });
  await app.untilHealthy();
  const heals = new Map<number, { startedAt: string; finishedAt?: string }>();
  const fought = FULL_SIZES ? 5 : 3;
  let blows = 0;
  const fight = world.until(`self-heal ${fought} has begun`, async () => {
    await world.patch('ConfigMap', 'a', { data: { owner: `rival ${blows++}` } }, app.target);
    const state = (await app.get())?.status?.operationState;
    if (state) heals.set(state.operation.sync?.autoHealAttemptsCount ?? 0, state);
    return heals.has(fought);
  });
  await Promise.all([fight, followCommit()]);

  const pauses = [...heals].flatMap(([count, { finishedAt }]) => {
    const next = heals.get(count + 1);
    return count > 0 && finishedAt && next
      ? [{ count, seconds: (Date.parse(next.startedAt) - Date.parse(finishedAt)) / 1000 }]
      : [];
  });
  await annotate(JSON.stringify({ blows, pauses }));
  expect(pauses.at(-1)?.count).toBe(fought - 1);
  for (const { count, seconds } of pauses) expect(seconds).toBeGreaterThanOrEqual(2 * 3 ** (count - 1));
  expect((await listRuns(world, { app: app.name, open: true })).length).toBeLessThanOrEqual(2);
});
