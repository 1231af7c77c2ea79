import { InputError } from '../messages/errors.ts';
import { isRecord } from '../formats/fields.ts';
import { print } from '../template/go/print.ts';
import { type Dict, TextDict, toDict, type Value } from '../template/go/values.ts';
import type { Context } from './context.ts';

/** `{a: {b: [1]}}` becomes `{'a.b.0': '1'}`: the form that `{{param}}` templates and selectors read. */
export function flatten(params: Dict): Map<string, string> {
  const flat = new Map<string, string>();
  function add(key: string, value: Value): void {
    if (!(value instanceof Map) && !Array.isArray(value)) flat.set(key, print(value));
    else for (const [name, item] of value.entries()) add(`${key}.${name}`, item);
  }
  for (const [key, value] of params) add(key, value);
  return flat;
}

export function dictOf(data: unknown): Dict {
  if (!isRecord(data)) throw new InputError('expected a map of parameters');
  return toDict(data);
}

/** Keeps parameters nested for Go templates, and flattens them for `{{param}}` templates. */
export function shaped({ templating }: Context, params: Dict): Dict {
  return templating.goTemplate ? params : flatten(params);
}

export function withLiteralValues(context: Context, params: Dict, values: readonly [string, string][]): Dict {
  if (values.length === 0) return params;
  return new Map([...params, ...shaped(context, new Map([['values', new TextDict(values)]]))]);
}

/** Adds a generator's `values`. They are rendered with the other parameters, and cannot refer to each other. */
export function withValues(
  context: Context,
  params: Dict,
  values: Readonly<Record<string, string>> = {},
): Dict {
  const entries = Object.entries(values);
  if (entries.length === 0) return params;
  const filler = context.templating.with(new Map([...(context.inherited ?? []), ...params]));
  const filled = entries.map(([key, source]): [string, string] => [
    key,
    filler.text(source, ['values', key]),
  ]);
  return withLiteralValues(context, params, filled);
}

/** A deep merge in which `over` wins. Neither map is changed. */
export function overlay(base: Dict, over: Dict): Dict {
  const merged = base instanceof TextDict && over instanceof TextDict ? new TextDict(base) : new Map(base);
  for (const [key, value] of over) {
    const under = merged.get(key);
    merged.set(key, under instanceof Map && value instanceof Map ? overlay(under, value) : value);
  }
  return merged;
}
