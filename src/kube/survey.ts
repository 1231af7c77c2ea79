import { joinApiVersion } from '../model/object.ts';
import {
  type Catalog,
  type Fetch,
  fetchCatalog,
  fetchResources,
  type ServedVersion,
  unavailable,
} from './catalog.ts';
import type { Commons } from './commons.ts';
import { isTransient } from './errors.ts';
import {
  fetchDefined,
  fetchRegistry,
  groupOfDefinition,
  mayBeAggregated,
  type Registry,
} from './registry.ts';
import type { ApiResource } from './types.ts';

/** The API server's own timeout for the discovery of an aggregated API. */
const AGGREGATED_DISCOVERY_MS = 5000;

export interface SurveyedVersion {
  readonly version: string;
  readonly resources: readonly ApiResource[];
  /** Set if the version is registered but unavailable. `resources` is then only what the API server last saw. */
  readonly failure?: Error;
}

/** One reading of a cluster's APIs: discovery, cross-checked against the stored APIServices and CRDs. */
export interface Survey {
  readonly catalog: Catalog;
  readonly registry: Registry;
  /** Set if the survey may be incomplete. A kind that it lacks may then exist all the same. */
  readonly uncertainty: Error | undefined;
  readonly groups: readonly string[];
  /** All versions of a group. With `askStale`, an aggregated API that discovery marks as stale is queried directly. */
  versionsOf(group: string, askStale: boolean): Promise<SurveyedVersion[]>;
}

/** An error if the API server is not ready. It answers discovery before it has loaded its CRDs and APIServices. */
async function unreadiness(fetch: Fetch): Promise<Error | undefined> {
  return fetch('/readyz', { accept: '*/*' }).then(
    () => undefined,
    (error: unknown) =>
      isTransient(error)
        ? unavailable('the API server is not ready, so its discovery may be incomplete')
        : undefined,
  );
}

type Discovered = Pick<Survey, 'catalog' | 'registry' | 'uncertainty'>;

async function discover(fetch: Fetch): Promise<Discovered> {
  const [catalog, registry] = await Promise.all([fetchCatalog(fetch), fetchRegistry(fetch)]);
  if (registry.services && registry.definitions) return { catalog, registry, uncertainty: undefined };
  // We may not list APIServices or CRDs, so trust only a discovery that is read after the server reports ready.
  const uncertainty = await unreadiness(fetch);
  return { catalog: uncertainty ? catalog : await fetchCatalog(fetch), registry, uncertainty };
}

/** Interns each group separately, because clusters that differ in a few CRDs still share all other groups. */
function interned({ catalog, registry, uncertainty }: Discovered, share: Commons['share']): Discovered {
  const { services, definitions } = registry;
  return {
    catalog: new Map([...catalog].map(([group, versions]) => [group, share(versions)])),
    registry: { services: services && share(services), definitions: definitions && share(definitions) },
    uncertainty,
  };
}

export async function survey(fetch: Fetch, share: Commons['share']): Promise<Survey> {
  const { catalog, registry, uncertainty } = interned(await discover(fetch), share);
  const { services = [], definitions = [] } = registry;

  async function complete(
    group: string,
    served: ServedVersion,
    askStale: boolean,
  ): Promise<SurveyedVersion[]> {
    const { version, resources, state } = served;
    if (state === 'current') return [{ version, resources }];
    const aggregated = mayBeAggregated(registry, group, version);
    const failure = unavailable(`the API ${joinApiVersion(group, version)} is registered but not available`);
    if (aggregated && state === 'stale' && !askStale) return [{ version, resources, failure }];
    try {
      const found = await fetchResources(
        fetch,
        group,
        version,
        aggregated ? AGGREGATED_DISCOVERY_MS : undefined,
      );
      if (found !== undefined) return [{ version, resources: found }];
    } catch (error) {
      if (!aggregated) throw error;
    }
    // After a CRD is deleted, its automatically created APIService remains for a moment.
    return aggregated ? [{ version, resources, failure }] : [];
  }

  async function versionsOf(group: string, askStale: boolean): Promise<SurveyedVersion[]> {
    const listed = catalog.get(group) ?? [];
    const unlisted = services
      .filter(
        (service) => service.group === group && !listed.some(({ version }) => version === service.version),
      )
      .map(({ version }): ServedVersion => ({ version, resources: [], state: 'stale' }));
    const versions = (
      await Promise.all([...listed, ...unlisted].map((it) => complete(group, it, askStale)))
    ).flat();
    const seen = new Set(
      versions.flatMap(({ resources }) => resources.map(({ plural }) => `${plural}.${group}`)),
    );
    const unseen = definitions.filter((name) => groupOfDefinition(name) === group && !seen.has(name));
    const defined = (await Promise.all(unseen.map((name) => fetchDefined(fetch, name)))).flat();
    return [
      ...versions,
      ...defined.map((resource) => ({ version: resource.version, resources: [resource] })),
    ];
  }

  const answers = new Map<string, Promise<SurveyedVersion[]>>();
  return {
    catalog,
    registry,
    uncertainty,
    groups: [
      ...new Set([
        ...catalog.keys(),
        ...services.map(({ group }) => group),
        ...definitions.map(groupOfDefinition),
      ]),
    ],
    versionsOf(group, askStale) {
      if (!askStale) return versionsOf(group, false);
      // Cached, because the callers that share a survey are often looking for the same group.
      const answer = answers.get(group) ?? versionsOf(group, true);
      answers.set(group, answer);
      return answer;
    },
  };
}
