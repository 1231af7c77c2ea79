import { Func } from '../go/func.ts';
import { fn } from '../go/signature.ts';
import { Time } from '../go/time.ts';
import { type Dict, isNil, Struct, TextDict, typeOf, type Value, weigh } from '../go/values.ts';
import { Budget, checkLength, LIMITS, TemplateError } from '../limits.ts';
import { FUNCTIONS, itemOf, PREDICATES, truthOf } from './builtins.ts';
import { isNumber, OPERATORS } from './operators.ts';
import type { Expression, Link } from './syntax.ts';

interface Scope {
  readonly variables: Dict;
  readonly nowMs: number;
  readonly budget: Budget;
}

function withVariable(scope: Scope, name: string, value: Value): Scope {
  return { ...scope, variables: new Map(scope.variables).set(name, value) };
}

function weighed(scope: Scope, values: Value[]): Value[] {
  weigh(values, scope.budget);
  return values;
}

function methodOf(receiver: Struct, name: string): Func {
  return new Func({
    run(args) {
      const result = receiver.call(name, args);
      if (result === undefined) throw new TemplateError(`${receiver.type} has no such method ${name}`);
      return result;
    },
  });
}

function memberOf(container: Value, key: Value): Value {
  if (container instanceof Struct && typeof key === 'string') return methodOf(container, key);
  if (container instanceof TextDict) return itemOf(container, key) ?? '';
  if (container instanceof Map) return itemOf(container, key);
  if (!Array.isArray(container) || !isNumber(key))
    throw new TemplateError(`cannot take a field or an item of ${typeOf(container)}`);
  if (key >= container.length || key < -container.length) throw new TemplateError('index out of range');
  return itemOf(container, key);
}

function follow(scope: Scope, value: Value, link: Link): Value {
  if (link.type === 'member') return memberOf(value, valueOf(scope, link.key));
  if (link.type === 'call') {
    if (!(value instanceof Func)) throw new TemplateError(`${typeOf(value)} is not a function`);
    return value.run(
      weighed(
        scope,
        link.args.map((arg) => valueOf(scope, arg)),
      ),
      scope.budget,
    );
  }
  if (typeof value !== 'string' && !Array.isArray(value))
    throw new TemplateError(`cannot slice ${typeOf(value)}`);
  const bounds = [
    link.from ? valueOf(scope, link.from) : 0n,
    link.to ? valueOf(scope, link.to) : BigInt(value.length),
  ];
  return fn(['int', 'int'], (from, to) => value.slice(from, to)).run(bounds, scope.budget);
}

function callBuiltin(scope: Scope, name: string, args: readonly Expression[]): Value {
  const target = FUNCTIONS[name];
  if (target)
    return target.run(
      weighed(
        scope,
        args.map((arg) => valueOf(scope, arg)),
      ),
      scope.budget,
    );
  if (name === 'now') return new Time(scope.nowMs);
  const [list, question] = args;
  const items = list && valueOf(scope, list);
  if (!Array.isArray(items) || !question) throw new TemplateError(`${name} takes a list and a predicate`);
  return PREDICATES.get(name)?.(items, (item) => valueOf(withVariable(scope, '#', item), question));
}

function operate(scope: Scope, { sign, ...sides }: Expression & { type: 'binary' }): Value {
  const left = valueOf(scope, sides.left);
  const right = (): Value => valueOf(scope, sides.right);
  if (sign === 'and' || sign === '&&') return truthOf(left) && right();
  if (sign === 'or' || sign === '||') return truthOf(left) || right();
  if (sign === '??') return left ?? right();
  const [, other] = weighed(scope, [left, right()]);
  const result = OPERATORS[sign]?.(left, other, sign);
  if (typeof result === 'string') checkLength(result.length);
  if (Array.isArray(result)) scope.budget.spend(result.length);
  return result;
}

function valueOf(scope: Scope, node: Expression): Value {
  scope.budget.spend(1);
  if (node.type === 'constant') return node.value;
  if (node.type === 'variable') return scope.variables.get(node.name) ?? null;
  if (node.type === 'list') return node.items.map((item) => valueOf(scope, item));
  if (node.type === 'builtin') return callBuiltin(scope, node.name, node.args);
  if (node.type === 'binary') return operate(scope, node);
  if (node.type === 'if') return valueOf(scope, truthOf(valueOf(scope, node.test)) ? node.yes : node.no);
  if (node.type === 'let')
    return valueOf(withVariable(scope, node.name, valueOf(scope, node.value)), node.body);
  let value = valueOf(scope, node.head);
  for (const link of node.links) {
    if (link.optional && isNil(value)) return null;
    value = follow(scope, value, link);
  }
  return value;
}

/** Throws a `TemplateError` where expr-lang fails at run time, as on a field of nil. */
export function evaluateExpression(expression: Expression, variables: Dict, nowMs: number): Value {
  const steps = LIMITS.stepsPerElement;
  const scope = { variables, nowMs, budget: new Budget(steps, `it takes more than ${steps} steps`) };
  return weighed(scope, [valueOf(scope, expression)])[0];
}
