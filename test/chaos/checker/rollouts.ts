import { describeWrite, precedes } from './audit.ts';
import { commitOf, type Facts } from './facts.ts';
import type { Life, Operation } from './lives.ts';

const lastOf = ({ states }: Operation) => states.at(-1)!;
const releaseOf = (facts: Facts, operation: Operation) =>
  commitOf(facts, operation.start.name, lastOf(operation).syncResult.revision)!.version;

/** In a queue, a step never goes back to an older release, and leaves one unfinished only after an attempt has failed. */
function* judgeQueue(facts: Facts, operations: readonly Operation[]) {
  for (const [index, later] of operations.slice(1).entries()) {
    const earlier = operations[index]!;
    if (releaseOf(facts, later) < releaseOf(facts, earlier))
      yield `G7: ${describeWrite(later.start)} took a step back to an older release`;
    const { retryCount, message = '' } = lastOf(earlier);
    if (!retryCount && message.includes('a newer revision takes its place'))
      yield `G7: ${describeWrite(later.start)} cut a queued release short`;
  }
}

/** Every release changes every app of the rollout, so an app has a release only after a sync of it. */
export function* judgeRollout(facts: Facts, lives: readonly Life[]) {
  const steps = facts.apps
    .filter(({ step }) => step !== undefined)
    .map((app) => lives.filter(({ name }) => name === app.name).flatMap(({ operations }) => operations));
  for (const [index, operations] of steps.entries()) {
    for (const later of operations) {
      const cameFirst = (earlier: Operation) =>
        releaseOf(facts, earlier) === releaseOf(facts, later) &&
        lastOf(earlier).phase === 'Succeeded' &&
        !precedes(later.start, earlier.end!);
      if (!steps.slice(0, index).every((earlier) => earlier.some(cameFirst)))
        yield `G7: ${describeWrite(later.start)} began a sync before the earlier steps had its release`;
    }
    if (facts.queues) yield* judgeQueue(facts, operations);
  }
}
