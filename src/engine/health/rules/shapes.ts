import type { Health } from '../../../model/application.ts';
import type { KubeObject } from '../../../model/object.ts';
import { describedHealth } from './described.ts';
import { type Description, all, field, isFalse, isTrue, not, type Sign, type Value } from './signs.ts';

/** For a kind that normally gets no status. It has no health, so a sync never waits for it. */
export const NO_HEALTH = 'no health';

/** A kind's health rule. If a function returns undefined, `conventionalHealth` judges the object. */
export type KindRule = Description | typeof NO_HEALTH | ((object: KubeObject) => Health | undefined);

export interface Operator {
  readonly name: string;
  /** Rules by API group, then by space-separated kinds. `*.example.com` matches any subgroup, and `*` any kind. */
  readonly groups: Readonly<Record<string, Readonly<Record<string, KindRule>>>>;
}

/** Healthy once this condition is True. Use it if the condition is False while the operator is still working. */
export function awaits(type: string): Description {
  return { healthy: [isTrue(type)] };
}

/** Healthy if this condition is True, Degraded if it is False, and Progressing while it is absent or Unknown. */
export function decidedBy(type: string): Description {
  return { degraded: [isFalse(type)], healthy: [isTrue(type)] };
}

/** For a kind that may never get a status. Without one, `conventionalHealth` judges the object. */
export function onceAnswered(description: Description): KindRule {
  return (object) => (object['status'] ? describedHealth(description, object) : undefined);
}

type Phases = Partial<Record<'suspended' | 'degraded' | 'missing' | 'progressing', readonly Value[]>> & {
  readonly healthy: readonly Value[];
  readonly message?: string;
};

/**
 * Health from a single phase field. An unlisted value is Progressing, or Unknown if `progressing` values are listed.
 */
export function phases(path: string, { message, ...lists }: Phases): Description {
  const signs = (values?: readonly Value[]): Sign[] => (values ? [field(path, ...values)] : []);
  const unlisted = all(field(path), not(field(path, ...Object.values(lists).flat())));
  return {
    suspended: signs(lists.suspended),
    degraded: signs(lists.degraded),
    missing: signs(lists.missing),
    unknown: lists.progressing ? [unlisted] : [],
    healthy: signs(lists.healthy),
    message,
  };
}
