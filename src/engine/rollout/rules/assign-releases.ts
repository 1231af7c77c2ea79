import { timestamp } from '../../../formats/duration.ts';
import { abortMark } from './controls.ts';
import {
  type Assessed,
  soakingSince,
  type StepFacts,
  type StepProgress,
  stepProgress,
} from './step-progress.ts';
import { activeUndo, type Member, newestOf } from './release.ts';
import type { Release, StepState } from './state.ts';
import { stepsOf } from './steps.ts';

export interface AssignmentFacts extends Pick<StepFacts, 'set' | 'controls' | 'before' | 'nowMs'> {
  readonly releases: readonly Release[];
  readonly membersAt: (release: Release) => readonly Assessed[];
  readonly leavingAt: (release: Release) => readonly Member[];
}

/** A step with its release. `progress` is absent while an earlier step holds the release back. */
export interface StepAssignment {
  readonly step: number;
  readonly release: Release | undefined;
  readonly progress: StepProgress | undefined;
  readonly has: StepState['has'];
  /** Kept separately from `progress`, so that a soak goes on while an earlier step holds the release back. */
  readonly healthySince: string | undefined;
}

/**
 * The release that a step may take next. In a queue, that is the newest one that has passed all earlier steps
 * and was not dropped or aborted. Otherwise it is the newest.
 */
function offeredTo(
  { set, controls }: AssignmentFacts,
  releases: readonly Release[],
  step: number,
): Release | undefined {
  if (step === 1 || !controls.queues) return newestOf(releases);
  return releases.findLast(
    (release) =>
      release.passed >= step - 1 &&
      !release.dropped &&
      !release.undoes &&
      !controls.aborted.includes(abortMark(set, release)),
  );
}

/**
 * Assigns each step its release, and works out the step's progress. By default every step gets the newest
 * release. In a queue, a step keeps its release until that has passed the step, failed or been aborted. Either
 * way, a step deploys only a release that has passed all the steps before it (G7).
 */
export function assignReleases(facts: AssignmentFacts): {
  readonly assignments: StepAssignment[];
  readonly releases: Release[];
} {
  const { controls, before } = facts;
  const count = stepsOf(facts.set).length;
  const releases = facts.releases.map((release) => ({ ...release }));
  const undo = activeUndo(releases);
  const assignments: StepAssignment[] = [];

  function judge(step: number, release: Release): StepProgress | undefined {
    // Having passed once is not enough: an earlier step that still has this release must still be healthy with it.
    const isBehind = assignments.some(
      (other) => other.release === release && (!other.progress || other.progress.phase),
    );
    const isDone = before[step - 1]?.has?.run === release.run;
    const isReached =
      release.undoes || (release.passed >= step - 1 && (isDone || !release.dropped) && !isBehind);
    if (!isReached) return undefined;
    return stepProgress({
      ...facts,
      step,
      release,
      members: facts.membersAt(release),
      leaving: facts.leavingAt(release),
    });
  }

  function choose(step: number, current: Release | undefined): Release | undefined {
    const offered = offeredTo(facts, releases, step);
    if (!current || !offered) return current ?? offered;
    if (!controls.queues && !current.undoes) return offered;
    if (offered.number <= current.number) return current;
    const progress = judge(step, current);
    // Use the stored phase too: an app's status shows a rendering error only while that release is the newest.
    const hasFailed = progress?.givesWay === true || before[step - 1]?.phase === 'Failed';
    const isFinished = before[step - 1]?.has?.run === current.run;
    const neverReached = current.dropped !== undefined || current.passed < step - 1;
    if (hasFailed && !current.completedAt) current.dropped ??= 'failed';
    return hasFailed || isFinished || neverReached ? offered : current;
  }

  for (let step = 1; step <= count; step++) {
    const earlier = before[step - 1];
    const release =
      undo ??
      choose(
        step,
        releases.find(({ run }) => run === earlier?.run),
      );
    const progress = release && judge(step, release);
    const hasPassed = release !== undefined && progress !== undefined && progress.phase === undefined;
    if (hasPassed) release.passed = Math.max(release.passed, step);
    const has = hasPassed
      ? { number: release.number, run: release.run, revisions: release.revisions }
      : earlier?.has;
    const healthySince = progress ? progress.healthySince : soakingSince(earlier, release);
    assignments.push({ step, release, progress, has, healthySince });
  }
  const last = assignments.at(-1);
  const isThrough = undo
    ? assignments.every(({ progress }) => !progress?.phase)
    : last?.progress && !last.progress.phase;
  if (last?.release && isThrough) last.release.completedAt ??= timestamp(facts.nowMs);
  return { assignments, releases };
}
