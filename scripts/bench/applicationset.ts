// A set of 1,000 apps against one of 100: generated, then rolled out in three steps. Arguments: other sizes.
// With --set-only the apps are not reconciled, and a run ends when the rollout has recorded its target for each.
import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { Annotation } from '../../src/model/names.ts';
import setUp from '../../test/support/global-setup.ts';
import {
  configMap,
  createRepo,
  listOf,
  privateCluster,
  privateTemporal,
  rollingSync,
  setManifest,
  startWorld,
  stepFor,
  type Live,
  type World,
} from '../../test/support/index.ts';
import { cpuSeconds } from './usage.ts';

const { values, positionals } = parseArgs({
  options: { 'set-only': { type: 'boolean' } },
  allowPositionals: true,
});
const setOnly = values['set-only'] === true;
const ENVS = ['dev', 'qa', 'prod'];
const MOST_TIMES = 12;
const LIMITS = { events: 51_200, historyKiB: 50 * 1024, payloadKiB: 2048, setKiB: 1536 };

function largestPayload(value: unknown): number {
  if (value instanceof Uint8Array) return value.length;
  return typeof value === 'object' && value !== null
    ? Math.max(0, ...Object.values(value).map(largestPayload))
    : 0;
}

async function largestHistories({ temporal }: World) {
  const largest = { runs: 0, events: 0, historyKiB: 0, payloadKiB: 0 };
  const query = "WorkflowType IN ('reconcileApplicationSet', 'rollOutApplicationSet')";
  for await (const { workflowId, runId } of temporal.workflow.list({ query })) {
    const handle = temporal.workflow.getHandle(workflowId, runId);
    const { historyLength, historySize = 0 } = await handle.describe();
    largest.runs++;
    largest.events = Math.max(largest.events, historyLength);
    largest.historyKiB = Math.max(largest.historyKiB, historySize / 1024);
    largest.payloadKiB = Math.max(largest.payloadKiB, largestPayload(await handle.fetchHistory()) / 1024);
  }
  return largest;
}

async function rollOut(world: World, count: number) {
  const ids = Array.from({ length: count }, (_, index) => `${ENVS[index % ENVS.length]}-${index}`);
  const repo = await createRepo(Object.fromEntries(ids.map((id) => [`${id}/app.yaml`, configMap(id)])));
  const destination = { name: 'in-cluster', namespace: await world.createNamespace() };
  const appSpec = { source: { repoURL: repo.url, path: '{{id}}' }, destination, syncPolicy: {} };
  const strategy = rollingSync(stepFor('dev'), stepFor('qa'), stepFor('prod', '25%'));
  const pid = world.workers[0]!.pid!;
  const [cpuBefore, startedAt] = [cpuSeconds(pid), performance.now()];
  const set = setManifest('fleet', { repo, appSpec, spec: { generators: listOf(ids), strategy } });
  if (setOnly)
    Object.assign(set.spec.template.metadata, { annotations: { [Annotation.skipReconcile]: 'true' } });
  await world.apply(set);
  const secondsUntil = async (condition: string) => {
    await world.kubectl(
      'wait',
      '-n',
      world.namespace,
      'applicationset/fleet',
      `--for=condition=${condition}`,
      '--timeout=1h',
    );
    return (performance.now() - startedAt) / 1000;
  };
  const generatedSeconds = await secondsUntil('ResourcesUpToDate');
  const rolledOutSeconds = await secondsUntil(`RolloutProgressing=${setOnly ? 'True' : 'False'}`);
  const workerCpuSeconds = cpuSeconds(pid) - cpuBefore;
  const deployed = (await world.list('ConfigMap', destination.namespace)).filter(({ metadata }) =>
    ids.includes(metadata.name),
  );
  if (!setOnly && deployed.length !== count)
    throw new Error(`only ${deployed.length} of ${count} apps were deployed`);
  const setKiB =
    JSON.stringify((await world.get('argoproj.io/ApplicationSet', 'fleet')) as Live).length / 1024;
  return {
    apps: count,
    generatedSeconds,
    rolledOutSeconds,
    workerCpuSeconds,
    ...(await largestHistories(world)),
    setKiB,
  };
}

async function measure(count: number) {
  const [cluster, temporal] = await Promise.all([privateCluster(), privateTemporal()]);
  try {
    const world = await startWorld({ cluster, temporal });
    return await rollOut(world, count).finally(() => world.close());
  } finally {
    await Promise.all([cluster.stop(), temporal.stop()]);
  }
}

const [few = 100, many = 1000] = positionals.map(Number);
const tearDown = await setUp();
try {
  console.log(`${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)} at the start`);
  const small = await measure(few);
  console.log(`${few} apps took ${small.rolledOutSeconds.toFixed(0)} s; now ${many}`);
  const large = await measure(many);
  const names = Object.keys(small) as (keyof typeof small)[];
  const round = (value: number) => Number(value.toFixed(1));
  const rowOf = (name: keyof typeof small) => ({
    small: round(small[name]),
    large: round(large[name]),
    times: round(large[name] / small[name]),
  });
  console.table(Object.fromEntries(names.map((name) => [name, rowOf(name)])));
  const costs = ['generatedSeconds', 'rolledOutSeconds', 'workerCpuSeconds'] as const;
  const over = [
    ...costs.filter((name) => large[name] / small[name] > (MOST_TIMES * many) / few / 10),
    ...(Object.keys(LIMITS) as (keyof typeof LIMITS)[]).filter((name) => large[name] > LIMITS[name]),
  ];
  console.log(over.length === 0 ? 'Within all limits.' : `Over the limit: ${over.join(', ')}`);
  process.exitCode = over.length === 0 ? 0 : 1;
} finally {
  await tearDown();
}
