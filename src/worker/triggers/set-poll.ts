import { checkGenerators, createResolver, type Resolve } from '../../engine/rollout/targets.ts';
import type { Dependencies } from '../../engine/context.ts';
import { hasFailed, hasGenerator } from '../../engine/sets/rules/wakes.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';

const RETRY_FAILED_MS = 180_000;

export interface PolledSet {
  set: ApplicationSet;
  requeueAfterMs: number | undefined;
  /** When the sources of the set's generators were last checked. */
  askedAt: number;
}

/**
 * Returns a function that wakes the sets that are due. Its `polls` argument is true when the worker's poll
 * interval has elapsed. A set that reads only Git is woken only if a revision has changed.
 */
export function setPoll(
  dependencies: Dependencies,
  signal: AbortSignal,
  generate: (entry: PolledSet, reason: string) => void,
): (entries: Iterable<PolledSet>, polls: boolean) => void {
  const underWay = new Set<PolledSet>();

  async function checkRevisions(entry: PolledSet, resolve: Resolve): Promise<void> {
    underWay.add(entry);
    const found = await checkGenerators(entry.set, resolve);
    underWay.delete(entry);
    if (found !== 'same')
      generate(entry, found === 'moved' ? 'a poll found a new commit' : 'a poll of its repository failed');
  }

  return (entries, polls) => {
    const resolve = createResolver(dependencies, signal);
    for (const entry of entries) {
      const { set, requeueAfterMs = Infinity } = entry;
      if (set.metadata.deletionTimestamp) continue;
      const idleMs = performance.now() - entry.askedAt;
      const isDue = idleMs >= requeueAfterMs;
      if (hasFailed(set) && (polls || isDue || idleMs >= RETRY_FAILED_MS))
        generate(entry, 'a retry after an error');
      else if (isDue && hasGenerator(set, 'clusterDecisionResource', 'plugin', 'pullRequest', 'scmProvider'))
        generate(entry, 'the requeue interval elapsed');
      else if ((isDue || (polls && requeueAfterMs < Infinity)) && !underWay.has(entry)) {
        if (isDue) entry.askedAt = performance.now();
        void checkRevisions(entry, resolve);
      }
    }
  };
}
