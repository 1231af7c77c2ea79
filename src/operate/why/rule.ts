import type { RolloutView } from '../../engine/rollout/rules/view.ts';
import type { Application, Condition } from '../../model/application.ts';
import type { ResourceKey } from '../../model/object.ts';
import type { Urgency } from './attention.ts';
import type { TreeNode } from '../inspect/tree.ts';

/** The main reason why an app is not Synced and Healthy. */
export interface Headline {
  readonly urgency: Urgency;
  readonly sentence: string;
  /** The original message from the cluster or the controller. */
  readonly detail?: string | undefined;
  readonly since?: string | undefined;
  /** The suggested action. */
  readonly remedy?: 'sync' | 'rollback' | 'terminate' | 'confirm-deletion' | 'rollout' | undefined;
  /** The pod whose log may show the cause. */
  readonly pod?: ResourceKey | undefined;
}

export interface HeadlineFacts {
  readonly app: Application;
  /** If absent, only the app's status is used. */
  readonly tree?: readonly TreeNode[] | undefined;
  /** The rollout of the set that owns the app. */
  readonly rollout?: RolloutView | undefined;
  readonly nowMs: number;
}

export type Rule = (facts: HeadlineFacts & { readonly tree: readonly TreeNode[] }) => Headline | undefined;

export function conditionOf(app: Application, type: string): Condition | undefined {
  return app.status?.conditions?.find((condition) => condition.type === type);
}
