import pLimit, { type LimitFunction } from 'p-limit';
import type { Dependencies } from '../../engine/context.ts';
import { readAccess } from '../../engine/project/policy.ts';
import { hasCondition, skipsReconciling } from '../../engine/refresh/rules/app-events.ts';
import type { Application } from '../../model/application.ts';
import type { Source } from '../../model/source.ts';
import { revisionsOf, sourcesOf } from '../../model/target.ts';
import { shortRevisions } from '../../messages/phrases.ts';
import { ConditionType } from '../../state/conditions.ts';
import { type Fleet, nameOfApp } from './fleet.ts';

const LOOKUPS_PER_HOST = 4;

interface Lookup {
  readonly source: Source;
  readonly project: string;
  /** The apps that use this source, each with the source's index in its spec. */
  readonly users: [name: string, index: number][];
}

function lacksRevision(app: Application): boolean {
  const isFailing = hasCondition(app, ConditionType.comparison) && !skipsReconciling(app);
  return isFailing && !revisionsOf(app.status?.sync).some(Boolean);
}

function lookupsOf(apps: readonly Application[]): Map<string, Lookup> {
  const lookups = new Map<string, Lookup>();
  for (const app of apps) {
    // Poll only for apps that have resolved a revision before. The project of any other may forbid its
    // repository.
    const isAllowed =
      revisionsOf(app.status?.sync).some(Boolean) && !hasCondition(app, ConditionType.invalidSpec);
    if (!isAllowed || skipsReconciling(app) || app.metadata.deletionTimestamp) continue;
    for (const [index, source] of sourcesOf(app.spec).entries()) {
      const key = JSON.stringify([
        source.repoURL,
        source.chart,
        source.tagPrefix,
        source.targetRevision,
        app.spec.project,
      ]);
      const lookup = lookups.get(key) ?? { source, project: app.spec.project, users: [] };
      lookups.set(key, lookup);
      lookup.users.push([nameOfApp(app), index]);
    }
  }
  return lookups;
}

/**
 * Returns a function that runs one round of polling. It resolves each repository and revision once, and wakes
 * only the apps whose revision has changed.
 */
export function sourcePoll(dependencies: Dependencies, fleet: Fleet, signal: AbortSignal): () => void {
  const underWay = new Set<string>();
  const hosts = new Map<string, LimitFunction>();

  async function ask({ source, project, users }: Lookup): Promise<void> {
    const revision = await readAccess(dependencies, project)
      .then((access) => dependencies.renderer.resolveRevision(source, access, signal))
      .catch(() => undefined);
    const reason = revision
      ? `a poll found ${shortRevisions([revision])}`
      : 'a poll of its repository failed';
    for (const [name, index] of users) {
      const app = fleet.known.apps.get(name);
      if (app === undefined || revisionsOf(app.status?.sync)[index] === revision) continue;
      if (revision !== undefined) fleet.sourceMoved(app, source, reason);
      // An app with Unknown status has already hit the outage, and is retrying by itself.
      else if (app.status?.sync?.status !== 'Unknown') fleet.refresh(app, { reason, checkSource: true });
    }
  }

  return () => {
    // Retry apps whose revision did not resolve, because the branch may exist by now.
    for (const app of fleet.apps().filter(lacksRevision))
      fleet.refresh(app, { reason: 'a poll of its repository', checkSource: true });
    for (const [key, lookup] of lookupsOf(fleet.apps())) {
      if (underWay.has(key)) continue;
      underWay.add(key);
      // Limit concurrency by host, so that a host that hangs blocks only its own repositories.
      const host = /^(?:[a-z+]+:\/\/)?(?:[^@/]*@)?([^/]*)/.exec(lookup.source.repoURL)?.[1] ?? '';
      const limit = hosts.get(host) ?? pLimit(LOOKUPS_PER_HOST);
      hosts.set(host, limit);
      void limit(() => ask(lookup)).finally(() => underWay.delete(key));
    }
  };
}
