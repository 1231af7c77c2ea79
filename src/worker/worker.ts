import manifest from '../../package.json' with { type: 'json' };
import { readHealthFolder } from '../engine/health/script-folder.ts';
import { readPlugins } from '../render/tools/plugin-files.ts';
import { digestOf } from '../formats/digest.ts';
import { untilAborted } from '../concurrency/until-aborted.ts';
import type { Dependencies } from '../engine/context.ts';
import { createActivities } from '../activities/index.ts';
import { clientFromKubeconfig } from '../kube/connect.ts';
import type { Logger } from '../messages/logger.ts';
import { createArgoCdGuard } from '../argocd/guard.ts';
import { takeOver } from '../argocd/take-over.ts';
import { labelClusterVersions } from '../argocd/version-label.ts';
import { findRedis } from '../argocd/server/find-redis.ts';
import { createRedisLink } from '../argocd/server/redis-link.ts';
import { createServerViews } from '../argocd/server/views.ts';
import { createDependencies } from '../engine/create.ts';
import type { AppListener } from './triggers/applications.ts';
import type { Fleet } from './triggers/fleet.ts';
import { healthRoutes, serve } from './http/server.ts';
import { startEvents } from './events/index.ts';
import { createMetrics } from './http/metrics.ts';
import { wakeForEvent } from './triggers/pushes.ts';
import { createReadiness, untilInstalled } from './readiness.ts';
import { answerTrials } from './answer-trial.ts';
import { HEARTBEAT_MS } from '../state/heartbeats.ts';
import { createHeartbeat } from './heartbeat.ts';
import { repeat } from './repeat.ts';
import { workerIdentity } from './temporal/own-queue.ts';
import { claimQueue, reviewQueue, watchTemporal } from './temporal/upkeep.ts';
import { serveQueue } from './temporal/worker.ts';
import type { WorkerOptions } from './options.ts';
import { createTemporalLink } from './temporal/link.ts';
import { startTriggers } from './triggers/start.ts';
import { createWaker } from './triggers/waker.ts';
import { webhookRoutes } from './webhooks/routes.ts';

/**
 * Runs a worker until the signal aborts. It serves health checks, waits for Temporal and the CRDs, takes over
 * from Argo CD, and then runs the triggers and the workflows.
 */
export async function runWorker(flags: WorkerOptions, logger: Logger, signal: AbortSignal): Promise<void> {
  const { namespace, shard } = flags;
  const readiness = createReadiness(logger, signal);
  const surroundings = { logger, readiness, signal };
  const connection = clientFromKubeconfig(flags.kubeconfig, { context: flags.context });
  const home = connection.scoped({ signal });
  const temporal = createTemporalLink(flags, logger);

  // Undefined during start-up. The HTTP server starts first, so that it can answer health checks meanwhile.
  let running: { dependencies: Dependencies; fleet: Fleet } | undefined;
  const metrics = createMetrics(
    () => running?.fleet,
    () => (running ? events.backlogs() : []),
  );
  const webhook = webhookRoutes(
    { home, namespace, logger },
    (event, reason) => running && wakeForEvent(running.dependencies, running.fleet, event, reason),
  );
  const health = healthRoutes(() => [...(running ? [] : ['starting']), ...readiness.problems()]);
  logger.info(
    { address: await serve(health.route('/', metrics.routes).route('/', webhook), flags.listen, signal) },
    'listening',
  );

  void answerTrials(flags, { home, temporal, readiness, logger }, signal);
  const [temporalId] = await Promise.all([
    readiness.waitFor('Temporal', () => temporal.check()),
    untilInstalled(home, readiness),
  ]);
  const guard = createArgoCdGuard(readiness, logger);
  const options = await takeOver(flags, { home, guard, ...surroundings });

  const redis = createRedisLink(() => findRedis(home, options, process.env), logger);
  void redis.maintain();
  const viewers = createServerViews(redis, logger);
  const parts = { connection, logger, beforeWrite: guard.beforeWrite };
  const watchedApps = (): Fleet | undefined => running?.fleet;
  // An unreadable folder changes the digest. The refreshes that follow from that report the error.
  const scripts = options.healthScripts && (await readHealthFolder(options.healthScripts).catch(() => []));
  const plugins =
    options.pluginDir &&
    (await Promise.resolve(options.pluginDir)
      .then(readPlugins)
      .catch(() => []));
  const rulesVersion = digestOf([manifest.version, scripts, plugins]);
  const engine = {
    ...createDependencies(options, parts),
    viewers,
    watchedApps,
    rulesVersion,
    meters: metrics.meters,
  };
  const taskQueue = shard.count === 1 ? options.taskQueue : `${options.taskQueue}-${shard.index}`;
  const identity = await readiness.waitFor('the API server', () => workerIdentity(home, namespace));
  const queue = { temporal, taskQueue, namespace, identity, ...surroundings };
  await claimQueue(queue);
  const waker = createWaker({ client: temporal.client, taskQueue, namespace, logger, signal });
  const events = startEvents(engine, { waker, shard, count: metrics.count, fleetOf: watchedApps, signal });
  const { dependencies, onSet } = events;
  const onApp: AppListener = (before, after) =>
    [viewers, events].forEach((each) => each.onApp(before, after));

  async function runTriggers(): Promise<void> {
    const { applicationNamespaces, pollInterval: pollIntervalMs } = options;
    const wanted = { dependencies, waker, readiness, shard, applicationNamespaces, pollIntervalMs, signal };
    const triggers = await untilAborted(startTriggers({ ...wanted, onApp, onSet }), signal);
    running = { dependencies, fleet: triggers.fleet };
    viewers.start(dependencies, triggers.fleet, signal);
    if (shard.index === 0) void labelClusterVersions(dependencies, signal);
    const beat = createHeartbeat({ home: home.scoped(guard), namespace, shard, readiness, logger });
    await beat();
    void repeat(HEARTBEAT_MS, signal, beat);
    logger.info({ namespace, taskQueue, apps: triggers.fleet.apps().length }, 'ready');
    const wakeAll = (reason: string): void => [triggers, events].forEach((each) => each.wakeAll(reason));
    await Promise.all([
      watchTemporal(queue, temporalId, { ...triggers, wakeAll }),
      reviewQueue(queue, waker),
    ]);
  }

  // On shutdown, the triggers stop at once, and running steps get a short grace period.
  await Promise.all([
    serveQueue(options, queue, createActivities(dependencies)),
    runTriggers().catch((error: unknown) => {
      if (!signal.aborted) throw error;
    }),
  ]);
}
