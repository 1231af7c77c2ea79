import { z } from 'zod';
import { isNotFound, KubeError } from './errors.ts';
import { groupVersionPath } from './paths.ts';
import type { ApiResource } from './types.ts';

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

export interface ServedVersion {
  readonly version: string;
  readonly resources: readonly ApiResource[];
  /** How reliable `resources` is. Before Kubernetes 1.27, discovery's summary has no resources: they are `unlisted`. */
  readonly state: 'current' | 'stale' | 'unlisted';
}

/** The versions of each API group, the preferred one first. */
export type Catalog = ReadonlyMap<string, readonly ServedVersion[]>;

export type Fetch = (
  path: string,
  options?: { readonly accept?: string; readonly silenceMs?: number },
) => Promise<unknown>;

const verbs = z.array(z.string()).nullish();

const aggregatedResource = z.object({
  resource: z.string(),
  responseKind: z.object({ kind: z.string() }).nullish(),
  scope: z.string(),
  verbs,
});

const rootSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('APIVersions'), versions: z.array(z.string()) }),
  z.object({
    kind: z.literal('APIGroupList'),
    groups: z.array(z.object({ name: z.string(), versions: z.array(z.object({ version: z.string() })) })),
  }),
  z.object({
    kind: z.literal('APIGroupDiscoveryList'),
    items: z.array(
      z.object({
        metadata: z.object({ name: z.string().default('') }).prefault({}),
        versions: z
          .array(
            z.object({
              version: z.string(),
              freshness: z.string().optional(),
              resources: z.array(aggregatedResource).nullish(),
            }),
          )
          .default([]),
      }),
    ),
  }),
]);

const resourceListSchema = z.object({
  groupVersion: z.string(),
  resources: z
    .array(z.object({ name: z.string(), kind: z.string(), namespaced: z.boolean(), verbs }))
    .nullish(),
});

export function unavailable(message: string): KubeError {
  return new KubeError({ status: 503, reason: 'ServiceUnavailable', message });
}

export function understood<Value>(schema: z.ZodType<Value>, answer: unknown, path: string): Value {
  const parsed = schema.safeParse(answer);
  if (parsed.success) return parsed.data;
  throw unavailable(`the answer to ${path} is not what an API server sends`);
}

function groupsOf(root: z.infer<typeof rootSchema>): [string, ServedVersion[]][] {
  const unread = (version: string): ServedVersion => ({ version, resources: [], state: 'unlisted' });
  if (root.kind === 'APIVersions') return [['', root.versions.map(unread)]];
  if (root.kind === 'APIGroupList')
    return root.groups.map(({ name, versions }) => [name, versions.map(({ version }) => unread(version))]);
  return root.items.map(({ metadata: { name: group }, versions }) => [
    group,
    versions.map(({ version, freshness, resources }) => {
      const kinds = (resources ?? []).map((entry) => ({
        group,
        version,
        kind: entry.responseKind?.kind ?? '',
        plural: entry.resource,
        namespaced: entry.scope === 'Namespaced',
        watchable: entry.verbs?.includes('watch') ?? false,
      }));
      return {
        version,
        resources: kinds.filter(({ kind }) => kind !== ''),
        state: freshness === 'Stale' ? 'stale' : 'current',
      };
    }),
  ]);
}

export async function fetchCatalog(fetch: Fetch): Promise<Catalog> {
  const roots = await Promise.all(
    ['/api', '/apis'].map(async (path) =>
      understood(rootSchema, await fetch(path, { accept: AGGREGATED }), path),
    ),
  );
  return new Map(roots.flatMap(groupsOf));
}

/** Fetches the kinds of one group version. Undefined if the server answers 404. */
export async function fetchResources(
  fetch: Fetch,
  group: string,
  version: string,
  silenceMs: number | undefined,
): Promise<ApiResource[] | undefined> {
  const path = groupVersionPath(group, version);
  try {
    return (understood(resourceListSchema, await fetch(path, { silenceMs }), path).resources ?? [])
      .filter(({ name }) => !name.includes('/'))
      .map(({ name, verbs: allowed, ...entry }) => ({
        ...entry,
        group,
        version,
        plural: name,
        watchable: allowed?.includes('watch') ?? false,
      }));
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error instanceof KubeError ? unavailable(`discovery of ${path} failed: ${error.message}`) : error;
  }
}
