import type { GroupKind } from '../../../model/object.ts';
import * as operators from './operators/index.ts';
import type { KindRule, Operator } from './shapes.ts';

export interface OperatorRule {
  readonly operator: string;
  readonly rule: KindRule;
}

export const OPERATORS: readonly Operator[] = Object.values(operators);

/** An operator's rules by `group/Kind`. Wildcards are not expanded. */
export function kindsOf({ name, groups }: Operator): [string, OperatorRule][] {
  return Object.entries(groups).flatMap(([group, rules]) =>
    Object.entries(rules).flatMap(([kinds, rule]) =>
      kinds.split(' ').map((kind): [string, OperatorRule] => [`${group}/${kind}`, { operator: name, rule }]),
    ),
  );
}

const TABLE: ReadonlyMap<string, OperatorRule> = new Map(OPERATORS.flatMap(kindsOf));

/** The rule that names the kind, or else the narrowest wildcard. */
export function operatorRule({ group, kind }: GroupKind): OperatorRule | undefined {
  const labels = group.split('.');
  const groups = labels.map((_, index) => (index === 0 ? group : `*.${labels.slice(index).join('.')}`));
  return [kind, '*']
    .flatMap((name) => groups.map((each) => TABLE.get(`${each}/${name}`)))
    .find((found) => found !== undefined);
}
