import { projectNameOf } from '../../model/names.ts';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Dependencies, standaloneContext } from '../../engine/context.ts';
import { permittedCluster } from '../../engine/destination/resolve.ts';
import { openDestination } from '../../engine/destination/open.ts';
import { readPolicy } from '../../engine/project/policy.ts';
import { skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import { countingSource, readOrphans } from '../../engine/tree/orphans.ts';
import { namespaceChange, orphanWarning, standingOrphanWarning } from '../../engine/tree/rules/orphans.ts';
import { canonicalJson } from '../../formats/json.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import type { Project } from '../../model/project.ts';
import { type Fleet, nameOfApp } from './fleet.ts';

const IDLE_MS = 2000;
const AGAIN_MS = 120_000;
/**
 * Search again this long after a wake, because a wake that is merged with many others loses its list of
 * changes.
 */
const AFTER_WAKE_MS = 15_000;
const LONGEST_SEARCH_MS = 30_000;
/**
 * After a search, pause this multiple of its duration, up to a limit. A large fleet is thus searched more
 * slowly.
 */
const REST = { times: 4, mostMs: 10_000 };

/**
 * Searches for orphaned resources, one app at a time, in projects that warn about them. It wakes an app whose
 * warning is outdated. A watch is not used, because it would keep every object of those namespaces in memory.
 */
export async function pollOrphans(
  dependencies: Dependencies,
  fleet: Fleet,
  projects: ReadonlyMap<string, Project>,
  signal: AbortSignal,
): Promise<void> {
  let searches = new Map<string | undefined, { fingerprint: string; at: number }>();
  const rulesOf = (app: Application): Project['spec']['orphanedResources'] =>
    projects.get(projectNameOf(app.spec))?.spec.orphanedResources;
  const isSearched = (app: Application): boolean =>
    rulesOf(app)?.warn === true && !skipsReconciling(app) && /Sync/.test(app.status?.sync?.status ?? '');
  const fingerprintOf = (app: Application): string =>
    canonicalJson([rulesOf(app), app.spec.destination, app.status?.resources?.length]);

  async function search(app: Application): Promise<void> {
    const context = standaloneContext(dependencies, AbortSignal.timeout(LONGEST_SEARCH_MS));
    const cluster = await permittedCluster(context, app, app.spec.destination, 'recent');
    if (cluster.skipReconcile || fleet.reachable.get(cluster.server) === false) return;
    const dest = await openDestination(context, app, cluster);
    const { project } = await readPolicy(context, app, 'recent');
    const managed = app.status?.resources ?? [];
    const orphans = await readOrphans(context, dest, {
      project,
      managed,
      isApp: fleet.isApp,
      source: countingSource(dest),
    });
    if (canonicalJson(orphanWarning(orphans.length)) === canonicalJson(standingOrphanWarning(app))) return;
    fleet.refresh(app, { reason: 'its orphaned resources changed', changed: [namespaceChange(app)] });
    searches.set(app.metadata.uid, {
      fingerprint: fingerprintOf(app),
      at: performance.now() - AGAIN_MS + AFTER_WAKE_MS,
    });
  }

  /** The apps that are due for a search: new and changed ones first, then those that have waited longest. */
  function dueApps(): string[] {
    if (![...projects.values()].some(({ spec }) => spec.orphanedResources?.warn)) return [];
    const apps = fleet.apps().filter(isSearched);
    const uids = new Set(apps.map(({ metadata }) => metadata.uid));
    searches = new Map([...searches].filter(([uid]) => uids.has(uid)));
    const searchedAt = (app: Application): number => {
      const last = searches.get(app.metadata.uid);
      return last?.fingerprint === fingerprintOf(app) ? last.at : -AGAIN_MS;
    };
    const due = apps
      .map((app) => ({ app, at: searchedAt(app) }))
      .filter(({ at }) => performance.now() - at >= AGAIN_MS);
    return due.toSorted((a, b) => a.at - b.at).map(({ app }) => nameOfApp(app));
  }

  /** The due apps are cached, because scanning all apps before each search would take quadratic time. */
  let queue = { names: [] as string[], madeAt: 0 };
  function next(): Application | undefined {
    if (queue.names.length === 0 || performance.now() - queue.madeAt >= IDLE_MS)
      queue = { names: dueApps(), madeAt: performance.now() };
    const app = fleet.known.apps.get(queue.names.shift() ?? '');
    return app && isSearched(app) ? app : undefined;
  }

  while (!signal.aborted) {
    const app = next();
    const startedAt = performance.now();
    if (app !== undefined) {
      searches.set(app.metadata.uid, { fingerprint: fingerprintOf(app), at: startedAt });
      await search(app).catch((error: unknown) =>
        dependencies.logger.debug({ error: messageOf(error) }, 'a search for orphans failed'),
      );
    }
    const restMs = Math.min((performance.now() - startedAt) * REST.times, REST.mostMs);
    await sleep(app ? restMs : IDLE_MS, undefined, { ref: false });
  }
}
