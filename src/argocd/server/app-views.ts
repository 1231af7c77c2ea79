import type { Findings, StepContext } from '../../engine/context.ts';
import { createTreeWatches } from '../../engine/tree/watches.ts';
import { canonicalJson } from '../../formats/json.ts';
import type { Application } from '../../model/application.ts';
import { appOfInstance, instanceName } from '../../model/tracking.ts';
import { appRefOf } from '../../state/applications.ts';
import type { ServedApps } from './served-apps.ts';
import type { ServerCache } from './cache.ts';
import { type FollowedApp, followApp } from './followed-app.ts';
import { resourceDiffs } from './resource-diffs.ts';

/** How long an app's tree and diff are kept up to date (followed) after the last sign that someone is viewing it. */
const LINGER_MS = 30_000;
const MAX_FOLLOWED = 200;
const ASK_FOR_DIFF_MS = 10_000;

interface Entry {
  readonly followed: FollowedApp;
  lookedAt: number;
  askedAt: number;
}

/** Maintains apps' trees and diffs in Redis, for the lifetime of one connection. */
export interface AppViews {
  /** Publishes a refresh's findings if someone is viewing the app: `isLook` is true, or any worker follows the app. */
  publish(app: Application, outcome: Findings, isLook: boolean): Promise<void>;
  onApp(before: Application | undefined, after: Application | undefined): Promise<void>;
  /** Starts following the apps that are open in Argo CD's UI, and stops following those that nobody views any more. */
  tick(): Promise<void>;
  stop(): void;
}

export function createAppViews(context: StepContext, cache: ServerCache, fleet: ServedApps): AppViews {
  const entries = new Map<string, Entry>();
  const surroundings = { context, watches: createTreeWatches(), isApp: fleet.isApp };
  const instanceOf = (app: Application): string => instanceName(appRefOf(app), context.namespace);

  function drop(instance: string): void {
    entries.get(instance)?.followed.stop();
    entries.delete(instance);
  }

  function follow(app: Application, askedAt: number): FollowedApp {
    const instance = instanceOf(app);
    const entry = entries.get(instance) ?? {
      followed: followApp(app, instance, cache, surroundings),
      lookedAt: 0,
      askedAt,
    };
    entry.lookedAt = performance.now();
    // Reinsert the entry, so that the map is ordered from least to most recently viewed.
    entries.delete(instance);
    entries.set(instance, entry);
    for (const oldest of [...entries.keys()].slice(0, -MAX_FOLLOWED)) drop(oldest);
    return entry.followed;
  }

  function appNamed(instance: string): Application | undefined {
    const { namespace, name } = appOfInstance(instance, context.namespace);
    return fleet.known.apps.get(`${namespace}/${name}`);
  }

  async function keep(instance: string, entry: Entry): Promise<void> {
    if (performance.now() - entry.lookedAt > LINGER_MS) {
      drop(instance);
      return cache.release(instance);
    }
    const { lacksDiff } = await entry.followed.renew();
    const app = appNamed(instance);
    // Argo CD's server does not request a refresh for the missing diff of an app that has an error, so request one
    // here.
    if (!app || !lacksDiff || performance.now() - entry.askedAt < ASK_FOR_DIFF_MS) return;
    entry.askedAt = performance.now();
    fleet.refresh(app, { reason: "someone is viewing it in Argo CD's UI" });
  }

  return {
    async publish(app, outcome, isLook) {
      const instance = instanceOf(app);
      const ticket = await cache.takeTicket(instance, isLook);
      if (ticket === undefined) return;
      const followed = isLook ? follow(app, performance.now()) : undefined;
      followed?.update(
        app,
        outcome.findings.map(({ resource }) => resource),
      );
      const diff = resourceDiffs(context, app, outcome).then(
        (items) => cache.setManagedResources(instance, ticket, items),
        (error: unknown) => cache.dropManagedResources(instance).then(() => Promise.reject(error as Error)),
      );
      await Promise.all([followed?.publish(), diff]);
    },
    async onApp(before, after) {
      if (before && before.metadata.uid !== after?.metadata.uid) {
        drop(instanceOf(before));
        return cache.remove([instanceOf(before)]);
      }
      const followed = after && entries.get(instanceOf(after))?.followed;
      if (!after || !followed) return;
      // A watch event may be older than the last refresh's resource list, so use its list only if that has changed.
      const resources = after.status?.resources ?? [];
      const isSame = canonicalJson(before?.status?.resources ?? []) === canonicalJson(resources);
      followed.update(after, isSame ? undefined : resources);
    },
    async tick() {
      for (const instance of (await cache.subscribed()).slice(0, MAX_FOLLOWED)) {
        const app = appNamed(instance);
        if (app) follow(app, -Infinity);
      }
      await Promise.all([...entries].map(([instance, entry]) => keep(instance, entry)));
    },
    stop: () => [...entries.keys()].forEach(drop),
  };
}
