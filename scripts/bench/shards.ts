// npm run bench:shards [-- --apps 5000 --clusters 4 --shards 4 --objects 2]: a large fleet on one worker, then split.
// `--most-seconds` ends the wait for the apps, and the rest is measured on the fleet as it then is.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { eachOf } from '../../src/engine/destination/live.ts';
import { createRepo } from '../../test/support/git.ts';
import { configMap } from '../../test/support/objects.ts';
import { hardware } from './session.ts';
import { namesOf } from './sources.ts';
import { type Stage, withStage } from './stage.ts';

const REPORT_EVERY_S = 30;

const { values } = parseArgs({
  options: {
    apps: { type: 'string', default: '5000' },
    clusters: { type: 'string', default: '4' },
    shards: { type: 'string', default: '4' },
    objects: { type: 'string', default: '2' },
    'most-seconds': { type: 'string', default: '3000' },
  },
});
const apps = namesOf('app', Number(values.apps));
const clusters = namesOf('site', Number(values.clusters));
const [shards, objects] = [Number(values.shards), Number(values.objects)];

async function deploy(stage: Stage): Promise<void> {
  const objectsOf = (app: string): object[] => namesOf(app, objects).map((name) => configMap(name, { app }));
  const repo = await createRepo(Object.fromEntries(apps.map((app) => [`${app}/all.yaml`, objectsOf(app)])));
  const revision = await repo.head();
  await eachOf([...clusters.entries()], ([index, name]) => stage.addCluster(name, index % shards));
  const worker = await stage.startWorker();
  console.log(`With no app: ${worker.resident()} MiB resident, ${await worker.liveHeap()} MiB of live heap`);

  const startedAt = performance.now();
  const seconds = (): number => Math.round((performance.now() - startedAt) / 1000);
  const timeIsUp = sleep(Number(values['most-seconds']) * 1000, undefined, { ref: false });
  let reported = 0;
  const timer = setInterval(() => {
    const healthy = stage.healthyAt(revision);
    const rate = ((healthy - reported) / REPORT_EVERY_S).toFixed(1);
    reported = healthy;
    console.log(`  ${seconds()} s: ${healthy} healthy, ${rate} a second, ${worker.resident()} MiB resident`);
  }, REPORT_EVERY_S * 1000).unref();
  await eachOf([...apps.entries()], ([index, name]) =>
    stage.addApp(name, repo.url, clusters[index % clusters.length]!),
  );
  await Promise.race([stage.untilHealthy(apps.length, revision), timeIsUp]);
  clearInterval(timer);
  console.log(
    `${stage.healthyAt(revision)} of ${apps.length} apps are healthy after ${seconds()} s on one worker:`,
    `${Math.round(worker.cpuSeconds())} CPU s, peak ${worker.peak()} MiB, ${await worker.liveHeap()} MiB of live heap`,
  );
  await worker.stop();
}

async function restartAs(stage: Stage, shard: string): Promise<void> {
  const worker = await stage.startWorker(`--shard=${shard}`);
  console.log(
    `  --shard ${shard}: ${worker.apps} apps, peak ${worker.peak()} MiB, ${await worker.liveHeap()} MiB of live heap`,
  );
  await worker.stop();
}

console.log(
  `${apps.length} small apps (ConfigMaps in each: ${objects}), all created at once, on ${clusters.length} clusters`,
  'that are TLS addresses of one API server. Temporal is its dev server, on SQLite.',
);
await withStage({ controllers: false }, async (stage) => {
  await deploy(stage);
  console.log('Workers started on that fleet, one at a time, when they are ready:');
  for (let index = 0; index < shards; index++) await restartAs(stage, `${index}/${shards}`);
  await restartAs(stage, '0/1');
});
console.log(hardware());
