/** The signal that every workflow takes: "reconcile again". */
export const WAKE_SIGNAL = 'wake';

/** The revisions that a push has just resolved for an app. They save its refresh a second request to the Git host. */
export interface Pushed {
  readonly revisions: readonly string[];
  /** A digest of the app's spec and of the revisions that it showed then. */
  readonly from: string;
  readonly atMs: number;
}

/** The payload of the wake signal: why the workflow is woken and what to check. The workflow reads all state itself. */
export interface Wake {
  readonly reason: string;
  /** Resolve the revisions from the repository again. */
  readonly checkSource?: boolean;
  /** A hint that goes with `checkSource`. It is ignored once it is 2 s old. */
  readonly pushed?: Pushed;
  /** The resources (as `keyText`) to read from the cluster even if they are cached. */
  readonly changed?: readonly string[];
  /** Read every resource from the cluster. */
  readonly checkLive?: boolean;
  /** Look for stored plans of operations that have ended, and delete them. */
  readonly checkPlans?: boolean;
  /** A user is waiting, so this goes ahead of other work. */
  readonly urgent?: boolean;
}

/**
 * Whether a value of the refresh annotation requests a hard refresh. The word may be followed by a timestamp,
 * which makes each request distinct.
 */
export function isHardRefresh(value: string | undefined): boolean {
  return value?.split(' ')[0] === 'hard';
}

const MOST_NAMED_CHANGES = 20;

/**
 * Merges two wakes into one that requests everything that either does. It keeps the reason of the more
 * important one.
 */
export function mergeWakes(first: Wake | undefined, second: Wake): Wake {
  if (first === undefined) return second;
  const changed = [...new Set([...(first.changed ?? []), ...(second.changed ?? [])])];
  const checkLive = first.checkLive || second.checkLive || changed.length > MOST_NAMED_CHANGES;
  const weight = (wake: Wake): number => (wake.urgent ? 2 : Number(wake.checkSource === true));
  // If both ask for the source, the answer that one of them carries may predate the other's cause.
  const pushed = first.checkSource && second.checkSource ? undefined : (first.pushed ?? second.pushed);
  return {
    reason: weight(second) > weight(first) ? second.reason : first.reason,
    ...(first.checkSource || second.checkSource ? { checkSource: true } : {}),
    ...(pushed && { pushed }),
    ...(first.checkPlans || second.checkPlans ? { checkPlans: true } : {}),
    ...(first.urgent || second.urgent ? { urgent: true } : {}),
    ...(checkLive ? { checkLive } : changed.length > 0 ? { changed } : {}),
  };
}
