import { LRUCache } from 'lru-cache';
import { listAt, textAt } from '../../formats/fields.ts';
import { isForbidden } from '../../kube/errors.ts';
import type { KubeClient } from '../../kube/types.ts';
import { type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { declaresConditions } from './rules/answer-time.ts';

const DEFINITION = { group: 'apiextensions.k8s.io', version: 'v1', kind: 'CustomResourceDefinition' };
/** Long enough to serve the objects of one wave, and short enough to notice a CRD that a sync has changed. */
const CACHE_TTL_MS = 5000;

/** Whether an operator is expected to write status conditions on objects of this kind. */
export type ExpectsConditions = (client: KubeClient, object: KubeObject) => Promise<boolean>;

async function readExpectation(client: KubeClient, object: KubeObject): Promise<boolean> {
  const { group, version, kind } = versionedKeyOf(object);
  const resource = await client.resourceOf({ group, version, kind });
  if (resource === undefined) return false;
  try {
    const definition = await client.get({
      ...DEFINITION,
      namespace: '',
      name: `${resource.plural}.${group}`,
    });
    return declaresConditions(definition, version);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    // Every user may read discovery, which at least shows whether the kind has a status subresource.
    const served = listAt(await client.request('GET', `/apis/${group}/${version}`), 'resources');
    return served.some((each) => textAt(each, 'name') === `${resource.plural}/status`);
  }
}

export function createExpectations(): ExpectsConditions {
  const known = new LRUCache<string, Promise<boolean>>({ max: 1000, ttl: CACHE_TTL_MS });
  return (client, object) => {
    const key = JSON.stringify([client.identity, object.apiVersion, object.kind]);
    const kept = known.get(key);
    if (kept !== undefined) return kept;
    // If the CRD cannot be read, assume that conditions will come. That costs only a short wait.
    const reading = readExpectation(client, object).catch(() => {
      known.delete(key);
      return true;
    });
    known.set(key, reading);
    return reading;
  };
}
