import { type Budget, CHARACTERS_PER_STEP, checkCount, checkLength, TemplateError } from '../limits.ts';
import type { TemplateFunction } from './signature.ts';
import type { Command, Operand, Pipeline, Term } from './syntax.ts';
import { isTrue, Struct, TextDict, typeOf, type Value, weigh } from './values.ts';

export type MissingKey = 'default' | 'zero' | 'error';

export interface Scope {
  readonly missingKey: MissingKey;
  readonly budget: Budget;
  /** The variables in scope, innermost last. */
  variables: { readonly name: string; value: Value }[];
  /** The source offset of the expression being evaluated, for error messages. */
  at: number;
}

function variableOf(scope: Scope, name: string): { value: Value } {
  scope.budget.spend(scope.variables.length / 32);
  const variable = scope.variables.findLast((candidate) => candidate.name === name);
  if (variable === undefined) throw new TemplateError(`undefined variable "${name}"`);
  return variable;
}

export function setVariable(scope: Scope, name: string, value: Value): void {
  variableOf(scope, name).value = value;
}

function fieldOf(scope: Scope, receiver: Value, name: string, args: readonly Value[]): Value {
  scope.budget.spend(1);
  if (receiver instanceof Struct) {
    for (const arg of args) weigh(arg, scope.budget);
    const result = receiver.call(name, args);
    if (result === undefined) throw new TemplateError(`${receiver.type} has no method ${name}`);
    weigh(result, scope.budget);
    return result;
  }
  if (receiver === undefined && scope.missingKey !== 'error') return undefined;
  if (!(receiver instanceof Map))
    throw new TemplateError(`can't evaluate field ${name} in ${typeOf(receiver)}`);
  if (args.length > 0) throw new TemplateError(`${name} is not a function but has arguments`);
  if (receiver.has(name)) return receiver.get(name) ?? null;
  if (scope.missingKey === 'error') throw new TemplateError(`map has no entry for key "${name}"`);
  if (scope.missingKey === 'default') return undefined;
  return receiver instanceof TextDict ? '' : null;
}

function charge(result: Value, budget: Budget): void {
  if (typeof result === 'string') {
    checkLength(result.length);
    budget.spend(result.length / CHARACTERS_PER_STEP);
  } else if (Array.isArray(result) || result instanceof Map) {
    const count = Array.isArray(result) ? result.length : result.size;
    checkCount(count);
    budget.spend(count);
  }
}

function invoke({ budget }: Scope, name: string, target: TemplateFunction, args: readonly Value[]): Value {
  try {
    if (target.shallow) {
      for (const arg of args) if (typeof arg === 'string') weigh(arg, budget);
      return target.run(args, budget);
    }
    for (const arg of args) weigh(arg, budget);
    const result = target.run(args, budget);
    charge(result, budget);
    return result;
  } catch (error) {
    throw error instanceof TemplateError ? new TemplateError(`${name}: ${error.message}`) : error;
  }
}

function termValue(scope: Scope, dot: Value, term: Term): Value {
  if (term.type === 'dot') return dot;
  if (term.type === 'constant') return term.value;
  if (term.type === 'variable') return variableOf(scope, term.name).value;
  return term.type === 'group'
    ? evaluate(scope, dot, term.pipeline)
    : invoke(scope, term.name, term.target, []);
}

function commandValue(scope: Scope, dot: Value, { head, args }: Command, piped: readonly Value[]): Value {
  scope.budget.spend(1);
  const { term, fields } = head;
  const called = term.type === 'function' && fields.length === 0 ? term : undefined;
  const stopsAt = called?.target.stopsAt;
  const values: Value[] = [];
  for (const arg of args) {
    const value = operandValue(scope, dot, arg);
    if (stopsAt !== undefined && isTrue(value) === stopsAt) return value;
    values.push(value);
  }
  values.push(...piped);
  scope.at = head.at;
  if (called !== undefined) return invoke(scope, called.name, called.target, values);
  if (fields.length === 0 && values.length > 0) throw new TemplateError('only a function takes arguments');
  let value = termValue(scope, dot, term);
  for (const [index, field] of fields.entries()) {
    value = fieldOf(scope, value, field, index === fields.length - 1 ? values : []);
  }
  return value;
}

function operandValue(scope: Scope, dot: Value, operand: Operand): Value {
  return commandValue(scope, dot, { head: operand, args: [] }, []);
}

/** Evaluates a pipeline, and declares or assigns its variables. */
export function evaluate(scope: Scope, dot: Value, { commands, variables, assigns }: Pipeline): Value {
  let piped: Value[] = [];
  // As in Go, a command turns a stored nil into "no value". That is why `(.a).b` works where `.a.b` fails.
  for (const command of commands) piped = [commandValue(scope, dot, command, piped) ?? undefined];
  const [value] = piped;
  for (const name of variables) {
    if (assigns) setVariable(scope, name, value);
    else scope.variables.push({ name, value });
  }
  return value;
}
