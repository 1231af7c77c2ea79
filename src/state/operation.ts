import { digestOf } from '../formats/digest.ts';
import { parseDuration } from '../formats/duration.ts';
import type { Application } from '../model/application.ts';
import { Annotation, OperationInfo } from '../model/names.ts';
import type { Operation, OperationState, RetryStrategy } from '../model/operation.ts';
import { withoutEmpty } from '../model/target.ts';

export function infoOf(operation: Operation | undefined, name: string): string | undefined {
  return operation?.info?.find((entry) => entry.name === name)?.value;
}

/** Sets entries of the operation's `info`. An undefined value removes the entry. */
export function withInfo(
  operation: Operation,
  entries: Readonly<Record<string, string | undefined>>,
): Operation {
  const values = new Map<string, string | undefined>(operation.info?.map(({ name, value }) => [name, value]));
  for (const [name, value] of Object.entries(entries)) values.set(name, value);
  const info = [...values].flatMap(([name, value]) => (value === undefined ? [] : [{ name, value }]));
  return { ...operation, info };
}

export function isRunning(state: OperationState | undefined): boolean {
  return state?.phase === 'Running' || state?.phase === 'Terminating';
}

/** Digests a request. Empty fields are ignored, because Argo CD's server adds and drops them when it writes. */
export function requestDigest(operation: Operation | undefined): string {
  const { sync, retry } = operation ?? {};
  return digestOf(
    withoutEmpty({
      ...operation,
      sync: { ...sync, autoHealAttemptsCount: sync?.autoHealAttemptsCount || undefined },
      retry: { ...retry, limit: retry?.limit || undefined },
    }),
  );
}

export function isSelfHeal(operation: Operation): boolean {
  return (operation.sync?.autoHealAttemptsCount ?? 0) > 0;
}

/** Whether the operation syncs only some resources. Such a sync runs no hooks and adds no history entry. */
export function isPartial(operation: Operation): boolean {
  return isSelfHeal(operation) || (operation.sync?.resources?.length ?? 0) > 0;
}

/** The delay before the next retry, given the number of retries so far. Undefined if the limit is reached. */
export function retryDelayMs(strategy: RetryStrategy | undefined, retries: number): number | undefined {
  const limit = strategy?.limit ?? 0;
  if (limit >= 0 && retries >= limit) return undefined;
  const first = parseDuration(strategy?.backoff?.duration ?? '') ?? 5000;
  const longest = parseDuration(strategy?.backoff?.maxDuration ?? '') || 180_000;
  const factor = Math.max(strategy?.backoff?.factor ?? 2, 1);
  return first === 0 ? 0 : Math.min(first * factor ** retries, longest);
}

/**
 * The time at which the operation times out, by the app's `tiphys.io/sync-timeout` or else the controller's
 * timeout.
 */
export function deadlineMs(app: Application, state: OperationState, usualMs?: number): number | undefined {
  const timeout = parseDuration(app.metadata.annotations?.[Annotation.syncTimeout] ?? '') ?? usualMs;
  return timeout ? Date.parse(state.startedAt) + timeout : undefined;
}

/** Whether the operation is a rollback, or a sync that undoes a rollout. */
export function restoresEarlier(operation: Operation): boolean {
  return isRollback(operation) || infoOf(operation, OperationInfo.undo) !== undefined;
}

export function isRollback(operation: Operation): boolean {
  return infoOf(operation, OperationInfo.rollback) !== undefined;
}
