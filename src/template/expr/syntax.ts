import { isRecord } from '../../formats/fields.ts';
import type { Value } from '../go/values.ts';

/** One step along `a?.b[0](c)`. An optional one ends the whole chain at a nil. */
export type Link = { readonly optional?: boolean } & (
  | { readonly type: 'member'; readonly key: Expression }
  | { readonly type: 'slice'; readonly from?: Expression; readonly to?: Expression }
  | { readonly type: 'call'; readonly args: readonly Expression[] }
);

/** In a predicate, the current item is the variable `#`. */
export type Expression =
  | { readonly type: 'constant'; readonly value: Value }
  | { readonly type: 'variable'; readonly name: string }
  | { readonly type: 'list'; readonly items: readonly Expression[] }
  | { readonly type: 'chain'; readonly head: Expression; readonly links: readonly Link[] }
  | { readonly type: 'builtin'; readonly name: string; readonly args: readonly Expression[] }
  | { readonly type: 'binary'; readonly sign: string; readonly left: Expression; readonly right: Expression }
  | { readonly type: 'if'; readonly test: Expression; readonly yes: Expression; readonly no: Expression }
  | { readonly type: 'let'; readonly name: string; readonly value: Expression; readonly body: Expression };

export function constant(value: Value): Expression {
  return { type: 'constant', value };
}

export function negated(test: Expression): Expression {
  return { type: 'if', test, yes: constant(false), no: constant(true) };
}

/** The variables that an expression reads and does not declare itself. */
export function variablesIn(node: Expression | Link): Set<string> {
  if (node.type === 'variable') return new Set(node.name === '#' ? [] : [node.name]);
  const children = Object.values(node)
    .flat()
    .filter((field): field is Expression | Link => isRecord(field) && 'type' in field);
  const names = new Set(children.flatMap((child) => [...variablesIn(child)]));
  if (node.type === 'let') names.delete(node.name);
  return names;
}
