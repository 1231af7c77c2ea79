import type { KubeObject } from '../../model/object.ts';
import { fieldAt } from '../../formats/fields.ts';

/**
 * Controls the fake kubelet. `hold` keeps an object pending until the annotation is removed. On a pod, `fail` ends it
 * with an error and `crash` puts it in CrashLoopBackOff.
 */
export const OUTCOME_ANNOTATION = 'sandbox.tiphys.io/outcome';

export type Status = Readonly<Record<string, unknown>>;

/** An address from the range reserved for documentation, which is not routed. */
const ADDRESS = '192.0.2.1';

/** The status that a load balancer or a storage driver would write. Undefined if there is nothing to write. */
export function fakeStatus(object: KubeObject): Status | undefined {
  if (object.metadata.annotations?.[OUTCOME_ANNOTATION] === 'hold') return undefined;
  if (object.kind === 'PersistentVolumeClaim') {
    if (fieldAt(object, 'status', 'phase') === 'Bound') return undefined;
    const capacity = fieldAt(object, 'spec', 'resources', 'requests');
    return { phase: 'Bound', accessModes: fieldAt(object, 'spec', 'accessModes'), capacity };
  }
  const wantsAddress = object.kind === 'Ingress' || fieldAt(object, 'spec', 'type') === 'LoadBalancer';
  return wantsAddress && fieldAt(object, 'status', 'loadBalancer', 'ingress') === undefined
    ? { loadBalancer: { ingress: [{ ip: ADDRESS }] } }
    : undefined;
}
