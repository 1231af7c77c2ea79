import { FAILSAFE_SCHEMA, type LoadOptions, type Schema, type State, Type, YAMLException } from 'js-yaml';
import { plainScalar } from './scalars.ts';

export const NESTING_LIMIT = 200;
/**
 * Replaces a plain `<<` key, so that `expand` does the merge. In Go a merge overrides earlier keys; in js-yaml it does
 * not.
 */
export const MERGE_MARK = '\0<<';

const CORE = 'tag:yaml.org,2002:';

function tagged(name: string, accepts: (value: unknown) => boolean): Type {
  return new Type(`${CORE}${name}`, {
    kind: 'scalar',
    resolve: (text: string | null) => accepts(text ? plainScalar(text) : null),
    construct: (text: string | null) => (text ? plainScalar(text) : null),
  });
}

function isNumber(value: unknown): boolean {
  return typeof value === 'number' || typeof value === 'bigint';
}

function goSchema(): Schema {
  let merges = 0;
  return FAILSAFE_SCHEMA.extend({
    implicit: [
      new Type('!plain', {
        kind: 'scalar',
        construct: (text: string) => (text === '<<' ? `${MERGE_MARK}${merges++}` : plainScalar(text)),
      }),
    ],
    explicit: [
      tagged('null', (value) => value === null),
      tagged('bool', (value) => typeof value === 'boolean'),
      tagged('int', (value) => typeof value === 'bigint' || Number.isInteger(value)),
      tagged('float', isNumber),
      new Type(`${CORE}merge`, { kind: 'scalar', construct: () => `${MERGE_MARK}${merges++}` }),
      new Type(`${CORE}binary`, {
        kind: 'scalar',
        resolve: (text: string | null) => /^[\w+/=\s]*$/.test(text ?? ''),
        construct: (text: string | null) => Buffer.from(text ?? '', 'base64').toString(),
      }),
      // Any other tag is ignored.
      ...(['scalar', 'sequence', 'mapping'] as const).map(
        (kind) => new Type('', { kind, multi: true, construct: (value: unknown) => value ?? '' }),
      ),
    ],
  });
}

/** Rejects a key that is null or a list, as Kubernetes does. js-yaml would convert it to a string. */
function checkKey(event: 'open' | 'close', { result, input, position, line }: State): void {
  if (event === 'open' || (result !== null && !Array.isArray(result))) return;
  if (!/^[ \t]*:\s/.test(input.slice(position, position + 16))) return;
  const mark = { buffer: input, position, line, column: 0, name: '', snippet: '' };
  throw new YAMLException('a key is null or a list (quote it)', mark);
}

/** js-yaml's options for one file. With `json`, the last of two equal keys wins, as in Kubernetes. */
export function loadOptions(): LoadOptions & { readonly maxDepth: number } {
  // js-yaml counts a level or two of its own around a scalar.
  return { schema: goSchema(), json: true, listener: checkKey, maxDepth: NESTING_LIMIT + 3 };
}
