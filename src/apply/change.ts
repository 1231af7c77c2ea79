import { keyOf, type KubeObject } from '../model/object.ts';
import { isRecord } from '../formats/fields.ts';
import { createJqPaths } from '../scripting/jq.ts';
import { createAutoscalerCheck } from './autoscaler.ts';
import { withoutGeneratorBlanks } from './generator-blanks.ts';
import { itemsOf, omit, type Path } from './difference.ts';
import { ignoredPaths, rulesFor } from './ignored-paths.ts';
import { type IgnoredPaths, keepLive } from './keep-live.ts';
import { withLiveSpelling } from './live-spelling.ts';
import { createMergeShapes } from './merge-shapes.ts';
import { normalized } from './normalize.ts';
import type { Change } from './plan.ts';
import type { ApplyRequest } from './types.ts';

const REPLICAS: Path = ['spec', 'replicas'];

export type UpdateRequest = ApplyRequest & { readonly live: KubeObject };

/** Gathers what `plan.ts` needs to compute a write: merge keys, ignored fields and autoscalers. */
export interface ChangeReader {
  changeOf(
    request: UpdateRequest,
    how: { readonly respectIgnored: boolean; readonly dryRun: boolean },
  ): Promise<Change>;
  /** The paths that ignore rules match in the live object and in `other`, a normalized version of the same resource. */
  ignoredIn(request: UpdateRequest, other: KubeObject): Promise<IgnoredPaths>;
}

function comparesStatus({ settings, wanted }: ApplyRequest): boolean {
  const ignored = settings.ignoreResourceStatusField;
  if (wanted['status'] === undefined || ignored === 'all') return false;
  return ignored === 'none' || wanted.kind !== 'CustomResourceDefinition';
}

/**
 * Whether this is an aggregated ClusterRole. The control plane fills its `rules`, and an apply would briefly wipe
 * them.
 */
function hasAggregatedRules(object: KubeObject): boolean {
  const { group, kind } = keyOf(object);
  return (
    group === 'rbac.authorization.k8s.io' && kind === 'ClusterRole' && isRecord(object['aggregationRule'])
  );
}

/** The part of an object that a comparison looks at. */
export function comparable(request: ApplyRequest, object: KubeObject): KubeObject {
  return withoutGeneratorBlanks(normalized(comparesStatus(request) ? object : omit(object, 'status')));
}

export function createChangeReader(): ChangeReader {
  const shapeOf = createMergeShapes();
  const keepsReplicas = createAutoscalerCheck();
  const jq = createJqPaths();

  function ignoredIn(request: UpdateRequest, other: KubeObject): Promise<IgnoredPaths> {
    return ignoredPaths(rulesFor(request), { wanted: other, live: request.live }, jq);
  }

  return {
    ignoredIn,
    async changeOf(request, { respectIgnored, dryRun }) {
      const { client, live, options } = request;
      const wanted = normalized(request.wanted);
      let target = wanted;
      if (respectIgnored) {
        const paths = await ignoredIn(request, wanted);
        if (paths.wanted.length + paths.live.length > 0) {
          const { name, namespace } = wanted.metadata;
          const kept = keepLive(wanted, normalized(live), paths);
          target = normalized({ ...kept, metadata: { ...kept.metadata, name, namespace } });
        }
      }
      if (await keepsReplicas({ ...request, wanted: target }))
        target = keepLive(target, live, { wanted: [], live: [REPLICAS] });
      // If Git lists rules for such a role, they show as a difference, as in Argo CD, but are never written.
      if (hasAggregatedRules(wanted) && !(dryRun && itemsOf(wanted['rules']).length > 0))
        target = { ...target, rules: live['rules'] ?? undefined };
      const shape = await shapeOf(client, wanted);
      const known = request.settings.knownTypeFields;
      target = withLiveSpelling(target, live, { builtIn: shape !== undefined, known });
      return { wanted, target, live, options, shape, comparesStatus: comparesStatus(request) };
    },
  };
}
