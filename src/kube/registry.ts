import { z } from 'zod';
import { ARGO_GROUP } from '../model/names.ts';
import { type Fetch, understood } from './catalog.ts';
import { isForbidden, isNotFound } from './errors.ts';
import type { ApiResource } from './types.ts';

const SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
/**
 * CRDs are listed as a table, because even their metadata may hold the whole schema, in kubectl's last-applied
 * annotation.
 */
const TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1';

/** The groups that the API server serves itself. Other groups under `k8s.io`, such as metrics, may be aggregated. */
const BUILT_IN =
  /^(?:[^.]*|(?:admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|internal\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io)$/;

export interface ApiService {
  readonly group: string;
  readonly version: string;
  readonly aggregated: boolean;
}

/**
 * The APIServices and CRDs stored in the cluster. Unlike discovery, this is complete even while an API server starts.
 */
export interface Registry {
  /** Undefined, like `definitions`, if these credentials may not list them. */
  readonly services: readonly ApiService[] | undefined;
  /** The CRDs' names: `plural.group`. */
  readonly definitions: readonly string[] | undefined;
}

const servicesSchema = z.object({
  items: z.array(
    z.object({
      spec: z.object({ group: z.string().default(''), version: z.string(), service: z.unknown().optional() }),
    }),
  ),
});
const tableSchema = z.object({ rows: z.array(z.object({ cells: z.array(z.unknown()) })).nullable() });
const definitionSchema = z.object({
  spec: z.object({
    group: z.string(),
    scope: z.string(),
    names: z.object({ kind: z.string(), plural: z.string() }),
    versions: z.array(z.object({ name: z.string(), served: z.boolean() })),
  }),
  status: z.object({ conditions: z.array(z.object({ type: z.string(), status: z.string() })).nullish() }),
});

export function isBuiltInGroup(group: string): boolean {
  return BUILT_IN.test(group);
}

function unlessForbidden(error: unknown): undefined {
  if (isForbidden(error) || isNotFound(error)) return undefined;
  throw error;
}

export async function fetchRegistry(fetch: Fetch): Promise<Registry> {
  // With `resourceVersion=0`, the API server answers from its watch cache.
  const [services, table] = await Promise.all([
    fetch(`${SERVICES}?resourceVersion=0`).catch(unlessForbidden),
    fetch(`${DEFINITIONS}?resourceVersion=0&includeObject=None`, { accept: TABLE }).catch(unlessForbidden),
  ]);
  return {
    services:
      services === undefined
        ? undefined
        : understood(servicesSchema, services, SERVICES).items.map(
            ({ spec: { group, version, service } }) => ({ group, version, aggregated: Boolean(service) }),
          ),
    definitions:
      table === undefined
        ? undefined
        : (understood(tableSchema, table, DEFINITIONS).rows ?? []).map(({ cells }) => String(cells[0])),
  };
}

export function groupOfDefinition(name: string): string {
  return name.slice(name.indexOf('.') + 1);
}

/**
 * Whether a group version is served by an aggregated API server, or that cannot be ruled out. Argo CD's group is CRDs.
 */
export function mayBeAggregated(
  { services, definitions }: Registry,
  group: string,
  version: string,
): boolean {
  const service = services?.find((it) => it.group === group && it.version === version);
  return (
    service?.aggregated ??
    !(
      isBuiltInGroup(group) ||
      group === ARGO_GROUP ||
      definitions?.some((name) => groupOfDefinition(name) === group)
    )
  );
}

/** The kinds and versions that a CRD serves. Empty if the CRD is gone or not yet established. */
export async function fetchDefined(fetch: Fetch, name: string): Promise<ApiResource[]> {
  const path = `${DEFINITIONS}/${encodeURIComponent(name)}`;
  try {
    const { spec, status } = understood(definitionSchema, await fetch(path), path);
    if (!status.conditions?.some((it) => it.type === 'Established' && it.status === 'True')) return [];
    const resource = {
      ...spec.names,
      group: spec.group,
      namespaced: spec.scope === 'Namespaced',
      watchable: true,
    };
    return spec.versions
      .filter(({ served }) => served)
      .map(({ name: version }) => ({ ...resource, version }));
  } catch (error) {
    if (isNotFound(error)) return [];
    throw error;
  }
}
