import type { ApplicationSet, RolloutStep } from '../../../model/applicationset.ts';
import type { ObjectMeta } from '../../../model/object.ts';

export interface Labelled {
  readonly metadata: Pick<ObjectMeta, 'name' | 'labels'>;
}

/** The steps of a RollingSync; none for any other strategy. */
export function stepsOf(set: Pick<ApplicationSet, 'spec'>): readonly RolloutStep[] {
  const strategy = set.spec.strategy;
  return strategy?.type === 'RollingSync' ? (strategy.rollingSync?.steps ?? []) : [];
}

export function isRolling(set: Pick<ApplicationSet, 'spec'>): boolean {
  return stepsOf(set).length > 0;
}

export function deletesInReverse(set: Pick<ApplicationSet, 'spec'>): boolean {
  return isRolling(set) && set.spec.strategy?.deletionOrder?.toLowerCase() === 'reverse';
}

export function invalidOperators(step: RolloutStep): string[] {
  const operators = new Set((step.matchExpressions ?? []).map(({ operator }) => operator ?? ''));
  return [...operators].filter((operator) => operator !== 'In' && operator !== 'NotIn');
}

function selects(step: RolloutStep, labels: Readonly<Record<string, string>>): boolean {
  return (step.matchExpressions ?? []).every(({ key = '', operator, values = [] }) => {
    const listed = Object.hasOwn(labels, key) && values.includes(labels[key] ?? '');
    return operator === (listed ? 'In' : 'NotIn');
  });
}

/** The numbers of the steps that select an app, counted from 1. The app belongs to the first of them. */
export function stepsSelecting(steps: readonly RolloutStep[], app: Labelled): number[] {
  return steps.flatMap((step, index) => (selects(step, app.metadata.labels ?? {}) ? [index + 1] : []));
}

/** How many of a step's apps may be updating at once; undefined if `maxUpdate` is invalid. */
export function updateLimit({ maxUpdate }: RolloutStep, apps: number): number | undefined {
  if (maxUpdate === undefined) return Infinity;
  if (typeof maxUpdate === 'number') return maxUpdate >= 0 ? maxUpdate : undefined;
  if (!/^\d{1,9}%$/.test(maxUpdate)) return undefined;
  const percent = Number.parseInt(maxUpdate, 10);
  return percent === 0 ? 0 : Math.max(1, Math.floor((apps * percent) / 100));
}
