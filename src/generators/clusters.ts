import { clusterInfoOf } from '../kube/cluster-secret.ts';
import type { Generator } from '../model/applicationset.ts';
import { compareText } from '../formats/compare-text.ts';
import { Annotation, IN_CLUSTER } from '../model/names.ts';
import type { ObjectMeta } from '../model/object.ts';
import { matchesSelector } from '../model/selector.ts';
import { normalizeName } from '../template/functions/names.ts';
import { type Dict, TextDict, toDict } from '../template/go/values.ts';
import { type Context, type Element, elementsOf, generateWholeOrNothing } from './context.ts';
import { shaped, withValues } from './params.ts';

type ClustersGenerator = NonNullable<Generator['clusters']>;

interface Cluster {
  readonly name: string;
  readonly server: string;
  readonly project: string;
  /** The metadata of the cluster's Secret. The built-in cluster has none. */
  readonly metadata?: ObjectMeta;
}

/** All clusters, sorted by name. The built-in cluster comes last, unless a Secret registers it. */
export function readClusters({ sources, once }: Context): Promise<Cluster[]> {
  return once(['clusters'], async () => {
    const clusters = (await sources.clusterSecrets())
      .map((secret): Cluster => ({ ...clusterInfoOf(secret), metadata: secret.metadata }))
      .toSorted((left, right) => compareText(left.name, right.name));
    const described = clusters.some(({ server }) => server === IN_CLUSTER.server);
    return described ? clusters : [...clusters, { ...IN_CLUSTER, project: '' }];
  });
}

function metadataParams({ labels, annotations }: ObjectMeta): Dict {
  const params: Dict = new Map();
  for (const [name, map = {}] of Object.entries({ labels, annotations })) {
    // The last-applied annotation contains the Secret's credentials, so templates must not see it.
    const harmless = Object.entries(map).filter(([key]) => key !== Annotation.lastApplied);
    if (Object.keys(map).length > 0) params.set(name, new TextDict(harmless));
  }
  return params;
}

function paramsOf({ name, server, project, metadata }: Cluster): Dict {
  const params = { name, nameNormalized: normalizeName(name), server, project };
  return toDict(metadata === undefined ? params : { ...params, metadata: metadataParams(metadata) });
}

async function selectClusters({ selector, values }: ClustersGenerator, context: Context): Promise<Element[]> {
  const selects =
    Object.keys(selector?.matchLabels ?? {}).length + (selector?.matchExpressions?.length ?? 0) > 0;
  const clusters = (await readClusters(context)).filter(
    ({ metadata }) => matchesSelector(selector, metadata?.labels) && (metadata !== undefined || !selects),
  );
  return elementsOf(
    context,
    clusters,
    ({ name }) => `cluster ${name}`,
    (cluster) => withValues(context, shaped(context, paramsOf(cluster)), values),
  );
}

export async function generateClusters(generator: ClustersGenerator, context: Context): Promise<Element[]> {
  if (!generator.flatList) return selectClusters(generator, context);
  const elements = await generateWholeOrNothing(context, (inner) => selectClusters(generator, inner));
  if (elements === undefined) return [];
  return [{ origin: 'all clusters', params: new Map([['clusters', elements.map(({ params }) => params)]]) }];
}
