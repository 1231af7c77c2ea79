import { type ApplicationSet, type Generator, generatorSchema } from '../model/applicationset.ts';
import { InputError, messageOf } from '../messages/errors.ts';
import { forLackOf, needOf } from '../messages/needs.ts';
import { didYouMean } from '../messages/nearest.ts';
import { type LabelSelector, matchesSelector } from '../model/selector.ts';
import { Annotation } from '../model/names.ts';
import type { Path } from '../template/templating.ts';
import { generateDecisions } from './cluster-decision.ts';
import { generateClusters } from './clusters.ts';
import { generateMatrix, generateMerge } from './combine.ts';
import type { Context, Element } from './context.ts';
import { generateGit } from './git.ts';
import { generateList } from './list.ts';
import { flatten } from './params.ts';
import { checkFields } from './spec-fields.ts';

export type Kind = Exclude<keyof Generator, 'selector'>;
type Configs = { [Name in Kind]: NonNullable<Generator[Name]> };
type Generate<Name extends Kind> = (
  config: Configs[Name],
  context: Context,
) => Element[] | Promise<Element[]>;

const GENERATORS: { readonly [Name in Kind]: Generate<Name> } = {
  list: generateList,
  clusters: generateClusters,
  git: generateGit,
  clusterDecisionResource: generateDecisions,
  // Imported on demand: these load an HTTP client, which most sets and all offline commands do not need.
  plugin: async (config, context) => (await import('./plugin.ts')).generatePlugin(config, context),
  pullRequest: async (config, context) =>
    (await import('./pull-requests.ts')).generatePullRequests(config, context),
  scmProvider: async (config, context) =>
    (await import('./scm-provider.ts')).generateRepositories(config, context),
  matrix: (config, context) => generateMatrix(config, context, runChild),
  merge: (config, context) => generateMerge(config, context, runChild),
};
const KINDS = Object.keys(GENERATORS) as Kind[];
const DEEPEST_COMBINATION = 2;

/**
 * The keys at `path` in the last-applied annotation. With Argo CD's CRD, the API server prunes a misspelt
 * generator, and only that annotation still has its name.
 */
function appliedKeys({ metadata }: ApplicationSet, path: Path): string[] {
  try {
    const applied: unknown = JSON.parse(metadata.annotations?.[Annotation.lastApplied] ?? '{}');
    return Object.keys(
      path.reduce<object>((holder, step) => Reflect.get(holder, step) ?? {}, Object(applied)),
    );
  } catch {
    return [];
  }
}

/** The generator kinds in one entry of `generators`. Reports an entry that has none, or an unknown one. */
export function kindsOf(generator: Generator, { set, path, report }: Context): Kind[] {
  const kinds = KINDS.filter((kind) => generator[kind] !== undefined);
  const keys =
    kinds.length > 0 ? Object.keys(generator) : [...Object.keys(generator), ...appliedKeys(set, path)];
  const unknown = keys.find((key) => key !== 'selector' && !Object.hasOwn(GENERATORS, key));
  if (unknown !== undefined) {
    report(path, `"${unknown}" is not a generator${didYouMean(unknown, [...KINDS, 'selector'])}`);
    return [];
  }
  if (kinds.length === 0)
    report(
      path,
      `the entry names no generator; use one of ${KINDS.join(', ')} (the API server drops a misspelt one)`,
    );
  return kinds;
}

function generate<Name extends Kind>(
  kind: Name,
  config: Configs[Name],
  context: Context,
): ReturnType<Generate<Name>> {
  const depth = context.path.filter((part) => part === 'matrix' || part === 'merge').length;
  if (depth > DEEPEST_COMBINATION) throw new InputError('a matrix or merge can be nested only once');
  if (context.sources.offline && ['plugin', 'pullRequest', 'scmProvider'].includes(kind)) {
    throw forLackOf(
      kind === 'plugin' ? 'cluster' : 'network',
      new InputError('this generator calls a service, so it cannot run offline'),
    );
  }
  // Ignoring a misspelt filter would generate unwanted Applications.
  if (kind !== 'matrix' && kind !== 'merge') checkFields(generatorSchema.shape[kind], config, []);
  return GENERATORS[kind](config, context);
}

function select(elements: readonly Element[], selector: LabelSelector): Element[] {
  const keys = [
    ...Object.keys(selector.matchLabels ?? {}),
    ...(selector.matchExpressions ?? []).map(({ key }) => key),
  ];
  return elements.filter(({ params }) => {
    const asked = [...params].filter(([name]) =>
      keys.some((key) => key === name || key.startsWith(`${name}.`)),
    );
    return matchesSelector(selector, Object.fromEntries(flatten(new Map(asked))));
  });
}

/** The elements of one generator that match its selector. On failure, it reports the problem and returns none. */
export async function runGenerator(generator: Generator, kind: Kind, outer: Context): Promise<Element[]> {
  const context = { ...outer, path: [...outer.path, kind] };
  const { selector } = generator;
  try {
    const elements = await generate(kind, generator[kind] as Configs[Kind], context);
    return selector === undefined ? elements : select(elements, selector);
  } catch (error) {
    context.sources.signal?.throwIfAborted();
    context.report(context.path, messageOf(error), needOf(error));
    return [];
  }
}

async function runChild(generator: Generator, context: Context): Promise<Element[]> {
  const [kind, other] = kindsOf(generator, context);
  if (other !== undefined)
    context.report(context.path, `the entry names both ${kind} and ${other}; give each its own entry`);
  return kind === undefined || other !== undefined ? [] : runGenerator(generator, kind, context);
}
