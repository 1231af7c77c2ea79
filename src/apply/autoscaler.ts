import { LRUCache } from 'lru-cache';
import { fieldAt } from '../formats/fields.ts';
import { isForbidden } from '../kube/errors.ts';
import { keyOf, keyText, type KubeObject } from '../model/object.ts';
import { lastAppliedOf } from './last-applied.ts';
import { managedEntries, serverAppliedPart } from './managed-fields.ts';
import type { ApplyRequest } from './types.ts';

const CACHE_TTL_MS = 30_000;
const AUTOSCALER = { group: 'autoscaling', kind: 'HorizontalPodAutoscaler' };

type Request = ApplyRequest & { readonly live: KubeObject };

/** Whether an apply should keep a workload's live `replicas`, because an autoscaler sets them. */
export type KeepsReplicas = (request: Request) => Promise<boolean>;

function replicasOf(object: unknown): unknown {
  return fieldAt(object, 'spec', 'replicas') ?? undefined;
}

/** Whether something other than kubectl has set `replicas` through the scale subresource. */
function scaledByProgram(live: KubeObject): boolean {
  return managedEntries(live).some(
    ({ manager = '', subresource, fieldsV1 }) =>
      subresource === 'scale' &&
      !manager.startsWith('kubectl') &&
      fieldAt(fieldsV1, 'f:spec', 'f:replicas') !== undefined,
  );
}

/** Whether an object is a HorizontalPodAutoscaler or a KEDA ScaledObject for this workload. */
function scales(object: KubeObject, { kind, metadata }: KubeObject): boolean {
  if (![AUTOSCALER.kind, 'ScaledObject'].includes(object.kind)) return false;
  const target = fieldAt(object, 'spec', 'scaleTargetRef');
  return (
    object.metadata.namespace === metadata.namespace &&
    (fieldAt(target, 'kind') ?? 'Deployment') === kind &&
    fieldAt(target, 'name') === metadata.name
  );
}

/** Whether `replicas` has changed in the source since the last sync. Such a change is applied despite an autoscaler. */
async function hasChangedInSource({ wanted, live, options, lastSynced }: Request): Promise<boolean> {
  // After a server-side apply, the live object does not show the value that the autoscaler overwrote.
  const earlier = (options.serverSide ? undefined : lastAppliedOf(live)) ?? (await lastSynced?.());
  return earlier ? replicasOf(earlier) !== replicasOf(wanted) : replicasOf(wanted) === 0;
}

export function createAutoscalerCheck(): KeepsReplicas {
  const autoscaled = new LRUCache<string, true>({ max: 10_000, ttl: CACHE_TTL_MS });

  async function hasAutoscaler({ client, live }: Request): Promise<boolean> {
    const key = `${client.identity.connection} ${keyText(keyOf(live))}`;
    if (autoscaled.has(key)) return true;
    try {
      const autoscalers = await client.list(AUTOSCALER, { namespace: live.metadata.namespace });
      if (autoscalers.some((one) => scales({ ...one, kind: AUTOSCALER.kind }, live)))
        autoscaled.set(key, true);
    } catch (error) {
      if (!isForbidden(error)) throw error;
    }
    return autoscaled.has(key);
  }

  return async (request) => {
    const { wanted, live, options, alongside } = request;
    if (replicasOf(live) === undefined || replicasOf(live) === replicasOf(wanted)) return false;
    // Field ownership outlives a deleted autoscaler, so also check that one still targets the workload.
    if (replicasOf(wanted) !== undefined)
      return scaledByProgram(live) && (await hasAutoscaler(request)) && !(await hasChangedInSource(request));
    // The source has no `replicas`. An autoscaler ignores a workload at 0, so the field must be removed to start it.
    if (replicasOf(live) === 0) return false;
    // Removing the field resets it to 1. Avoid that if the source dropped the field so that an autoscaler can set it.
    const applied = [lastAppliedOf(live), serverAppliedPart(live)];
    if (!options.replace && applied.every((object) => replicasOf(object) === undefined)) return false;
    return alongside?.().some((object) => scales(object, live)) === true || hasAutoscaler(request);
  };
}
