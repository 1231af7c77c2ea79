import { readCapabilities } from './capabilities.ts';
import type { Fetch } from './catalog.ts';
import { type Commons, createCommons } from './commons.ts';
import { isBuiltInGroup, mayBeAggregated } from './registry.ts';
import { survey, type Survey, type SurveyedVersion } from './survey.ts';
import type { ApiResource, Capabilities, KindRef } from './types.ts';

const LIFE_MS = 10_000;

export interface Discovery {
  /** Looks a kind up in the cache, with no request. */
  known(kind: KindRef): ApiResource | undefined;
  /** Looks a kind up in a discovery that started after this call. */
  fresh(kind: KindRef): Promise<ApiResource | undefined>;
  mayBeAggregated(resource: ApiResource): Promise<boolean>;
  capabilities(): Promise<Capabilities>;
}

/** Lets concurrent callers share one run of `load`, but never a run that started before they called. */
function coalesced<Value>(load: () => Promise<Value>): () => Promise<Value> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<Value> | undefined;
  return () => {
    if (next !== undefined) return next;
    const started = running.then(() => {
      next = undefined;
      return load();
    });
    next = started;
    running = started.catch(() => undefined);
    return started;
  };
}

function find(versions: readonly SurveyedVersion[], kind: KindRef): ApiResource | undefined {
  for (const { version, resources, failure } of versions) {
    if (failure !== undefined || (kind.version && kind.version !== version)) continue;
    const resource = resources.find((candidate) => candidate.kind === kind.kind);
    if (resource !== undefined) return resource;
  }
  return undefined;
}

export function createDiscovery(fetch: Fetch, { share }: Commons = createCommons()): Discovery {
  let groups = new Map<string, readonly SurveyedVersion[]>();
  let latest: { readonly at: number; readonly survey: Survey } | undefined;
  let capabilities: { readonly at: number; readonly value: Promise<Capabilities> } | undefined;
  let earlier: Capabilities | undefined;

  const refresh = coalesced(async () => {
    const found = await survey(fetch, share);
    latest = { at: Date.now(), survey: found };
    const whole = [...found.catalog].filter(([, versions]) =>
      versions.every(({ state }) => state === 'current'),
    );
    groups = new Map(whole);
    return found;
  });

  return {
    known: (kind) => find(groups.get(kind.group) ?? [], kind),
    async fresh(kind) {
      const found = await refresh();
      const versions = await found.versionsOf(kind.group, true);
      groups.set(kind.group, versions);
      const resource = find(versions, kind);
      const failed = versions.find(
        ({ version, failure }) => failure && (!kind.version || kind.version === version),
      );
      const uncertainty = failed?.failure ?? found.uncertainty;
      if (resource === undefined && uncertainty !== undefined) throw uncertainty;
      return resource;
    },
    async mayBeAggregated({ group, version }) {
      // An API group can move from CRDs to an aggregated server and keep its kinds, so use only a recent survey.
      const recent =
        isBuiltInGroup(group) || Date.now() - (latest?.at ?? 0) < LIFE_MS ? latest?.survey : undefined;
      return mayBeAggregated((recent ?? (await refresh())).registry, group, version);
    },
    capabilities() {
      if (capabilities === undefined || Date.now() - capabilities.at > LIFE_MS) {
        const value = readCapabilities(fetch, refresh(), earlier).then((read) => ({
          ...read,
          apiVersions: share(read.apiVersions),
        }));
        capabilities = { at: Date.now(), value };
        value.then(
          (read) => (earlier = read),
          () => (capabilities = undefined),
        );
      }
      return capabilities.value;
    },
  };
}
