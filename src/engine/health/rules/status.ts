import type { Health, HealthStatus } from '../../../model/application.ts';
import type { KubeObject } from '../../../model/object.ts';
import { fieldAt, isRecord, listAt, textAt } from '../../../formats/fields.ts';

export interface StatusCondition {
  readonly type: string;
  readonly status: string;
  readonly reason: string;
  readonly message: string;
  readonly observedGeneration: number;
}

export function health(status: HealthStatus, message = ''): Health {
  return message === '' ? { status } : { status, message };
}

/** A Progressing state that is normal at start-up, but becomes Degraded if it lasts. See `progressDueMs`. */
export interface Struggle extends Health {
  readonly failsInTime: true;
}

export function struggling(message: string): Struggle {
  return { ...health('Progressing', message), failsInTime: true };
}

/** A numeric field, or 0 if it is absent, since Kubernetes omits zeros. */
export function countAt(value: unknown, ...path: readonly string[]): number {
  const found = fieldAt(value, ...path);
  return typeof found === 'number' ? found : 0;
}

/** The values at a dotted path, in which `*` is every item of a list or a map. */
export function valuesAt(value: unknown, path: string): unknown[] {
  const step = (from: unknown, name: string): unknown[] => {
    if (name !== '*') return [fieldAt(from, name)];
    return Array.isArray(from) || isRecord(from) ? Object.values(from) : [];
  };
  return path
    .split('.')
    .reduce<unknown[]>((found, name) => found.flatMap((each) => step(each, name)), [value])
    .filter((each) => each !== undefined && each !== null);
}

/** Some operators write a boolean, or `true`, where the convention is `True`. */
function statusOf(condition: unknown): string {
  const status = fieldAt(condition, 'status');
  if (status === true || status === 'true') return 'True';
  return status === false || status === 'false' ? 'False' : textAt(condition, 'status');
}

export function explain({ type, status, reason, message }: StatusCondition): string {
  return message || reason || `${type} is ${status}`;
}

export function readConditions(items: readonly unknown[]): StatusCondition[] {
  return items.map((item) => ({
    type: textAt(item, 'type'),
    status: statusOf(item),
    reason: textAt(item, 'reason'),
    message: textAt(item, 'message'),
    observedGeneration: countAt(item, 'observedGeneration'),
  }));
}

export function conditionOf(object: KubeObject, type: string): StatusCondition | undefined {
  return readConditions(listAt(object, 'status', 'conditions')).find((condition) => condition.type === type);
}

export function trueCondition(object: KubeObject, type: string): StatusCondition | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === 'True' ? condition : undefined;
}

/** Whether the status describes an older spec than the one that the object has. */
export function isStale(object: KubeObject): boolean {
  return countAt(object, 'status', 'observedGeneration') < (object.metadata.generation ?? 0);
}

export const STALE: Health = health('Progressing', 'Waiting for its controller to see the latest change');
