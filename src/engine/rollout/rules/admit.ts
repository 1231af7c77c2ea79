import { timestamp } from '../../../formats/duration.ts';
import type { Signed } from '../../../model/signed.ts';
import {
  activeUndo,
  completeBefore,
  isAnotherChange,
  isComplete,
  mark,
  type Member,
  newestOf,
  type Pins,
  pinsOf,
  type Reading,
  releaseId,
} from './release.ts';
import type { Release, StepState } from './state.ts';

const MOST_REVISIONS = 50;
const COMPLETE_KEPT = 4;

/** A set's releases, and the pins of each, keyed by `Release.stored`. */
export interface Releases {
  readonly list: readonly Release[];
  readonly pins: ReadonlyMap<string, Pins>;
}

export interface Found {
  readonly members: readonly Member[];
  readonly readings: ReadonlyMap<string, Reading>;
  /** The commits that the set's Git generators read. */
  readonly commits: readonly string[];
  readonly incompleteStep?: number | undefined;
  readonly nowMs: number;
}

function revisionsIn(pins: Pins, commits: readonly string[]): string[] {
  const all = [...[...pins.values()].flatMap(({ revisions }) => revisions), ...commits];
  return [...new Set(all)].slice(0, MOST_REVISIONS);
}

/**
 * Updates the releases with what the repositories hold now. A release is added only if some app's spec or inputs
 * have changed (G14). Otherwise the newest release is marked as confirmed.
 */
export function admitReading({ list, pins: stored }: Releases, found: Found): Releases {
  const newest = newestOf(list);
  const before = newest && stored.get(newest.stored);
  const pins = pinsOf(found.members, found.readings, before);
  const id = releaseId(pins);
  const latest = revisionsIn(pins, found.commits);
  const { incompleteStep } = found;
  if (newest && [id, releaseId(pins, { withErrors: false })].includes(newest.id)) {
    const same = { ...newest, latest, incompleteStep, confirmed: true };
    return { list: list.map((release) => (release === newest ? same : release)), pins: stored };
  }
  const run = mark([list.at(-1)?.run, id]);
  const release: Release = {
    number: Math.max(0, ...list.map(({ number }) => number)) + 1,
    id,
    run,
    change: newest && before && !isAnotherChange(before, pins) ? newest.change : run,
    stored: mark([run, [...pins]]),
    at: timestamp(found.nowMs),
    revisions: latest,
    latest,
    generatorCommits: found.commits.slice(0, MOST_REVISIONS),
    passed: 0,
    incompleteStep,
    approvals: [],
  };
  return { list: [...list, release], pins: new Map(stored).set(release.stored, pins) };
}

/**
 * Applies an undo request by adding a release that restores the last complete one. A request that names any
 * change but the newest is outdated, and is ignored.
 */
export function admitUndo(releases: Releases, request: Signed | undefined, nowMs: number): Releases {
  const { list } = releases;
  const newest = newestOf(list);
  const back = newest && completeBefore(list, newest);
  if (!back || request?.subject !== newest.change || activeUndo(list)) return releases;
  const undo: Release = {
    ...back,
    run: mark([list.at(-1)?.run, 'undo']),
    at: timestamp(nowMs),
    completedAt: undefined,
    dropped: undefined,
    changes: undefined,
    approvals: [],
    undoes: { change: newest.change, by: request.by, reason: request.reason },
  };
  const left = list.map((it): Release => (it.number > back.number ? { ...it, dropped: 'undone' } : it));
  return { ...releases, list: [...left, undo] };
}

/**
 * The releases to keep: the newest, the active undo, those that a step has or may still take, and the last few
 * complete ones.
 */
export function stillNeeded(
  list: readonly Release[],
  steps: readonly StepState[],
  queues: boolean,
): Release[] {
  const nextFor = (index: number): Release | undefined =>
    list.findLast(({ passed, dropped, undoes }) => index > 0 && passed === index && !dropped && !undoes);
  const complete = list.filter(isComplete);
  const isLike =
    ({ change }: Release) =>
    (other: Release): boolean =>
      other.change === change;
  const needed = new Set([
    newestOf(list),
    activeUndo(list),
    // Of several complete releases with the same change, keep the last for its list of apps and the first for its
    // commits.
    ...list
      .filter(
        (it) => isComplete(it) && (it === complete.findLast(isLike(it)) || it === complete.find(isLike(it))),
      )
      .slice(-COMPLETE_KEPT),
    ...(queues ? steps.map((_, index) => nextFor(index)) : []),
  ]);
  return list.filter((release) => needed.has(release) || steps.some(({ run }) => run === release.run));
}
