import type { Findings, StepContext } from '../../engine/context.ts';
import { type ManagedResource, managedResources } from '../../engine/diff/managed-resources.ts';
import { openDestination } from '../../engine/destination/open.ts';
import { toJson } from '../../formats/json.ts';
import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { keyText, type KubeObject } from '../../model/object.ts';

/**
 * Copies the live object's server-set metadata to one side of a diff, so that both sides have the same. `argocd app
 * diff` computes its own diff from the live side, and needs the last-applied annotation to see that a field was
 * removed from the source. `status` and `creationTimestamp` are left out, because it would show them as removed.
 */
function withBookkeeping(side: KubeObject | undefined, live: KubeObject | undefined): KubeObject | null {
  if (side === undefined || live === undefined) return side ?? null;
  const { uid, resourceVersion, generation, managedFields } = live.metadata;
  const lastApplied = live.metadata.annotations?.[Annotation.lastApplied];
  const annotations = {
    ...side.metadata.annotations,
    ...(lastApplied && { [Annotation.lastApplied]: lastApplied }),
  };
  const metadata = {
    ...side.metadata,
    annotations,
    uid,
    resourceVersion,
    generation,
    managedFields,
  };
  return { ...side, metadata };
}

/** Argo CD's `ResourceDiff`: each state is JSON in a string. */
function resourceDiffOf(resource: ManagedResource): object {
  const { group, kind, namespace, name, hook, modified, live } = resource;
  return {
    group,
    kind,
    namespace,
    name,
    hook,
    modified,
    resourceVersion: live?.metadata.resourceVersion,
    liveState: toJson(live ?? null),
    targetState: toJson(resource.target ?? null),
    normalizedLiveState: toJson(withBookkeeping(resource.normalizedLive, live)),
    predictedLiveState: toJson(withBookkeeping(resource.predicted, live)),
  };
}

/** What the server shows as an app's managed resources. Without manifests, nothing is shown as a change. */
export async function resourceDiffs(
  context: StepContext,
  app: Application,
  { cluster, findings, manifests }: Findings,
): Promise<object[]> {
  if (cluster === undefined) return [];
  const dest = await openDestination(context, app, cluster);
  const resources = await managedResources(context, dest, { findings, manifests: manifests ?? [] });
  return resources
    .map((it) => (manifests ? it : { ...it, modified: false, predicted: it.normalizedLive }))
    .toSorted((a, b) => (keyText(a) < keyText(b) ? -1 : 1))
    .map(resourceDiffOf);
}
