import { formatDuration } from '../../../formats/duration.ts';
import type { ApplicationSet, MemberStatus } from '../../../model/applicationset.ts';
import { generationMark, originOf, recordOf } from '../../sets/rules/record.ts';
import { INVALID_ROLLOUT } from '../../sets/rules/status.ts';
import { countedFor } from './approvals.ts';
import { controlsOf } from './controls.ts';
import { activeUndo, commitsSince, completeBefore, newestOf } from './release.ts';
import {
  type Approval,
  type Changes,
  type Release,
  type RolloutPhase,
  type RolloutState,
  stateOf,
} from './state.ts';
import { stepsOf } from './steps.ts';

export type ReleaseView = Pick<Release, 'number' | 'revisions'>;

export interface StepView {
  readonly step: number;
  /** For example, `env In (qa, prod)`. */
  readonly selects: string;
  readonly maxUpdate?: number | string;
  /** `Pending` until the release reaches the step. */
  readonly phase: RolloutPhase | 'Pending';
  /**
   * `has` is the last release that passed the step. `next` is the step's current release, if that is a different
   * one.
   */
  readonly has?: ReleaseView | undefined;
  readonly next?: ReleaseView | undefined;
  readonly failure?: string | undefined;
  readonly gate?: 'open' | 'closed';
  readonly approvals?: readonly Approval[];
  readonly approvalsNeeded?: number;
  readonly soak?: string;
  readonly healthySince?: string | undefined;
  readonly applications: readonly MemberStatus[];
}

/**
 * A rollout as the CLI and the console show it. The phase is `Pending` until a worker has reconciled the current
 * spec.
 */
export interface RolloutView {
  readonly namespace: string | undefined;
  readonly name: string;
  readonly phase: RolloutPhase | 'Pending';
  readonly step?: number | undefined;
  readonly message: string;
  readonly paused: boolean;
  /**
   * `release`, `target`, `revisions` and `changes` describe the release at the current step. `target` is its
   * run.
   */
  readonly release?: number | undefined;
  readonly target?: string | undefined;
  readonly revisions: readonly string[];
  readonly changes?: Pick<Changes, 'commits' | 'count'> | undefined;
  /** The release that `undo` would restore. */
  readonly undoesTo?: ReleaseView | undefined;
  /** During an undo: the commits that are in Git but not deployed. */
  readonly toRevert?: Pick<Changes, 'commits' | 'count'> | undefined;
  readonly problems: readonly string[];
  readonly steps: readonly StepView[];
  readonly unselected: readonly string[];
}

/** The stored state, or undefined if it describes an earlier spec or other apps. */
export function currentState(set: ApplicationSet): RolloutState | undefined {
  const [state, record] = [stateOf(set), recordOf(set)];
  return record?.from === originOf(set) && state?.generated === generationMark(record) ? state : undefined;
}

/** The release that a step is deploying or waiting to deploy. `step` defaults to the last one. */
export function releaseAt(state: RolloutState | undefined, step: number | undefined): Release | undefined {
  const { run } = state?.steps.at(step === undefined ? -1 : step - 1) ?? {};
  return state?.releases.find((release) => release.run === run);
}

const brief = (release: ReleaseView | undefined): ReleaseView | undefined =>
  release && { number: release.number, revisions: release.revisions };
const commitsOf = (release: Release | undefined): RolloutView['changes'] =>
  release?.changes && { commits: release.changes.commits, count: release.changes.count };

export function viewOf(set: ApplicationSet): RolloutView {
  const [stored, state] = [stateOf(set), currentState(set)];
  const { gates, approvalsNeeded, soakMs, paused } = controlsOf(set);
  const inStep = (step: number): MemberStatus[] =>
    (set.status?.applicationStatus ?? []).filter((member) => member.step === String(step));
  const steps = stepsOf(set).map(({ matchExpressions = [], maxUpdate }, index): StepView => {
    const step = index + 1;
    const [soak, release] = [soakMs.get(step), releaseAt(stored, step)];
    const { has, phase, healthySince, failure } = stored?.steps[index] ?? {};
    const isDone = release !== undefined && has?.run === release.run;
    const terms = matchExpressions.map(
      ({ key, operator, values = [] }) => `${key} ${operator} (${values.join(', ')})`,
    );
    const isOpen = state && release && countedFor(release, step).length >= approvalsNeeded;
    const approvals = release?.approvals.filter((approval) => approval.step === step);
    return {
      step,
      selects: terms.join(' and ') || 'every app',
      maxUpdate,
      phase: (state && (phase ?? (isDone ? 'Complete' : undefined))) ?? 'Pending',
      failure,
      has: brief(has),
      next: isDone ? undefined : brief(release),
      ...(gates.has(step) &&
        !release?.undoes && { gate: isOpen ? 'open' : 'closed', approvals, approvalsNeeded }),
      ...(soak ? { soak: formatDuration(soak), healthySince } : {}),
      applications: inStep(step),
    };
  });
  const releases = stored?.releases ?? [];
  const [lead, newest, undo] = [releaseAt(stored, stored?.step), newestOf(releases), activeUndo(releases)];
  return {
    namespace: set.metadata.namespace,
    name: set.metadata.name,
    phase: state?.phase ?? 'Pending',
    step: state?.step,
    message: state?.message ?? 'No worker has reconciled the current spec yet',
    paused,
    release: lead?.number,
    target: state && lead?.run,
    revisions: lead?.revisions ?? [],
    changes: commitsOf(lead),
    undoesTo: newest && !undo ? brief(completeBefore(releases, newest)) : undefined,
    toRevert: undo && commitsSince(releases, undo),
    problems: (set.status?.conditions ?? [])
      .filter(
        ({ type, status }) => status === 'True' && (type === 'ErrorOccurred' || type === INVALID_ROLLOUT),
      )
      .map(({ message }) => message),
    steps,
    unselected: inStep(-1).map(({ application }) => application),
  };
}
