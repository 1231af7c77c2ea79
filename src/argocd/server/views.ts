import { setTimeout as sleep } from 'node:timers/promises';
import { type Dependencies, type Findings, type Viewers, standaloneContext } from '../../engine/context.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Logger } from '../../messages/logger.ts';
import type { Application } from '../../model/application.ts';
import { instanceName } from '../../model/tracking.ts';
import { appRefOf } from '../../state/applications.ts';
import type { ServedApps } from './served-apps.ts';
import { type AppViews, createAppViews } from './app-views.ts';
import type { ServerCache } from './cache.ts';
import { clusterInfoPublisher } from './cluster-info.ts';
import { lookDetector } from './looks.ts';
import type { RedisLink } from './redis-link.ts';

const TICK_MS = 1000;
const CLUSTER_INFO_TICKS = 5;
/**
 * How long a refresh for a viewer (see `lookDetector`) waits for its keys to be written. Other refreshes never wait.
 */
const MAX_PUBLISH_WAIT_MS = 8000;

/**
 * Publishes the trees, diffs and cluster info that Argo CD's server shows. It never writes to a cluster, and its
 * errors never fail a step.
 */
export interface ServerViews extends Viewers {
  readonly onApp: (before: Application | undefined, after: Application | undefined) => void;
  /** Publishes until the signal aborts. */
  start(dependencies: Dependencies, fleet: ServedApps, signal: AbortSignal): void;
}

interface Session {
  readonly cache: ServerCache;
  readonly apps: AppViews;
  readonly publishClusters: () => Promise<unknown>;
}

export function createServerViews(link: RedisLink, logger: Logger): ServerViews {
  const isLook = lookDetector();
  /** The findings already published. A retried status write passes the same findings again. */
  const shown = new WeakMap<Findings['findings'], { asLook: boolean; done: Promise<void> }>();
  let open: ((cache: ServerCache) => Session) | undefined;
  let session: Session | undefined;
  const note = (error: unknown): void =>
    logger[link.cache() ? 'warn' : 'debug']({ error: messageOf(error) }, "cannot publish to Argo CD's Redis");

  function current(): Session | undefined {
    const cache = link.cache();
    if (session?.cache === cache) return session;
    session?.apps.stop();
    session = cache && open?.(cache);
    return session;
  }

  return {
    async show(app: Application, outcome: Findings, answersRefresh: boolean) {
      const apps = current()?.apps;
      if (apps === undefined) return;
      let showing = shown.get(outcome.findings);
      const asLook = showing?.asLook || (answersRefresh && isLook(app));
      if (showing?.asLook !== asLook)
        showing = { asLook, done: apps.publish(app, outcome, asLook).catch(note) };
      shown.set(outcome.findings, showing);
      if (asLook) await Promise.race([showing.done, sleep(MAX_PUBLISH_WAIT_MS, undefined, { ref: false })]);
    },
    onApp: (before, after) => void current()?.apps.onApp(before, after).catch(note),
    start(dependencies, fleet, signal) {
      open = (cache) => {
        // Start clean. Argo CD's controller leaves keys that last an hour, and our own are stale after an outage.
        cache
          .remove(fleet.apps().map((app) => instanceName(appRefOf(app), dependencies.namespace)))
          .catch(note);
        const apps = createAppViews(standaloneContext(dependencies), cache, fleet);
        return { cache, apps, publishClusters: clusterInfoPublisher(dependencies, cache, fleet) };
      };
      let ticks = 0;
      const tick = (): void => {
        void link.maintain();
        const isNew = session !== current();
        session?.apps.tick().catch(note);
        if (isNew || ++ticks % CLUSTER_INFO_TICKS === 0) session?.publishClusters().catch(note);
      };
      const timer = setInterval(tick, TICK_MS);
      signal.addEventListener('abort', () => {
        clearInterval(timer);
        session?.apps.stop();
        link.close();
      });
      tick();
    },
  };
}
