import type { Generator } from '../model/applicationset.ts';
import { InputError } from '../messages/errors.ts';
import type { KubeObject } from '../model/object.ts';
import { fieldAt } from '../formats/fields.ts';
import { matchesSelector } from '../model/selector.ts';
import { print } from '../template/go/print.ts';
import type { Dict } from '../template/go/values.ts';
import { readClusters } from './clusters.ts';
import { type Context, type Element, elementsOf } from './context.ts';
import { dictOf, withLiteralValues } from './params.ts';
import { readConfigMap } from './references.ts';

type DecisionGenerator = NonNullable<Generator['clusterDecisionResource']>;

function decisionsOf(resource: KubeObject, listKey: string, context: Context): unknown[] {
  const list = fieldAt(resource, 'status', listKey);
  if (Array.isArray(list)) return list;
  context.report(
    context.path,
    `${resource.kind} ${resource.metadata.name} has no list in status.${listKey} yet`,
  );
  return [];
}

export async function generateDecisions(generator: DecisionGenerator, context: Context): Promise<Element[]> {
  const { name, labelSelector, configMapRef, values = {} } = generator;
  if (
    Boolean(name) ===
    (labelSelector?.matchLabels !== undefined || labelSelector?.matchExpressions !== undefined)
  ) {
    throw new InputError('give either name or labelSelector');
  }
  const config = await readConfigMap(context, configMapRef);
  const [apiVersion, plural, matchKey] = [
    config.need('apiVersion'),
    config.need('kind'),
    config.need('matchKey'),
  ];
  const listed = await context.once(['decisions', apiVersion, plural, name], () =>
    context.sources.listResources(apiVersion, plural, name ? { name } : {}),
  );
  const resources = listed.filter(({ metadata }) => matchesSelector(labelSelector, metadata.labels));
  if (resources.length === 0)
    throw new InputError(`found no ${plural} ${name ? `named ${name}` : 'with those labels'}`);

  const servers = new Map((await readClusters(context)).map((cluster) => [cluster.name, cluster.server]));
  const listKey = config.get('statusListKey') || 'clusters';
  const paramsOf = (decision: unknown): Dict => {
    const fields = new Map([...dictOf(decision)].map(([key, value]) => [key, print(value)]));
    const cluster = fields.get(matchKey);
    if (!cluster) throw new InputError(`the decision has no ${matchKey}`);
    const params = new Map([['name', cluster], ['server', servers.get(cluster)], ...fields]);
    // A decision may name clusters that are not registered here; they get no Application.
    return servers.has(cluster) ? withLiteralValues(context, params, Object.entries(values)) : new Map();
  };
  const decisions = resources.flatMap((resource) => decisionsOf(resource, listKey, context));
  const elements = elementsOf(context, decisions, (_, index) => `${listKey}[${index}]`, paramsOf);
  return elements.filter(({ params }) => params.size > 0);
}
