import { setImmediate } from 'node:timers/promises';
import type { Generator } from '../model/applicationset.ts';
import { InputError, messageOf } from '../messages/errors.ts';
import { print } from '../template/go/print.ts';
import type { Dict, Value } from '../template/go/values.ts';
import { identityOf } from '../template/go/json.ts';
import type { Path } from '../template/templating.ts';
import { checkElementCount, type Context, type Element, generateWholeOrNothing } from './context.ts';
import { overlay } from './params.ts';

/** Runs one generator of a matrix or merge. Failures go to `context.report`, and are not thrown. */
export type RunChild = (generator: Generator, context: Context) => Promise<Element[]>;

function childOf(context: Context, index: number): Context {
  return { ...context, path: [...context.path, 'generators', index] };
}

/**
 * The fields of a matrix's second generator that are not rendered with the first one's parameters: `values` is
 * rendered later, with its own parameters too, and an inner generator's `template` is unused.
 */
function isFilledLater(path: Path): boolean {
  return (
    (path.at(-1) === 'values' || path.at(-1) === 'template') &&
    path.at(-2) !== 'selector' &&
    path.at(-4) === 'generators' &&
    !path.includes('elements') &&
    !path.includes('input')
  );
}

function union(first: Dict, second: Dict): Dict {
  const params = new Map([...first].map(([key, value]) => [key, print(value)]));
  for (const [key, value] of second) {
    if (params.has(key) && params.get(key) !== print(value)) {
      throw new InputError(
        `both generators give ${key}, with different values (Git generators take a pathParamPrefix)`,
      );
    }
    params.set(key, print(value));
  }
  return params;
}

export async function generateMatrix(
  { generators }: NonNullable<Generator['matrix']>,
  context: Context,
  run: RunChild,
): Promise<Element[]> {
  const [first, second] = generators;
  if (first === undefined || second === undefined || generators.length > 2) {
    throw new InputError(`a matrix takes two generators, not ${generators.length}`);
  }
  const { templating } = context;
  const elements: Element[] = [];
  for (const row of await run(first, childOf(context, 0))) {
    const inner = {
      ...childOf(context, 1),
      inherited: new Map([...(context.inherited ?? []), ...row.params]),
    };
    await setImmediate(undefined, { signal: context.sources.signal });
    try {
      const filled = templating.with(row.params).fields(second, inner.path, isFilledLater) as Generator;
      for (const { params, origin } of await run(filled, inner)) {
        const combined = templating.goTemplate ? overlay(params, row.params) : union(row.params, params);
        context.room.spend(combined.size);
        elements.push({ params: combined, origin: `${row.origin} with ${origin}` });
      }
    } catch (error) {
      context.report(context.path, `${row.origin}: ${messageOf(error)}`);
    }
    checkElementCount(elements.length);
    context.room.spend(row.params.size);
  }
  return elements;
}

/**
 * Looks up a parameter. A dotted name such as `target.env` also reaches into the nested parameters of Go
 * templates.
 */
function parameterOf(params: Dict, name: string): Value {
  if (params.has(name)) return params.get(name);
  for (const [key, value] of params) {
    const inner = Array.isArray(value) ? new Map(value.map((item, index) => [String(index), item])) : value;
    if (!(inner instanceof Map) || !name.startsWith(`${key}.`)) continue;
    const found = parameterOf(inner, name.slice(key.length + 1));
    if (found !== undefined) return found;
  }
  return undefined;
}

function byKey(elements: readonly Element[], mergeKeys: readonly string[]): Map<string, Element> {
  const keyed = new Map<string, Element>();
  for (const element of elements) {
    const key = identityOf(mergeKeys.map((name) => parameterOf(element.params, name)));
    const twin = keyed.get(key);
    if (twin !== undefined) {
      throw new InputError(
        `${twin.origin} and ${element.origin} have the same mergeKeys (${mergeKeys.join(', ')})`,
      );
    }
    keyed.set(key, element);
  }
  return keyed;
}

export async function generateMerge(
  { generators, mergeKeys }: NonNullable<Generator['merge']>,
  context: Context,
  run: RunChild,
): Promise<Element[]> {
  const [base, ...overrides] = generators;
  if (base === undefined || overrides.length === 0)
    throw new InputError('a merge takes two generators or more');
  if (mergeKeys.length === 0) throw new InputError('a merge needs mergeKeys');
  const merged = byKey(await run(base, childOf(context, 0)), mergeKeys);
  for (const [index, generator] of overrides.entries()) {
    // If an override were missing, its Application would silently get the base's parameters.
    const elements = await generateWholeOrNothing(childOf(context, index + 1), (inner) =>
      run(generator, inner),
    );
    if (elements === undefined) return [];
    for (const [key, { params, origin }] of byKey(elements, mergeKeys)) {
      const under = merged.get(key);
      if (under === undefined) continue;
      if (mergeKeys.every((name) => parameterOf(params, name) === undefined))
        throw new InputError(
          `${under.origin} and ${origin} have none of the mergeKeys (${mergeKeys.join(', ')})`,
        );
      merged.set(key, { ...under, params: overlay(under.params, params) });
    }
  }
  return [...merged.values()];
}
