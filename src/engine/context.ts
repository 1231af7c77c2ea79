import type { Applier } from '../apply/types.ts';
import type { ClientScope, KubeClient } from '../kube/types.ts';
import type { Application } from '../model/application.ts';
import type { ClusterInfo } from '../model/cluster.ts';
import type { KubeObject } from '../model/object.ts';
import type { Source } from '../model/source.ts';
import type { Wake } from '../model/wake.ts';
import type { Finding } from './refresh/rules/findings.ts';
import type { Logger } from '../messages/logger.ts';
import type { InheritedSettings } from '../model/settings.ts';
import type { Renderer } from '../render/types.ts';
import type { HealthJudge } from './health/judge.ts';
import type { JqPaths } from '../scripting/jq.ts';
import type { SetSettings } from './sets/settings.ts';
import type { ClusterPool } from './destination/cluster-pool.ts';
import type { Configuration } from '../state/configuration.ts';
import type { LiveView } from './destination/live-view.ts';
import { createPermit, type Permit } from './permit.ts';
import type { EventStream, Meters } from './events/stream.ts';
import type { Notifications } from './notifications/source.ts';
import type { Memos } from './memos.ts';

/**
 * What a refresh found out about an app's resources. `manifests` is absent if the source failed to render.
 */
export interface Findings {
  /**
   * Absent if the app's spec is invalid or not permitted. None of its resources are published in that case.
   */
  readonly cluster?: ClusterInfo;
  readonly findings: readonly Finding[];
  readonly manifests?: readonly KubeObject[];
}

/** Publishes resource trees and diffs for the users of Argo CD's server. */
export interface Viewers {
  /**
   * Called before the status is written. It never fails, and blocks (briefly) only if a user requested this
   * refresh.
   */
  show(app: Application, found: Findings, answersRefresh: boolean): Promise<void>;
}

/**
 * The Applications of this worker's shard, from its watch. They may be slightly stale, and lack
 * `status.history`.
 */
export interface WatchedApps {
  /** By `namespace/name`. */
  readonly known: { readonly apps: ReadonlyMap<string, Application> };
  apps(): Application[];
  /** The name of the `refreshRepository` workflow for a source. Undefined if the source is not in Git. */
  repositoryOf(source: Source): string | undefined;
  refresh(app: Application, wake: Wake): void;
  /**
   * The apps (as `namespace/name`) whose status showed the newest revisions when their repository was last checked. If
   * one then moves, a refresh that was already under way may have written a commit that a force push took back.
   */
  readonly upToDate: Set<string>;
}

/** The clients, caches and settings that all steps of a worker share. */
export interface Dependencies {
  /** The cluster that holds the Applications. */
  readonly home: KubeClient;
  /** The controller's namespace. */
  readonly namespace: string;
  readonly configuration: Configuration;
  readonly clusters: ClusterPool;
  readonly renderer: Renderer;
  readonly applier: Applier;
  readonly health: HealthJudge;
  readonly jqPaths: JqPaths;
  readonly sets: SetSettings;
  readonly inherited: InheritedSettings;
  readonly live: LiveView;
  readonly memos: Memos;
  readonly events: EventStream;
  readonly meters: Meters;
  readonly notifications: Notifications;
  readonly viewers?: Viewers;
  /** Returns undefined until the worker's first list of Applications is complete. */
  readonly watchedApps?: () => WatchedApps | undefined;
  /**
   * Changes with the version of Tiphys and with the worker's health scripts and plugins. It is part of a
   * settled app's fingerprint.
   */
  readonly rulesVersion?: string;
  readonly logger: Logger;
  /** True for the CLI and `--observe`, which must write nothing. */
  readonly readOnly: boolean;
  /** True if a local folder replaces the repository, so a revision does not identify the rendered files. */
  readonly rendersLocally?: boolean;
}

/**
 * The context of one execution of a step. `scope` aborts requests when the step is stopped; `home` already
 * uses it.
 */
export interface StepContext extends Dependencies {
  readonly scope: ClientScope;
  readonly permit: Permit;
}

/**
 * A context for engine code that runs outside an activity. No retry can overlap it, so its permit never
 * lapses.
 */
export function standaloneContext(dependencies: Dependencies, signal?: AbortSignal): StepContext {
  return { ...dependencies, scope: { signal }, permit: createPermit(Infinity) };
}

/**
 * A step must be safe to run twice, even concurrently. Its input and result are stored in Temporal's history.
 */
export type Step<Input, Result> = (context: StepContext, input: Input) => Promise<Result>;
