import type { ApplicationStatus, Condition } from '../model/application.ts';
import { hideUrlCredentials } from '../messages/errors.ts';

/** A condition without its timestamp. */
export interface Problem {
  readonly type: string;
  readonly message: string;
}

export const ConditionType = {
  invalidSpec: 'InvalidSpecError',
  comparison: 'ComparisonError',
  sync: 'SyncError',
  deletion: 'DeletionError',
  dependency: 'DependencyError',
  waitingForDependency: 'DependencyWarning',
  sharedResource: 'SharedResourceWarning',
  excludedResource: 'ExcludedResourceWarning',
  repeatedResource: 'RepeatedResourceWarning',
  orphanedResources: 'OrphanedResourceWarning',
  unsupported: 'UnsupportedWarning',
  manifest: 'ManifestWarning',
  leftBehind: 'LeftBehindWarning',
  keptResource: 'KeptResourceWarning',
  rolledBack: 'RolledBackWarning',
  held: 'HeldWarning',
  syncWindow: 'SyncWindowWarning',
  staleStatus: 'StaleStatusWarning',
} as const;

const LONGEST_MESSAGE = 2000;
const MOST_OF_A_TYPE = 10;

/**
 * Removes URL credentials from a message and truncates it, so that it can go into a status or a Temporal
 * history.
 */
export function publicMessage(message: string, longest = LONGEST_MESSAGE): string {
  const shown = hideUrlCredentials(message);
  return shown.length <= longest ? shown : `${shown.slice(0, longest - 1)}…`;
}

/** Formats a list as `a, b, c and 4 more`. */
export function someOf(items: readonly string[], most = 3): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

/** Builds the new list of conditions. An unchanged condition keeps its `lastTransitionTime`. */
export function nextConditions(
  previous: readonly Condition[],
  problems: readonly Problem[],
  now: string,
): Condition[] {
  const types = [...new Set(problems.map((problem) => problem.type))].toSorted();
  return types.flatMap((type) => {
    const messages = [
      ...new Set(
        problems.filter((problem) => problem.type === type).map((problem) => publicMessage(problem.message)),
      ),
    ];
    const more = messages.length - MOST_OF_A_TYPE;
    return [...messages.slice(0, MOST_OF_A_TYPE), ...(more > 0 ? [`and ${more} more like these`] : [])].map(
      (message) => ({
        type,
        message,
        lastTransitionTime:
          previous.find((old) => old.type === type && old.message === message)?.lastTransitionTime ?? now,
      }),
    );
  });
}

/** Returns the status with its conditions of `type` replaced by these problems. */
export function withConditions(
  status: ApplicationStatus | undefined,
  type: string,
  problems: readonly Problem[],
  now: string,
): ApplicationStatus {
  const old = status?.conditions ?? [];
  const conditions = [...old.filter((other) => other.type !== type), ...nextConditions(old, problems, now)];
  return { ...status, conditions: conditions.length > 0 ? conditions : undefined };
}
