import { setTimeout as sleep } from 'node:timers/promises';
import { eachOf } from '../../engine/destination/live.ts';
import { Kind } from '../../kube/kinds.ts';
import { mirror, type MirrorOptions } from '../../kube/mirror.ts';
import type { KubeClient } from '../../kube/types.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Logger } from '../../messages/logger.ts';
import type { Application } from '../../model/application.ts';
import { asApplication, findApp } from '../../state/applications.ts';
import { sharedRead } from '../../state/shared-read.ts';
import type { AppListener } from './applications.ts';
import { type Fleet, nameOfApp } from './fleet.ts';
import { abridged, type AppSummary, type SummaryListener, summaryOf } from './summary.ts';

const RETRY_MS = 1000;

export interface ShareOptions {
  readonly home: KubeClient;
  readonly fleet: Fleet;
  /** The maps behind `fleet.known`, which this module fills. */
  readonly known: { readonly apps: Map<string, Application>; readonly summaries: Map<string, AppSummary> };
  readonly onApp: AppListener;
  readonly onSummary: SummaryListener;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

export interface ShareWatch extends Pick<MirrorOptions<AppSummary>, 'namespace' | 'onBroken'> {
  readonly serves: (namespace: string | undefined) => boolean;
}

/** Tracks the Applications of this worker's shard, and a summary of every Application in any shard. */
export interface Share {
  /** Starts the watch, and resolves when all Applications have been listed. */
  watch(options: ShareWatch): Promise<void>;
  /**
   * Call it when the clusters change. It drops the apps that left this shard at once, and resolves when it
   * has read the apps that joined.
   */
  redivide(): Promise<void>;
}

export function createShardShare({
  home,
  fleet,
  known,
  onApp,
  onSummary,
  logger,
  signal,
}: ShareOptions): Share {
  const { apps, summaries } = known;

  function hold(name: string, after: Application | undefined): void {
    const before = apps.get(name);
    if (after) apps.set(name, after);
    else apps.delete(name);
    if (before ?? after) onApp(before, after);
  }

  function take(whole: Application, wasKnown: boolean): void {
    const app = abridged(whole);
    if (wasKnown && !apps.has(nameOfApp(app)))
      fleet.wake(app, { reason: 'it moved to this shard', checkSource: true, checkLive: true });
    hold(nameOfApp(app), app);
  }

  const isAwaited = (summary: AppSummary): boolean => !apps.has(nameOfApp(summary)) && fleet.owns(summary);

  async function fetchApp({ metadata: { namespace = '', name } }: AppSummary): Promise<void> {
    const app = await findApp({ home }, { namespace, name });
    const summary = app && summaries.get(nameOfApp(app));
    // Accept only the version that the watch last showed. The watch delivers any other version itself, in
    // order.
    if (summary && summary.metadata.resourceVersion === app.metadata.resourceVersion && isAwaited(summary))
      take(app, true);
  }

  const arrivals = sharedRead(async () => {
    while (!signal.aborted) {
      try {
        return void (await eachOf([...summaries.values()].filter(isAwaited), fetchApp));
      } catch (error) {
        if (signal.aborted) return;
        logger.warn({ error: messageOf(error) }, 'cannot read an app that moved to this shard; trying again');
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }, 0);

  return {
    watch: ({ serves, ...options }) =>
      mirror<AppSummary>(home, Kind.application, {
        ...options,
        keep: (object) => (serves(object.metadata.namespace) ? summaryOf(asApplication(object)) : undefined),
        onChange(before, after, object) {
          const summary = after ?? before;
          if (summary === undefined) return;
          const name = nameOfApp(summary);
          if (after) summaries.set(name, after);
          else summaries.delete(name);
          if (object && fleet.owns(summary)) take(asApplication(object), before !== undefined);
          else hold(name, undefined);
          onSummary(before, after);
        },
      }).listed,
    redivide() {
      for (const [name, app] of apps) if (!fleet.owns(app)) hold(name, undefined);
      return arrivals.fresh();
    },
  };
}
