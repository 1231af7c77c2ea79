// What the console's server tells its page. Types only: both sides import this file.
import type { RolloutView } from '../engine/rollout/rules/view.ts';
import type { Condition } from '../model/application.ts';
import type { AuditEntry } from '../model/event.ts';
import type { ResourceKey } from '../model/object.ts';
import type { ResourceChange } from '../offline/diff/resources.ts';
import type { OperationUnderWay } from '../operate/inspect/describe.ts';
import type { Deployment, SourceView } from '../operate/inspect/history.ts';
import type { LogLine } from '../operate/inspect/logs.ts';
import type { Timeline } from '../operate/inspect/timeline.ts';
import type { AppTree } from '../operate/inspect/tree.ts';
import type { Headline } from '../operate/why/headline.ts';
import type { Chapter } from '../operate/why/story.ts';

export type { RolloutView, StepView } from '../engine/rollout/rules/view.ts';
export type { Urgency } from '../operate/why/attention.ts';
export type { Commits } from '../operate/inspect/commits.ts';
export type { Past } from '../operate/audit/past.ts';
export type { AppEvents } from '../operate/inspect/events.ts';
export type { TimelineWave } from '../operate/inspect/timeline.ts';
export type { TreeNode } from '../operate/inspect/tree.ts';
export type { Deployment, Headline, LogLine, ResourceChange, ResourceKey, SourceView, Timeline };

/** The body of every error response. */
export interface Problem {
  /** `locked` is about the console's token, `forbidden` about Kubernetes' RBAC, and `invalid` about the request's form. */
  readonly kind:
    'invalid' | 'locked' | 'signed-out' | 'forbidden' | 'missing' | 'unreachable' | 'refused' | 'failed';
  readonly message: string;
}

export interface Session {
  readonly server: string;
  readonly namespace: string;
  readonly user: string | undefined;
  /** Whether people sign in to this console. */
  readonly isShared: boolean;
}

export interface FleetRow extends Pick<Headline, 'urgency' | 'sentence' | 'detail' | 'since'> {
  /** `NAMESPACE/NAME`. */
  readonly id: string;
  readonly name: string;
  readonly project: string;
  readonly cluster: string;
  readonly namespace: string;
  /** As `key=value`. */
  readonly labels: readonly string[];
  readonly sync: string;
  readonly health: string;
  readonly revision: string;
  readonly operation: OperationUnderWay | undefined;
}

export interface RolloutRow extends Pick<RolloutView, 'phase' | 'message' | 'step' | 'paused'> {
  readonly id: string;
  readonly name: string;
  readonly revision: string;
  readonly steps: readonly {
    readonly healthy: number;
    readonly size: number;
    readonly phase: RolloutView['phase'];
  }[];
}

/** The apps that have changed since a version, or with `whole` all of them. */
export interface FleetUpdate {
  readonly version: string;
  readonly whole: boolean;
  readonly apps: readonly FleetRow[];
  readonly gone: readonly string[];
  readonly rollouts: readonly RolloutRow[];
  /** False until the first list is complete. */
  readonly listed: boolean;
  /** Why the apps, or the rollouts, are not up to date. */
  readonly problem: Problem | undefined;
  readonly rolloutProblem: Problem | undefined;
  /** Why statuses may be old although the cluster answers. */
  readonly staleness: string | undefined;
  /** Says which apps are not shown, if some may not be. */
  readonly leftOut: string | undefined;
}

export interface AppPage extends FleetRow {
  readonly headline: Headline;
  readonly conditions: readonly Condition[];
  readonly sources: readonly SourceView[];
  readonly policy: string;
  readonly comparedAt: string | undefined;
  readonly differing: number;
  /** The newest first. */
  readonly history: readonly Deployment[];
  readonly timeline: Timeline | undefined;
  /** The `id` of its rollout. */
  readonly rollout: string | undefined;
  readonly isHeld: boolean;
  readonly awaitsConfirmation: boolean;
  readonly mayAct: boolean;
}

export interface TreePage extends AppTree {
  readonly unreachable?: string;
  /** A headline that may name a pod. It replaces the app's headline while that still reads `refines`. */
  readonly headline: Headline;
  readonly refines: string;
}

export interface Runs {
  readonly story: readonly (Chapter & { readonly url: string | undefined })[];
  /** A task queue that no worker polls. */
  readonly idleQueue?: string;
}

export interface RolloutPage extends RolloutView {
  readonly user: string | undefined;
  readonly mayAct: boolean;
}

export interface AuditPage {
  /** The newest first. */
  readonly entries: readonly AuditEntry[];
  /** Whether more entries match than are listed. */
  readonly hasOlder: boolean;
  readonly gaps: readonly string[];
  /** How many notifications could not be delivered in the period. */
  readonly undelivered: number;
}

export type LogMessage =
  | { readonly line: LogLine }
  | { readonly gap: string }
  | { readonly renew: true }
  | { readonly problem: Problem };

export interface Effect {
  readonly verb: 'delete' | 'recreate' | 'create' | 'change' | 'restart' | 'run' | 'sync' | 'keep';
  readonly subject: string;
  readonly note?: string | undefined;
  readonly diff?: readonly string[] | undefined;
}

/** What an action would do. */
export interface Preview {
  readonly title: string;
  readonly summary: string;
  /** A risk that the user should weigh first. */
  readonly warning?: string | undefined;
  readonly effects: readonly Effect[];
  readonly notes: readonly string[];
  readonly button: string;
  /** An option of the request that would change the outcome, which the dialog shows as a switch. */
  readonly offers?: 'prune' | 'hard' | undefined;
  /** Whether the dialog asks for a reason. With `duration`, it also asks how long, and suggests that value. */
  readonly reason?: 'optional' | 'required' | undefined;
  readonly duration?: string | undefined;
  /** Why a dry run of the request was refused. */
  readonly refusal?: Problem | undefined;
  /** A digest of the state that was previewed. The action is refused if that state has changed. */
  readonly basis: string;
}
