import { fieldAt, isRecord } from '../../../formats/fields.ts';
import { isArgoCdController } from '../../../model/argocd-controllers.ts';
import type { ClusterInfo } from '../../../model/cluster.ts';
import { IN_CLUSTER } from '../../../model/names.ts';
import type { KubeObject } from '../../../model/object.ts';

/**
 * Keeps Argo CD's controllers stopped when an app deploys Argo CD itself. If they started, they would compete
 * with the worker, which would then stop permanently. An existing workload keeps its replica count, and a new
 * one gets zero.
 */
export function withControllerStopped(
  wanted: KubeObject,
  live: KubeObject | undefined,
  place: { readonly cluster: ClusterInfo; readonly controllerNamespace: string | undefined },
): KubeObject {
  const { spec } = wanted;
  const isBeside =
    place.cluster.server === IN_CLUSTER.server && wanted.metadata.namespace === place.controllerNamespace;
  const isWorkload = wanted.apiVersion === 'apps/v1' && ['Deployment', 'StatefulSet'].includes(wanted.kind);
  if (!isBeside || !isWorkload || !isRecord(spec) || !isArgoCdController(wanted)) return wanted;
  return { ...wanted, spec: { ...spec, replicas: fieldAt(live, 'spec', 'replicas') ?? 0 } };
}
