import { evaluateExpression } from '../../template/expr/evaluate.ts';
import type { Expression } from '../../template/expr/syntax.ts';
import { print } from '../../template/go/print.ts';
import type { Dict, Value } from '../../template/go/values.ts';
import { TemplateError } from '../../template/limits.ts';
import type { TriggerCondition } from './conditions.ts';
import type { NotificationSettings } from './settings.ts';
import type { Subscription } from './subscriptions.ts';

/** One condition of a trigger, for one receiver. */
export interface Watched extends Subscription {
  readonly condition: TriggerCondition;
}

export interface Verdict extends Watched {
  readonly holds: boolean;
  /** As in Argo CD's `notified` annotation. */
  readonly key: string;
  /** The key begins with the value of `oncePer`, and stays when the condition no longer holds. */
  readonly isOnce: boolean;
}

export function watchedBy(
  { triggers }: NotificationSettings,
  subscriptions: readonly Subscription[],
): Watched[] {
  return subscriptions.flatMap((one) =>
    (triggers.get(one.trigger) ?? []).map((condition) => ({ ...one, condition })),
  );
}

/** As in Argo CD, an error at run time, such as a field of nil, gives no value. */
function valueOf(expression: Expression, variables: Dict, nowMs: number): Value {
  try {
    return evaluateExpression(expression, variables, nowMs);
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}

/** Evaluates `when` with `variables`, and `oncePer` with `forOncePer`. */
export function verdictOf(watched: Watched, variables: Dict, nowMs: number, forOncePer = variables): Verdict {
  const { trigger, condition, service, recipient } = watched;
  const holds = valueOf(condition.when, variables, nowMs) === true;
  const value = holds && condition.oncePer ? valueOf(condition.oncePer, forOncePer, nowMs) : undefined;
  const once = value === undefined ? '' : print(value);
  const key = `${once && `${once}:`}${trigger}:${condition.key}:${service}:${recipient}`;
  return { ...watched, holds, key, isOnce: once !== '' };
}
