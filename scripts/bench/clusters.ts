// npm run bench:clusters [-- --clusters 100 --settle-seconds 60]: a worker's memory with one cluster, and with many.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { eachOf } from '../../src/engine/destination/live.ts';
import { createRepo, type Files } from '../../test/support/git.ts';
import { configMap, deployment } from '../../test/support/objects.ts';
import { hardware } from './session.ts';
import { namesOf } from './sources.ts';
import { withStage } from './stage.ts';

const { values } = parseArgs({
  options: {
    clusters: { type: 'string', default: '100' },
    'settle-seconds': { type: 'string', default: '60' },
  },
});
const names = namesOf('site', Number(values.clusters));
const settleSeconds = Number(values['settle-seconds']);

/** Each version changes all three objects, so that a sync needs their schemas. */
function filesOf(version: number): Files {
  const objectsOf = (name: string): object[] => [
    configMap(name, { version: String(version) }),
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name },
      spec: { selector: { app: name }, ports: [{ port: 80, targetPort: 8000 + version }] },
    },
    deployment(name, { image: `example/app:${version}` }),
  ];
  return Object.fromEntries(names.map((name) => [`${name}/all.yaml`, objectsOf(name)]));
}

console.log(
  'Each cluster is a TLS address of one API server, and has one app of a Deployment, a Service and a ConfigMap.',
  'All apps are deployed at once, and then changed by one commit.',
);
await withStage({ controllers: true }, async (stage) => {
  const repo = await createRepo(filesOf(0));
  const worker = await stage.startWorker();
  let served = 0;
  for (const count of [1, names.length]) {
    const [startedAt, cpuBefore] = [performance.now(), worker.cpuSeconds()];
    const added = names.slice(served, count);
    served = count;
    await eachOf(added, (name) => stage.addCluster(name));
    await eachOf(added, (name) => stage.addApp(name, repo.url, name));
    await stage.untilHealthy(count, await repo.head());
    const revision = await repo.commit(filesOf(count));
    await stage.refresh(names.slice(0, count));
    await stage.untilHealthy(count, revision);
    const seconds = (performance.now() - startedAt) / 1000;
    const cpu = worker.cpuSeconds() - cpuBefore;
    await sleep(settleSeconds * 1000);
    console.log(
      `${count} of ${names.length} clusters, in ${seconds.toFixed(1)} s and ${cpu.toFixed(1)} CPU s: peak ${worker.peak()} MiB;`,
      `${settleSeconds} s later, ${worker.resident()} MiB resident and ${await worker.liveHeap()} MiB of live heap`,
    );
  }
});
console.log(hardware());
