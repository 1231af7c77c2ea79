import { LRUCache } from 'lru-cache';
import { upTo } from '../cache/memory-limit.ts';
import { sharedRead } from '../state/shared-read.ts';
import { NO_EVENTS, NO_METERS } from './events/stream.ts';
import { readNotificationSettings } from './notifications/source.ts';
import { cacheDirectory } from '../programs/locations.ts';
import type { Dependencies } from './context.ts';
import { createClusterPool } from './destination/cluster-pool.ts';
import { createConfiguration } from '../state/configuration.ts';
import { createLiveView } from './destination/live-view.ts';
import { createMemos } from './memos.ts';
import { createApplier } from '../apply/applier.ts';
import { clientFromClusterSecret } from '../kube/connect.ts';
import type { KubeClient } from '../kube/types.ts';
import type { Logger } from '../messages/logger.ts';
import type { InheritedSettings } from '../model/settings.ts';
import { createRenderer } from '../render/renderer.ts';
import { createProgramFinder } from '../programs/find.ts';
import { createHealthJudge } from './health/judge.ts';
import { createJqPaths } from '../scripting/jq.ts';

/** The options shared by the worker and by the CLI commands that render a live app. */
export interface EngineOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace: string;
  readonly cacheDir?: string;
  readonly pluginDir?: string;
  readonly healthScripts?: string;
  readonly sets?: Dependencies['sets'];
  readonly inherited?: InheritedSettings;
}

export interface EngineParts {
  /** The client for the cluster that `kubeconfig` points to. */
  readonly connection: KubeClient;
  readonly logger: Logger;
  /** Runs before each write to any cluster, and throws to prevent it. */
  readonly beforeWrite: () => void;
  readonly localCheckout?: (repoURL: string) => string | undefined;
  /** Set to false if errors go only to the user's terminal, so that they may quote a tool's output. */
  readonly discreet?: boolean;
  readonly userGitLogin?: boolean;
}

/** How long notification settings are cached. A watch invalidates the cache when they change. */
const NOTIFICATION_SETTINGS_MS = 300_000;

export function refuseWrite(): never {
  throw new Error('this command is read-only, and may not write to a cluster');
}

export function createDependencies(options: EngineOptions, parts: EngineParts): Dependencies {
  const { kubeconfig, context, namespace, cacheDir = cacheDirectory(), pluginDir } = options;
  const { logger, beforeWrite, localCheckout, discreet = true } = parts;
  const home = parts.connection.scoped({ beforeWrite });
  const configuration = createConfiguration(home, namespace, options.inherited);
  const findProgram = createProgramFinder({ onProgress: (message) => logger.info({}, message) });
  return {
    home,
    namespace,
    configuration,
    clusters: createClusterPool(home, configuration, (secret, commons) =>
      clientFromClusterSecret(secret, { kubeconfig, context }, commons).scoped({ beforeWrite }),
    ),
    renderer: createRenderer({
      cacheDir,
      findProgram,
      pluginDir,
      localCheckout,
      discreet,
      userGitLogin: parts.userGitLogin,
    }),
    applier: createApplier(),
    health: createHealthJudge({ scriptsDir: options.healthScripts }),
    jqPaths: createJqPaths(),
    sets: options.sets ?? { namespaces: [] },
    inherited: options.inherited ?? {},
    live: createLiveView(),
    memos: createMemos(),
    events: NO_EVENTS,
    meters: NO_METERS,
    notifications: {
      settings: sharedRead(() => readNotificationSettings(home, namespace), NOTIFICATION_SETTINGS_MS),
      limits: new LRUCache(upTo(10_000)),
    },
    logger,
    readOnly: beforeWrite === refuseWrite,
  };
}
