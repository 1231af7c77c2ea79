import { LRUCache } from 'lru-cache';
import { isNotFound } from '../kube/errors.ts';
import { groupVersionPath } from '../kube/paths.ts';
import type { KubeClient } from '../kube/types.ts';
import { type KubeObject, splitApiVersion } from '../model/object.ts';
import { fieldAt, isRecord } from '../formats/fields.ts';
import { createOpenApiReader, type ReadOpenApi } from './openapi.ts';

/** How a strategic merge patch treats a field. Without a shape, a map is merged and a list is replaced. */
export interface MergeShape {
  /** The shapes of the nested fields. For a list, these are the fields of its items. */
  readonly fields: ReadonlyMap<string, MergeShape>;
  readonly strategies: readonly string[];
  readonly mergeKey?: string;
}

/** Looks up an object's merge shape. Undefined for a kind that does not support strategic merge patches. */
export type MergeShapes = (client: KubeClient, object: KubeObject) => Promise<MergeShape | undefined>;

type ShapesByKind = ReadonlyMap<string, MergeShape>;

const CACHE_TTL_MS = 3_600_000;
const MAX_GROUP_VERSIONS = 5000;

/** A group without a dot is always built in. A group under `k8s.io` may be built in or come from a CRD. */
export function mayBeBuiltIn(apiVersion: string): boolean {
  const { group } = splitApiVersion(apiVersion);
  return !group.includes('.') || group.endsWith('.k8s.io');
}

function entriesAt(value: unknown, ...path: readonly string[]): [string, unknown][] {
  const found = fieldAt(value, ...path);
  return isRecord(found) ? Object.entries(found) : [];
}

function referenceOf(schema: unknown): string | undefined {
  if (!isRecord(schema)) return undefined;
  const { $ref, allOf, items } = schema;
  if (typeof $ref === 'string') return $ref.slice($ref.lastIndexOf('/') + 1);
  return referenceOf(Array.isArray(allOf) ? allOf[0] : items);
}

function kindOf(groupVersionKind: unknown): string {
  return String(fieldAt(groupVersionKind, 'kind'));
}

/** Extracts from an OpenAPI document, which has megabytes, only the fields that lead to a patch strategy. */
function shapesOf(document: unknown): ShapesByKind {
  const known = new Map<string, MergeShape['fields']>();

  function fieldsOf(name: string): MergeShape['fields'] {
    const seen = known.get(name);
    if (seen !== undefined) return seen;
    const fields = new Map<string, MergeShape>();
    known.set(name, fields);
    for (const [field, schema] of entriesAt(document, 'components', 'schemas', name, 'properties')) {
      const strategy = fieldAt(schema, 'x-kubernetes-patch-strategy');
      const mergeKey = fieldAt(schema, 'x-kubernetes-patch-merge-key');
      const shape = {
        fields: fieldsOf(referenceOf(schema) ?? ''),
        strategies: typeof strategy === 'string' ? strategy.split(/[,|]/) : [],
        mergeKey: typeof mergeKey === 'string' ? mergeKey : undefined,
      };
      if (shape.fields.size > 0 || shape.strategies.length > 0) fields.set(field, shape);
    }
    return fields;
  }

  const strategicKinds = new Set(
    entriesAt(document, 'paths')
      .map(([, path]) => fieldAt(path, 'patch'))
      .filter((patch) => fieldAt(patch, 'requestBody', 'content', 'application/strategic-merge-patch+json'))
      .map((patch) => kindOf(fieldAt(patch, 'x-kubernetes-group-version-kind'))),
  );
  return new Map(
    entriesAt(document, 'components', 'schemas').flatMap(([name, schema]) =>
      [fieldAt(schema, 'x-kubernetes-group-version-kind')]
        .flat()
        .map(kindOf)
        .filter((kind) => strategicKinds.has(kind))
        .map((kind) => [kind, { fields: fieldsOf(name), strategies: [] }] as const),
    ),
  );
}

async function load(
  read: ReadOpenApi<ShapesByKind>,
  client: KubeClient,
  apiVersion: string,
): Promise<ShapesByKind> {
  const { group, version } = splitApiVersion(apiVersion);
  try {
    return await read(client, groupVersionPath(group, version));
  } catch (error) {
    // A new CRD's schema is published a moment after its kind is served.
    if (isNotFound(error) && group.includes('.')) return new Map();
    throw error;
  }
}

/** Reads each group version's OpenAPI document when it is first needed. */
export function createMergeShapes(): MergeShapes {
  const read = createOpenApiReader(shapesOf);
  const loaded = new LRUCache<string, Promise<ShapesByKind>>({ max: MAX_GROUP_VERSIONS, ttl: CACHE_TTL_MS });

  function start(key: string, client: KubeClient, apiVersion: string): Promise<ShapesByKind> {
    const loading = load(read, client, apiVersion);
    loaded.set(key, loading);
    loading.catch(() => loaded.peek(key) === loading && loaded.delete(key));
    return loading;
  }

  return async (client, { apiVersion, kind }) => {
    if (!mayBeBuiltIn(apiVersion)) return undefined;
    const key = `${client.identity.connection} ${apiVersion}`;
    const own = (): Promise<ShapesByKind> => loaded.get(key) ?? start(key, client, apiVersion);
    // Another caller's load may fail only because that caller was cancelled.
    return (await (loaded.get(key)?.catch(own) ?? own())).get(kind);
  };
}
