import { SetAnnotation, type ApplicationSet, type MemberStatus } from '../../../model/applicationset.ts';
import { hasOperation } from '../../../model/target.ts';
import { recordOf } from '../../../state/app-record.ts';
import { holdOf } from '../../../state/hold.ts';
import { type GenerationRecord, generationMark, nameDigest } from '../../sets/rules/record.ts';
import { type Releases, stillNeeded } from './admit.ts';
import { givenApprovals, tally } from './approvals.ts';
import { controlsOf } from './controls.ts';
import { assess } from './assess-member.ts';
import { isLeftBehind } from './operation.ts';
import type { Assessed } from './step-progress.ts';
import { type Member, newestOf, type Reading } from './release.ts';
import type { Release, RolloutState } from './state.ts';
import { stepStateOf, summaryOf } from './summary.ts';
import { nextRefreshCheckAt, type Listed, needsNudge, nextInLine, statusOf } from './schedule.ts';
import { assignReleases } from './assign-releases.ts';

export interface RolloutFacts {
  readonly set: ApplicationSet;
  readonly record: Pick<GenerationRecord, 'from' | 'apps' | 'awaitsTurn'>;
  readonly before: Pick<RolloutState, 'steps'> | undefined;
  readonly releases: Releases;
  /** Sorted by name. They must have been read after the set. */
  readonly members: readonly Member[];
  /** The apps that the set no longer generates. */
  readonly retired: readonly Member[];
  readonly readings?: ReadonlyMap<string, Reading> | undefined;
  readonly nowMs: number;
}

/**
 * Applied in this order: `withdraw`, `nudge`, then the state and status (only if the set is unchanged), then
 * `stop` and `start`.
 */
export interface RolloutPlan {
  readonly state: RolloutState;
  readonly statuses: readonly MemberStatus[];
  /**
   * Annotations to remove from the set: the undo request, and approvals of releases that are finished or
   * dropped.
   */
  readonly spent: readonly string[];
  /**
   * Apps that an earlier pass marked Pending and that may no longer sync. Patching them changes their
   * resourceVersion, so that a late write by that pass fails.
   */
  readonly withdraw: readonly Member[];
  /** Apps to refresh, so that they are compared with the release. */
  readonly nudge: readonly Member[];
  /** Apps whose syncs are to be terminated: see `isLeftBehind`. */
  readonly stop: readonly Member[];
  readonly start: readonly Assessed[];
  /** Another pass should follow at once. */
  readonly again: boolean;
  readonly untilMs?: number;
}

/** Each app has an entry in the set's status, and the set must fit in one etcd object. */
export const MOST_MEMBERS = 3000;
const ROOM_FOR_MESSAGES = 250_000;
const LONGEST_MESSAGE = 500;

/** Returns a function that assesses all apps against a release, and caches the result for each release. */
function assessor({
  releases,
  members,
  readings,
  nowMs,
}: RolloutFacts): (release: Release) => readonly Assessed[] {
  const newestPins = releases.pins.get(newestOf(releases.list)?.stored ?? '');
  const known = new Map<string, Assessed[]>();
  const judge = (release: Release): Assessed[] =>
    members.flatMap((member) => {
      const { name } = member.app.metadata;
      const [pin, reading] = [releases.pins.get(release.stored)?.get(name), readings?.get(name)];
      if (pin === undefined || member.step === 0) return [];
      const outage = reading && 'error' in reading && !release.undoes ? reading.error : undefined;
      const facts = { ...member, release, pin, newest: newestPins?.get(name), outage, nowMs };
      return [{ ...facts, ...assess(facts) }];
    });
  return (release) => known.get(release.run) ?? known.set(release.run, judge(release)).get(release.run) ?? [];
}

/**
 * Plans one pass of a rollout. Syncs start only for a release that two reads of the repositories agree on.
 * Otherwise a commit that arrives during a read could give a later step newer inputs than an earlier one.
 */
export function planRollout(facts: RolloutFacts): RolloutPlan {
  const { set, record, members, retired, nowMs } = facts;
  if (members.length > MOST_MEMBERS) return tooLarge(facts);
  const [controls, given, before] = [controlsOf(set), givenApprovals(set), facts.before?.steps ?? []];
  const membersAt = assessor(facts);
  const goneAt = ({ stored }: Release): Member[] =>
    retired.filter(({ app }) => facts.releases.pins.get(stored)?.has(app.metadata.name) === false);
  const { assignments, releases } = assignReleases({
    set,
    controls,
    before,
    nowMs,
    releases: facts.releases.list.map((release) => ({
      ...release,
      approvals: tally(release, given, controls, nowMs),
    })),
    membersAt,
    leavingAt: (release) =>
      release.undoes ? [] : goneAt(release).filter(({ app }) => record.awaitsTurn?.includes(nameDigest(app))),
  });
  const steps = assignments.map(stepStateOf);
  const deletable = assignments.flatMap(({ step, release, progress }) =>
    release && progress?.cleared && progress.isHealthy && !release.undoes
      ? goneAt(release).filter((member) => member.step === step)
      : [],
  );
  const state: RolloutState = {
    version: 3,
    generated: generationMark(record),
    ...summaryOf(assignments, releases),
    releases: stillNeeded(releases, steps, controls.queues),
    steps,
    deletable: deletable.map(({ app }) => nameDigest(app)),
  };

  const entries = new Map(set.status?.applicationStatus?.map((entry) => [entry.application, entry]));
  const lists = assignments.map(({ step, release }): Listed[] =>
    (release ? membersAt(release) : [])
      .filter((member) => member.step === step)
      .map((member) => {
        const isSameRun = before[step - 1]?.run === release?.run;
        return { ...member, recorded: isSameRun ? entries.get(member.app.metadata.name) : undefined };
      }),
  );
  const listed = new Map(lists.flat().map((member) => [member.app, member]));
  const nextToSync = assignments.flatMap(({ progress }, index) =>
    nextInLine(lists[index] ?? [], progress?.room ?? 0),
  );
  const keepsTurn = new Set(
    nextToSync.filter(({ recorded }) => recorded !== undefined).map(({ app }) => app),
  );
  const withdraw = members.filter(
    ({ app, step }) =>
      entries.get(app.metadata.name)?.status === 'Pending' &&
      !hasOperation(app) &&
      recordOf(app).rolloutRun !== before[step - 1]?.run &&
      !keepsTurn.has(app),
  );
  const start = new Set(withdraw.length > 0 ? [] : nextToSync);
  const longest = Math.min(LONGEST_MESSAGE, Math.floor(ROOM_FOR_MESSAGES / members.length));
  const moves = assignments.some(({ progress }) => progress?.phase === 'Progressing');
  const times = [
    ...assignments.map(({ progress }) => progress?.untilMs),
    ...[...listed.values()].map(({ app, standing }) =>
      standing === 'blocked' ? holdOf(app, nowMs)?.untilMs : undefined,
    ),
    moves ? nextRefreshCheckAt([...listed.values()], nowMs) : undefined,
  ].filter((time) => time !== undefined);
  const isOpen = (run: string): boolean =>
    state.releases.some((it) => it.run === run && !it.completedAt && !it.dropped);
  return {
    state,
    statuses: members.map((member) => {
      const own = listed.get(member.app);
      const starts = own !== undefined && start.has(own);
      return statusOf(member, own, { starts, before: entries.get(member.app.metadata.name), nowMs, longest });
    }),
    spent: [SetAnnotation.undo, ...given.filter(({ run }) => !isOpen(run)).map(({ key }) => key)],
    withdraw,
    nudge: [...listed.values()].filter((member) => needsNudge(member, nowMs)),
    stop: [...listed.values()].filter(isLeftBehind),
    start: [...start],
    again:
      withdraw.length > 0 ||
      newestOf(releases)?.confirmed !== true ||
      steps.some(({ run }, index) => run !== before[index]?.run) ||
      // A step that has just finished its release may be able to take the next one.
      ((controls.queues || state.releases.some(({ undoes }) => undoes)) &&
        steps.some(({ has }, index) => has?.run !== before[index]?.has?.run)),
    ...(times.length > 0 && { untilMs: Math.min(...times) }),
  };
}

/** Holds a rollout whose apps would not fit in its status. */
function tooLarge({ record }: RolloutFacts): RolloutPlan {
  const message = `A rollout may have at most ${MOST_MEMBERS} Applications: split the set`;
  const empty = { releases: [], steps: [], deletable: [] };
  const state: RolloutState = {
    version: 3,
    generated: generationMark(record),
    phase: 'Held',
    step: 1,
    message,
    ...empty,
  };
  return { state, statuses: [], spent: [], withdraw: [], nudge: [], stop: [], start: [], again: false };
}
