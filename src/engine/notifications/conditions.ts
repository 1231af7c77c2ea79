import { createHash } from 'node:crypto';
import { didYouMean } from '../../messages/nearest.ts';
import { parseExpression } from '../../template/expr/parse.ts';
import { type Expression, variablesIn } from '../../template/expr/syntax.ts';
import { located } from '../../template/templating.ts';

/** What `variablesOf` gives a trigger. */
const VARIABLES = 'app appProject context secrets event link why time strings repo'.split(' ');

export interface TriggerCondition {
  /** As in Argo CD's `notified` annotation: `[INDEX].HASH`. */
  readonly key: string;
  readonly when: Expression;
  readonly oncePer?: Expression;
  readonly send: readonly string[];
  /** It reads the variable `event`, which Argo CD lacks, so it fires once for each event that it matches. */
  readonly isPerEvent: boolean;
  readonly readsClock: boolean;
}

export function conditionOf(
  given: { when?: string; oncePer?: string; send?: string[] },
  index: number,
): TriggerCondition {
  const parse = (field: string, source: string): Expression =>
    located(source, [index, field], () => parseExpression(source));
  const when = parse('when', given.when || 'false');
  const oncePer = given.oncePer ? parse('oncePer', given.oncePer) : undefined;
  return {
    key: `[${index}].${createHash('sha1')
      .update(given.when ?? '')
      .digest('base64url')}`,
    when,
    oncePer,
    send: given.send ?? [],
    isPerEvent: variablesIn(when).has('event'),
    readsClock: /\bnow\s*\(/i.test(`${given.when} ${given.oncePer}`),
  };
}

/** These mistakes cause no error at run time: the trigger just never sends. */
export function mistakesIn({ when, oncePer, send }: TriggerCondition, index: number): string[] {
  const unknown = [when, oncePer ?? when]
    .flatMap((each) => [...variablesIn(each)])
    .filter((name) => !VARIABLES.includes(name));
  return [
    ...[...new Set(unknown)].map((name) => `there is no variable ${name}${didYouMean(name, VARIABLES)}`),
    ...(send.length === 0 ? ['"send" names no template'] : []),
  ].map((message) => `[${index}]: ${message}`);
}
