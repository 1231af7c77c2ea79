import type { FieldPath } from '../formats/fields.ts';
import { isRecord } from '../formats/fields.ts';
import { type Budget, exceededLimit, TOO_DEEP } from './budget.ts';
import { MERGE_MARK, NESTING_LIMIT } from './schema.ts';

export type { FieldPath };

/** What js-yaml makes of a mapping used as a key, which is how an unquoted `{{ x }}` parses. */
const MAPPING_AS_KEY = '[object Object]';

/** Copies a parsed value into a plain JSON tree: expands aliases, applies `<<` merges and checks the limits. */
export function expand(
  root: unknown,
  budget: Budget,
  fail: (reason: string, path: FieldPath, isPastLimit?: boolean) => never,
): unknown {
  const path: PropertyKey[] = [];

  function spend(characters: number): void {
    budget.characters -= characters;
    if (--budget.values < 0 || budget.characters < 0) fail(exceededLimit(budget) ?? '', [], true);
  }

  function child(key: PropertyKey, value: unknown): unknown {
    path.push(key);
    const result = copy(value);
    path.pop();
    return result;
  }

  function copy(value: unknown): unknown {
    spend(typeof value === 'string' ? value.length : 0);
    if (typeof value === 'string') return value.startsWith(MERGE_MARK) ? '<<' : value;
    if (typeof value === 'number' && !Number.isFinite(value))
      fail('.inf and .nan are not valid in Kubernetes (quote the value)', path);
    if (typeof value !== 'object' || value === null) return value;
    if (path.length >= NESTING_LIMIT) fail(TOO_DEEP, [], true);
    if (Array.isArray(value)) return value.map((item, index) => child(index, item));
    const result: Record<string, unknown> = {};
    for (const [key, item] of Object.entries(value)) {
      budget.characters -= key.length;
      if (key === MAPPING_AS_KEY)
        fail('a mapping is used as a key (quote a value that starts with {{)', path);
      if (key.startsWith(MERGE_MARK)) merge(result, child(key, item));
      else put(result, key, child(key, item));
    }
    return result;
  }

  function merge(target: Record<string, unknown>, sources: unknown): void {
    for (const source of Array.isArray(sources) ? sources.toReversed() : [sources]) {
      if (!isRecord(source)) fail('<< takes a mapping or a list of mappings', path);
      for (const [key, item] of Object.entries(source)) put(target, key, item);
    }
  }

  return copy(root);
}

function put(target: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== '__proto__') target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}
