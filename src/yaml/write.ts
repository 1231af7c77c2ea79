import { dump, FAILSAFE_SCHEMA, Type } from 'js-yaml';
import { plainScalar } from './scalars.ts';

/** Strings that we read as text, but that other YAML readers take for a date, a merge key or another special value. */
const SPECIAL_ELSEWHERE = /^(?:<<$|=$|\d{4}-\d\d?-\d\d?(?:$|[Tt\s]))/;

const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type('!plain', {
      kind: 'scalar',
      // js-yaml quotes every string for which this is true.
      resolve: (text: string) => plainScalar(text) !== text || SPECIAL_ELSEWHERE.test(text),
      predicate: (value: unknown) => value === null || ['number', 'bigint', 'boolean'].includes(typeof value),
      represent: (value: unknown) => (typeof value === 'number' ? numberText(value) : String(value)),
    }),
  ],
});

/** A float beyond 2^53 gets an exponent, so that it is not read back as an exact integer. */
function numberText(value: number): string {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : String(value);
}

/** One YAML document that Kubernetes, Helm and `readYaml` read back as the same value. */
export function writeYaml(value: unknown, { sortKeys = false } = {}): string {
  return dump(value, { schema, sortKeys, lineWidth: -1, noRefs: true, skipInvalid: true, quotingType: '"' });
}
