import { formatDuration, timestamp } from '../../../formats/duration.ts';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import { someOf } from '../../../state/conditions.ts';
import { countedFor } from './approvals.ts';
import { abortMark, type Controls } from './controls.ts';
import type { Assessment } from './assess-member.ts';
import { failedHookOf } from './operation.ts';
import type { Member, MemberFacts } from './release.ts';
import type { Release, RolloutPhase, StepState } from './state.ts';
import { invalidOperators, stepsOf, updateLimit } from './steps.ts';

export type Assessed = MemberFacts & Assessment;

export interface StepFacts {
  readonly set: ApplicationSet;
  readonly controls: Controls;
  readonly step: number;
  readonly release: Release;
  /** The apps of all steps, assessed against this release. */
  readonly members: readonly Assessed[];
  /** The retired apps whose deletion is part of this release and still waits for its step. */
  readonly leaving: readonly Member[];
  /** The state of the steps after the previous pass. */
  readonly before: readonly StepState[];
  readonly nowMs: number;
}

/** A step's progress with a release. No `phase` means that the release has passed the step. */
export interface StepProgress extends Pick<StepState, 'phase' | 'cleared' | 'failure' | 'healthySince'> {
  readonly message?: string;
  /** How many more of the step's apps may start updating. */
  readonly room?: number;
  readonly untilMs?: number;
  /** All the step's apps are Healthy at the release, so its retired apps may be deleted. */
  readonly isHealthy?: boolean;
  /** In a queue, a newer release may replace this one at the step. */
  readonly givesWay?: boolean;
}

const namesOf = (members: readonly Member[]): string => someOf(members.map(({ app }) => app.metadata.name));
const UPDATING = new Set(['requested', 'updating', 'retrying', 'failed']);

/**
 * Whether the release changes anything in the steps from `first` to `last`. `unknown` means that some apps have
 * not been compared with it yet.
 */
function workIn(
  { members, leaving, before, release }: StepFacts,
  first: number,
  last: number,
): 'none' | 'unknown' | 'some' {
  const isThere = ({ step }: Member): boolean => step >= first && step <= last;
  const open = members.filter((member) => isThere(member) && member.standing !== 'done');
  // A step that is still deploying an older release is going to change, so it may need this release too.
  const isMoving = before
    .slice(first - 1, last)
    .some(({ run, has }) => run !== release.run && run !== has?.run);
  if (leaving.some(isThere) || open.some(({ standing }) => standing !== 'stale')) return 'some';
  return open.length > 0 ? 'unknown' : isMoving ? 'some' : 'none';
}

/**
 * The step's progress if its gate holds the release. A gate guards its step and those after it, up to the next
 * gate, and is skipped if the release changes nothing in them.
 */
function atGate(facts: StepFacts): StepProgress | undefined {
  const { controls, step, release } = facts;
  const given = countedFor(release, step).length;
  if (!controls.gates.has(step) || release.passed >= step || given >= controls.approvalsNeeded)
    return undefined;
  const work = workIn(facts, step, Math.min(...[...controls.gates].filter((gate) => gate > step)) - 1);
  if (work === 'none') return undefined;
  if (work === 'unknown') return { phase: 'Progressing', message: 'waits for its apps to be compared' };
  const count = controls.approvalsNeeded > 1 ? ` (${given} of ${controls.approvalsNeeded})` : '';
  return { phase: 'AwaitingApproval', message: `waits for approval${count}` };
}

function progressOfApps(apps: readonly Assessed[], limit: number): StepProgress {
  if (limit === 0) return { phase: 'Held', message: 'is held by a maxUpdate of 0' };
  const room = Math.max(0, limit - apps.filter(({ standing }) => UPDATING.has(standing)).length);
  const failed = apps.filter(({ standing }) => standing === 'failed');
  const [first] = failed;
  if (first !== undefined) {
    const failure = `${first.app.metadata.name}: ${first.message}`;
    return { phase: 'Failed', room, givesWay: true, failure, message: `has failed at ${namesOf(failed)}` };
  }
  const left = apps.filter(({ standing }) => standing !== 'done');
  if (left.every(({ standing }) => standing === 'blocked'))
    return { phase: 'Held', message: `waits for ${namesOf(left)}: ${left[0]?.message}` };
  const retrying = left.filter(({ standing }) => standing === 'retrying');
  const hooked = retrying.find(({ app }) => failedHookOf(app) !== undefined)?.app;
  return {
    phase: 'Progressing',
    room,
    givesWay: retrying.length > 0,
    failure: hooked && `${hooked.metadata.name}: ${failedHookOf(hooked)}`,
    message: `waits for ${namesOf(left)} (${apps.length - left.length} of ${apps.length} Healthy)`,
  };
}

/** When the step began to soak this release; undefined if it has not. */
export function soakingSince(
  earlier: StepState | undefined,
  release: Release | undefined,
): string | undefined {
  return earlier?.run === release?.run ? earlier?.healthySince : undefined;
}

function soak(facts: StepFacts, apps: readonly Assessed[]): StepProgress {
  const { controls, step, release, nowMs } = facts;
  const soakMs = controls.soakMs.get(step) ?? 0;
  if (soakMs === 0 || apps.length === 0 || release.undoes || release.completedAt) return {};
  // Each app's `lastTransitionTime` counts too: it reveals a dip in health between two passes.
  const healthySince = [
    soakingSince(facts.before[step - 1], release) ?? timestamp(nowMs),
    ...apps.map(({ app }) => app.status?.health?.lastTransitionTime ?? ''),
  ].reduce((a, b) => (a > b ? a : b));
  // Stored times are truncated to seconds, so add one second to never end the soak early.
  const untilMs = Date.parse(healthySince) + 1000 + soakMs;
  if (nowMs >= untilMs || workIn(facts, step + 1, Infinity) === 'none') return { healthySince };
  const message = `soaks for ${formatDuration(soakMs)}, until ${timestamp(untilMs)}`;
  return { phase: 'Soaking', message, untilMs, healthySince };
}

function ownProgress(facts: StepFacts): StepProgress {
  const { step, release } = facts;
  const rule = stepsOf(facts.set)[step - 1] ?? {};
  const apps = facts.members.filter((member) => member.step === step);
  const limit = updateLimit(rule, apps.length);
  if (invalidOperators(rule).length > 0)
    return { phase: 'Held', message: 'has an invalid matchExpression operator' };
  if (limit === undefined) return { phase: 'Held', message: 'has an invalid maxUpdate value' };
  if (!release.confirmed) return { phase: 'Progressing', message: 'has a new release', givesWay: true };
  const gate = release.undoes ? undefined : atGate(facts);
  if (gate) return gate;
  if (apps.some(({ standing }) => standing !== 'done')) {
    // Waiting for a comparison does not restart a soak. A dip in health meanwhile shows in `lastTransitionTime`.
    const onlyWaits = apps.every(({ standing }) => standing === 'done' || standing === 'stale');
    const healthySince = onlyWaits ? soakingSince(facts.before[step - 1], release) : undefined;
    return { ...progressOfApps(apps, limit), cleared: true, healthySince };
  }
  const reached = { cleared: true, isHealthy: true };
  const leaving = facts.leaving.filter((member) => member.step === step);
  if (leaving.length > 0) return { phase: 'Progressing', message: `deletes ${namesOf(leaving)}`, ...reached };
  if (step === release.incompleteStep && !release.undoes)
    return {
      phase: 'Held',
      message: 'may lack Applications that could not be generated',
      cleared: true,
      givesWay: true,
    };
  return { ...soak(facts, apps), ...reached };
}

/**
 * The progress of a step that the release has reached, taking pauses and aborts into account. They do not hold
 * an undo, which a person asked for explicitly.
 */
export function stepProgress(facts: StepFacts): StepProgress {
  const { set, controls, step, release } = facts;
  const own = ownProgress(facts);
  const progress = { ...own, message: `Step ${step} ${own.message}` };
  const stop = (phase: RolloutPhase, message: string): StepProgress => ({
    ...progress,
    phase,
    message,
    room: 0,
    cleared: false,
  });
  if (own.phase === undefined) return own;
  if (release.undoes) return progress;
  if (controls.aborted.includes(abortMark(set, release))) {
    const next = controls.paused ? ', and paused until it is resumed' : '; a new commit or spec starts again';
    return { ...stop('Aborted', `Aborted at step ${step}${next}`), untilMs: undefined, givesWay: true };
  }
  if (controls.paused) return stop('Paused', `Paused at step ${step}`);
  const [problem] = controls.problems;
  return problem === undefined ? progress : stop('Held', problem);
}
