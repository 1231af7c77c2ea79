import { InputError } from '../../../messages/errors.ts';
import { SetAnnotation, type ApplicationSet } from '../../../model/applicationset.ts';
import { signedText } from '../../../model/signed.ts';
import type { Person } from './approvals.ts';
import { abortMark, controlsOf } from './controls.ts';
import { activeUndo, commitsSince, completeBefore, newestOf, releaseName } from './release.ts';
import { type Changes, type Release, type RolloutState, stateOf } from './state.ts';
import { currentState, releaseAt } from './view.ts';

/** A user's request to a rollout: annotations to merge into the set (null removes one), and the message to show. */
export interface RolloutRequest {
  readonly annotations: Readonly<Record<string, string | null>>;
  readonly message: string;
}

export interface Asked {
  readonly person: Person;
  readonly reason?: string | undefined;
  readonly step?: number | undefined;
  /** The run of the release to act on. By default, the release at the rollout's current step. */
  readonly run?: string | undefined;
}

const signed = ({ person, reason = '' }: Asked, subject: string): string =>
  signedText({ by: person.by, groups: [], subject, reason });

export function stateInProgress(set: ApplicationSet, verb: string): RolloutState {
  const { name } = set.metadata;
  const state = currentState(set);
  if (state === undefined)
    throw new InputError(
      `no worker has reconciled the current spec of ${name} yet: pause the rollout, or try again`,
    );
  if (state.phase === 'Complete')
    throw new InputError(`the rollout of ${name} is complete: there is nothing to ${verb}`);
  if (activeUndo(state.releases))
    throw new InputError(`the rollout of ${name} was undone: there is nothing to ${verb}`);
  return state;
}

/** The release that a request names by its run or step. Throws if that release is not in progress. */
export function requestedRelease(
  set: ApplicationSet,
  state: RolloutState,
  { run, step }: Pick<Asked, 'run' | 'step'>,
): Release {
  const release =
    run === undefined ? releaseAt(state, step ?? state.step) : state.releases.find((it) => it.run === run);
  if (release && !release.dropped && !release.completedAt) return release;
  const what =
    run === undefined
      ? `no release waits at step ${step ?? state.step}`
      : 'that release is no longer in progress';
  throw new InputError(`${set.metadata.name}: ${what}`);
}

export function pause(_: ApplicationSet, asked: Asked): RolloutRequest {
  return {
    annotations: { [SetAnnotation.paused]: 'true', [SetAnnotation.steered]: signed(asked, 'pause') },
    message: 'paused; syncs that have started will finish',
  };
}

export function resume(set: ApplicationSet, asked: Asked): RolloutRequest {
  const { paused, aborted } = controlsOf(set);
  const releases = stateOf(set)?.releases ?? [];
  const stopped = paused || releases.some((it) => !it.completedAt && aborted.includes(abortMark(set, it)));
  const undone = activeUndo(releases) ? "; it stays undone until the apps' inputs change" : '';
  return {
    annotations: {
      [SetAnnotation.paused]: null,
      [SetAnnotation.aborted]: null,
      [SetAnnotation.steered]: signed(asked, 'resume'),
    },
    message: `${stopped ? 'resumed' : 'was neither paused nor aborted'}${undone}`,
  };
}

export function abort(set: ApplicationSet, asked: Asked): RolloutRequest {
  const state = stateInProgress(set, 'abort');
  const release = requestedRelease(set, state, asked);
  const { paused, aborted } = controlsOf(set);
  const marks = state.releases.map((it) => abortMark(set, it)).filter((it) => aborted.includes(it));
  const step = state.steps.findIndex(({ run, phase }) => run === release.run && phase !== undefined) + 1;
  const next = paused
    ? 'it is also paused, so the next release waits for "resume"'
    : 'a new commit or spec starts again';
  return {
    annotations: {
      [SetAnnotation.aborted]: [...new Set([...marks, abortMark(set, release)])].join(),
      [SetAnnotation.steered]: signed(asked, 'abort'),
    },
    message: `aborted at step ${step || release.passed + 1}; nothing is rolled back, and ${next}`,
  };
}

/** The release that an undo would revert, the one that it would restore, and the commits between them. */
export function undoSubject(set: ApplicationSet): {
  readonly newest: Release;
  readonly back: Release;
  readonly toRevert: Pick<Changes, 'commits' | 'count'>;
} {
  const { name } = set.metadata;
  const releases = stateOf(set)?.releases ?? [];
  const [newest, done] = [newestOf(releases), activeUndo(releases)];
  if (done) throw new InputError(`${name} was already taken back to ${releaseName(done)}`);
  const back = newest && completeBefore(releases, newest);
  if (!newest || !back) throw new InputError(`${name} has no earlier complete release to go back to`);
  return { newest, back, toRevert: commitsSince(releases, back) };
}

export function undo(set: ApplicationSet, asked: Asked): RolloutRequest {
  const { newest, back } = undoSubject(set);
  return {
    annotations: { [SetAnnotation.undo]: signed(asked, newest.change) },
    message: `every step goes back to ${releaseName(back)}, and stays there until the apps' inputs change`,
  };
}
