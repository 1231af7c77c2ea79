import { setTimeout as sleep } from 'node:timers/promises';
import { digestOf } from '../../formats/digest.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application, ResourceStatus } from '../../model/application.ts';
import { sharedRead } from '../../state/shared-read.ts';
import type { ServerCache } from './cache.ts';
import { followTree, type TreeSurroundings } from './followed-tree.ts';

/** Changes are batched for this long, so that a rollout of many Pods does not publish a tree for each Pod. */
const GATHER_MS = 200;
const RETRY_MS = 5000;

/** An app that someone is viewing. Its tree in Redis is kept up to date, or left to expire if it cannot be read. */
export interface FollowedApp {
  /** Takes a newer version of the app. Without `resources`, the previous resource list is kept. */
  update(app: Application, resources?: readonly ResourceStatus[]): void;
  /** Re-reads the whole tree, and resolves once it has been written or the attempt has failed. */
  publish(): Promise<void>;
  /** Renews the app's keys, and reports whether its diff is missing. */
  renew(): Promise<{ lacksDiff: boolean }>;
  stop(): void;
}

export function followApp(
  first: Application,
  instance: string,
  cache: ServerCache,
  surroundings: TreeSurroundings,
): FollowedApp {
  let app = first;
  let resources = first.status?.resources ?? [];
  let written: string | undefined;
  let failedAt: number | undefined;
  let thorough = false;
  let gathering = false;
  let stopped = false;
  const tree = followTree(surroundings, onChange);

  const writes = sharedRead(async () => {
    try {
      const reading = tree.read(app, resources, thorough);
      thorough = false;
      const now = await reading;
      if (!stopped && digestOf(now) !== written) await cache.setTree(instance, now);
      [written, failedAt] = [digestOf(now), undefined];
    } catch (error) {
      if (stopped) return;
      if (failedAt === undefined)
        surroundings.context.logger.warn(
          { app: instance, error: messageOf(error) },
          'cannot publish a resource tree',
        );
      [written, failedAt, thorough] = [undefined, performance.now(), true];
    }
  });

  function onChange(): void {
    if (gathering || stopped) return;
    gathering = true;
    void sleep(GATHER_MS, undefined, { ref: false }).then(() => {
      gathering = false;
      return stopped ? undefined : writes.fresh();
    });
  }

  return {
    update(newer, listed) {
      app = newer;
      if (listed) resources = [...listed];
      onChange();
    },
    publish() {
      [written, thorough] = [undefined, true];
      return writes.fresh();
    },
    async renew() {
      if (failedAt !== undefined) {
        if (performance.now() - failedAt > RETRY_MS) onChange();
        return { lacksDiff: false };
      }
      const has = await cache.renew(instance);
      if (!has.tree) written = undefined;
      if (written === undefined || tree.isSearchDue()) onChange();
      return { lacksDiff: !has.managedResources };
    },
    stop() {
      stopped = true;
      tree.close();
    },
  };
}
