import { print } from '../go/print.ts';
import {
  fn,
  type Functions,
  mutating,
  shallow,
  type TemplateFunction,
  variadic,
  withMust,
} from '../go/signature.ts';
import { type Dict, isNil, isTrue, sortedEntries, TextDict, typeOf, type Value } from '../go/values.ts';
import { checkDepth, TemplateError } from '../limits.ts';

function make(items: readonly Value[]): Dict {
  const dict: Dict = new Map();
  for (let at = 0; at < items.length; at += 2)
    dict.set(print(items[at]), at + 1 < items.length ? items[at + 1] : '');
  return dict;
}

function mergeInto(target: Dict, source: Dict, overwrites: boolean, depth: number): Dict {
  checkDepth(depth);
  for (const [key, value] of source) {
    const old = target.get(key);
    if (old instanceof Map && value instanceof Map) mergeInto(old, value, overwrites, depth + 1);
    else if (overwrites || !(isTrue(old) || isNil(value))) target.set(key, value);
  }
  return target;
}

function merging(overwrites: boolean): TemplateFunction {
  return variadic(['dict'], 'dict', (target, sources) =>
    sources.reduce((merged, source) => mergeInto(merged, source, overwrites, 0), target),
  );
}

function dig(args: readonly Value[]): Value {
  if (args.length < 3) throw new TemplateError('expected keys, a default and a map');
  let value = args.at(-1);
  for (const key of args.slice(0, -2)) {
    if (!(value instanceof Map) || typeof key !== 'string') {
      throw new TemplateError(`can't look up ${typeOf(key)} in ${typeOf(value)}`);
    }
    if (!value.has(key)) return args.at(-2);
    value = value.get(key);
  }
  return value;
}

function deepCopy(value: Value): Value {
  if (Array.isArray(value)) return value.map(deepCopy);
  if (!(value instanceof Map)) return value;
  return value instanceof TextDict
    ? new TextDict(value)
    : new Map([...value].map(([key, item]) => [key, deepCopy(item)]));
}

function filterKeys(keeps: boolean): TemplateFunction {
  return variadic(['dict'], 'text', (dict, keys) => {
    const listed = new Set(keys);
    return new Map([...dict].filter(([key]) => listed.has(key) === keeps));
  });
}

function unset(dict: Dict, key: string): Dict {
  dict.delete(key);
  return dict;
}

/**
 * Go returns `keys` and `values` in random order. Here they are sorted, so that a generated Application does
 * not flap.
 */
export const dicts: Functions = {
  dict: variadic([], 'any', make),
  get: shallow(fn(['dict', 'text'], (dict, key) => (dict.has(key) ? dict.get(key) : ''))),
  set: mutating(shallow(fn(['dict', 'text', 'any'], (dict, key, value) => dict.set(key, value)))),
  unset: mutating(shallow(fn(['dict', 'text'], unset))),
  hasKey: shallow(fn(['dict', 'text'], (dict, key) => dict.has(key))),
  dig: shallow(variadic([], 'any', dig)),
  pluck: shallow(
    variadic(['text'], 'dict', (key, all) =>
      all.filter((dict) => dict.has(key)).map((dict) => dict.get(key)),
    ),
  ),
  keys: variadic([], 'dict', (all) => all.flatMap((dict) => sortedEntries(dict).map(([key]) => key))),
  values: fn(['dict'], (dict) => sortedEntries(dict).map(([, value]) => value)),
  pick: filterKeys(true),
  omit: filterKeys(false),
  ...withMust({
    merge: mutating(merging(false)),
    mergeOverwrite: mutating(merging(true)),
    deepCopy: fn(['any'], deepCopy),
  }),
};
