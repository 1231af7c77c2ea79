import { setTimeout as sleep } from 'node:timers/promises';
import { untilAborted } from '../bounds/until-aborted.ts';
import type { Dependencies } from '../engine/context.ts';
import { createActivities } from '../activities/index.ts';
import { clientFromKubeconfig } from '../kube/connect.ts';
import type { Logger } from '../messages/logger.ts';
import { createArgoCdGuard } from '../argocd/guard.ts';
import { takeOver } from '../argocd/take-over.ts';
import { labelClusterVersions } from '../argocd/version-label.ts';
import { findRedis, type RedisOptions } from '../argocd/server/find-redis.ts';
import { createRedisLink } from '../argocd/server/redis-link.ts';
import { createServerViews } from '../argocd/server/views.ts';
import { createDependencies, type EngineOptions } from '../engine/create.ts';
import type { Fleet, Shard } from './triggers/fleet.ts';
import { type Address, healthRoutes, serve } from './http/server.ts';
import { createMetrics } from './http/metrics.ts';
import { wakeForEvent } from './triggers/pushes.ts';
import { createReadiness, type Readiness, untilInstalled } from './readiness.ts';
import { createReporter } from './reporter.ts';
import { endOldRuns } from './temporal/end-old-runs.ts';
import { createTemporalWorker, installRuntime } from './temporal/worker.ts';
import type { TemporalOptions } from './temporal/client.ts';
import { createTemporalLink, type TemporalLink } from './temporal/link.ts';
import { startTriggers, type Triggers } from './triggers/start.ts';
import { createWaker } from './triggers/waker.ts';
import { webhookRoutes } from './webhooks/routes.ts';

const TEMPORAL_CHECK_MS = 2000;
/** Temporal's index of open runs may lack the newest for this long. */
const INDEX_LAG_MS = 10_000;

export interface WorkerOptions extends EngineOptions, TemporalOptions, RedisOptions {
  readonly taskQueue: string;
  readonly listen: Address;
  readonly shard: Shard;
  readonly applicationNamespaces: readonly string[];
  readonly pollInterval?: number;
}

interface Surroundings {
  readonly logger: Logger;
  readonly readiness: Readiness;
  readonly signal: AbortSignal;
}

/** With Temporal's database, the wakes that it held are lost. The cluster still says what is to be done. */
async function watchTemporal(
  temporal: TemporalLink,
  first: string,
  triggers: Triggers,
  surroundings: Surroundings,
): Promise<never> {
  for (let known = first; ;) {
    await sleep(TEMPORAL_CHECK_MS, undefined, { signal: surroundings.signal });
    const id = await surroundings.readiness.waitFor('Temporal', () => temporal.check());
    if (id !== known) triggers.wakeAll("Temporal's database is a new one");
    known = id;
  }
}

/** Runs until the signal aborts. */
export async function runWorker(flags: WorkerOptions, logger: Logger, signal: AbortSignal): Promise<void> {
  const { namespace, shard } = flags;
  const readiness = createReadiness(logger, signal);
  const surroundings = { logger, readiness, signal };
  const connection = clientFromKubeconfig(flags.kubeconfig, { context: flags.context });
  const home = connection.scoped({ signal });
  const temporal = createTemporalLink(flags, logger);
  const { client } = temporal;

  // It answers health checks while it waits for the rest.
  let running: { dependencies: Dependencies; fleet: Fleet } | undefined;
  const metrics = createMetrics(() => running?.fleet);
  const webhook = webhookRoutes(
    { home, namespace, logger },
    (event, reason) => running && wakeForEvent(running.dependencies, running.fleet, event, reason),
  );
  const health = healthRoutes(() => [...(running ? [] : ['starting']), ...readiness.problems()]);
  logger.info(
    { address: await serve(health.route('/', metrics.routes).route('/', webhook), flags.listen, signal) },
    'listening',
  );

  const [temporalId] = await Promise.all([
    readiness.waitFor('Temporal', () => temporal.check()),
    untilInstalled(home, readiness),
  ]);
  const guard = createArgoCdGuard(readiness, logger);
  const options = await takeOver(flags, { home, guard, ...surroundings });

  const report = createReporter(connection.scoped(guard), logger, metrics.reporter);
  const redis = createRedisLink(() => findRedis(home, options, process.env), logger);
  void redis.maintain();
  const viewers = createServerViews(redis, logger);
  const parts = { connection, logger, report, beforeWrite: guard.beforeWrite };
  const dependencies = { ...createDependencies(options, parts), viewers };
  const taskQueue = shard.count === 1 ? options.taskQueue : `${options.taskQueue}-${shard.index}`;
  const endOld = async (): Promise<number> => {
    const runs = await readiness.waitFor('Temporal', () => endOldRuns(client, taskQueue));
    if (runs > 0) logger.info({ runs }, 'ended the open runs of an earlier release');
    return runs;
  };
  await endOld();
  installRuntime(logger);
  const activities = createActivities(dependencies);
  const worker = await readiness.waitFor('Temporal', () =>
    createTemporalWorker(options, taskQueue, activities),
  );
  temporal.attach(worker);
  const waker = createWaker({ client, taskQueue, logger, signal });

  await worker.runUntil(async () => {
    const { applicationNamespaces, pollInterval: pollIntervalMs } = options;
    const wanted = { dependencies, waker, readiness, shard, applicationNamespaces, pollIntervalMs, signal };
    const triggers = await untilAborted(startTriggers({ ...wanted, onApp: viewers.onApp }), signal);
    viewers.start(dependencies, triggers.fleet, signal);
    if (shard.index === 0) void labelClusterVersions(dependencies, signal);
    running = { dependencies, fleet: triggers.fleet };
    logger.info({ namespace, taskQueue, apps: triggers.fleet.apps().length }, 'ready');
    await Promise.all([
      watchTemporal(temporal, temporalId, triggers, surroundings),
      sleep(INDEX_LAG_MS, undefined, { signal })
        .then(endOld)
        .then((runs) => runs > 0 && triggers.wakeAll('Tiphys was upgraded')),
    ]);
  });
}
