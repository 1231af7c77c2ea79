import type { HealthStatus } from '../../../model/application.ts';
import { describeKey, type KubeObject, type VersionedKey, versionedKeyOf } from '../../../model/object.ts';
import type { ResourceResult } from '../../../model/operation.ts';
import { publicMessage, someOf } from '../../../state/conditions.ts';
import { hasFailed, isPending } from '../../../state/results.ts';
import { imagesOf } from '../../refresh/rules/findings.ts';
import { type HookPhase, isHook } from './hooks.ts';

const MAX_MESSAGE_LENGTH = 600;

/** The outcome of one entry of a plan: a prune, an apply or a hook. */
export interface TaskOutcome {
  readonly status: 'Synced' | 'SyncFailed' | 'Pruned' | 'PruneSkipped';
  readonly hookPhase: 'Running' | 'Succeeded' | 'Failed';
  readonly message: string;
  /** What this step has done to the cluster. */
  readonly change?: 'created' | 'configured' | 'replaced' | 'pruned' | 'ran';
  /** While `hookPhase` is Running: the health that the wave is waiting on. */
  readonly health?: {
    readonly status: HealthStatus;
    readonly message?: string;
    readonly rule?: string;
    readonly changesAtMs?: number;
  };
}

/** An outcome with its entry for `syncResult.resources`. */
export interface TaskResult extends Pick<TaskOutcome, 'change' | 'health'> {
  readonly result: ResourceResult;
}

export function resultOfKey(key: VersionedKey, syncPhase: HookPhase, outcome: TaskOutcome): TaskResult {
  const { group, version, kind, namespace, name } = key;
  const { status, hookPhase, change, health } = outcome;
  const message = publicMessage(outcome.message, MAX_MESSAGE_LENGTH);
  return {
    result: { group, version, kind, namespace, name, syncPhase, status, hookPhase, message },
    change,
    health,
  };
}

export function resultOf(object: KubeObject, syncPhase: HookPhase, outcome: TaskOutcome): TaskResult {
  const task = resultOfKey(versionedKeyOf(object), syncPhase, outcome);
  const images = imagesOf(object, ['containers']);
  const more = { ...(images.length > 0 && { images }), ...(isHook(object) && { hookType: syncPhase }) };
  return { ...task, result: { ...task.result, ...more } };
}

export function failure(message: string): TaskOutcome {
  return { status: 'SyncFailed', hookPhase: 'Failed', message };
}

/** `one or more objects failed to apply, reason: Deployment web/api: …`, in Argo CD's words. */
export function failureMessage(results: readonly ResourceResult[], headline?: string): string {
  const failed = results.filter(hasFailed);
  const lead = failed.some(({ status }) => status === 'SyncFailed')
    ? 'one or more objects failed to apply'
    : 'one or more synchronization tasks completed unsuccessfully';
  return `${headline ?? lead}, reason: ${someOf(failed.map((result) => `${describeKey(result)}: ${result.message}`))}`;
}

/** Names the first pending resource, with its health and the rule that judged it. Undefined if nothing is pending. */
export function waitingMessage(tasks: readonly TaskResult[]): string | undefined {
  const pending = tasks.filter(({ result }) => isPending(result));
  const first = pending.find(({ result }) => result.hookType !== undefined) ?? pending[0];
  if (first === undefined) return undefined;
  const { result, health } = first;
  const verb = result.hookType
    ? 'completion of hook'
    : result.status === 'Pruned'
      ? 'deletion of'
      : 'healthy state of';
  const more = pending.length > 1 ? ` and ${pending.length - 1} more` : '';
  const verdict = health && `${health.status}${health.rule ? ` by ${health.rule}` : ''}`;
  const why = verdict ? ` (${verdict}${health.message ? `: ${health.message}` : ''})` : '';
  return publicMessage(
    `waiting for ${verb} ${result.group}/${result.kind}/${result.name}${more}${why}`,
    MAX_MESSAGE_LENGTH,
  );
}
