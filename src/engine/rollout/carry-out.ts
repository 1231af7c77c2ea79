import pLimit from 'p-limit';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { Annotation } from '../../model/names.ts';
import { isHardRefresh } from '../../model/wake.ts';
import type { StepContext } from '../context.ts';
import { EVENTS_NOTE, eventsNote } from '../events/rules/of-set.ts';
import { RECORD_CONDITION } from '../migration/rules/rollout.ts';
import { PARALLEL_WRITES, refOf, unlessChanged, writeMetadata, writeStatus } from '../sets/store.ts';
import type { Releases } from './rules/admit.ts';
import { rolloutOperation } from './rules/operation.ts';
import type { RolloutPlan } from './rules/plan.ts';
import type { Member } from './rules/release.ts';
import { ROLLOUT_NOTE, type RolloutState, stateConditions, stateOf, stateText } from './rules/state.ts';
import { removePins, storePins } from './store.ts';

/**
 * Writes the rollout state to the set. The Secret of a new release is created before that write, and those of
 * dropped releases are deleted after it, so the state never names a missing Secret.
 */
export async function writeState(
  context: StepContext,
  set: ApplicationSet,
  { state, spent }: Pick<RolloutPlan, 'state' | 'spent'>,
  { pins }: Releases,
  annotations: Readonly<Record<string, string | null>> = {},
): Promise<ApplicationSet | undefined> {
  const present = set.metadata.annotations ?? {};
  const text = stateText(state);
  const removed = spent.filter((key) => present[key] !== undefined).map((key) => [key, null] as const);
  const events = eventsNote(set, state, { nowMs: Date.now(), isTold: context.events.isTold });
  if (text === present[ROLLOUT_NOTE] && removed.length === 0 && !(EVENTS_NOTE in events)) return set;
  const storedIn = (some: RolloutState | undefined): Set<string> =>
    new Set(some?.releases.map(({ stored }) => stored));
  const [before, after] = [storedIn(stateOf(set)), storedIn(state)];
  for (const [stored, content] of pins)
    if (after.has(stored) && !before.has(stored)) await storePins(context, set, stored, content);
  const changes = { ...Object.fromEntries(removed), ...annotations, ...events, [ROLLOUT_NOTE]: text };
  const written = await writeMetadata(context, set, { annotations: changes });
  if (written) context.events.written(set, written);
  if (written && [...before].some((stored) => !after.has(stored)))
    await removePins(context, set, { before, after });
  return written;
}

/** Applies a rollout plan. Returns the apps whose syncs it started, or undefined if the set changed meanwhile. */
export async function carryOut(
  context: StepContext,
  set: ApplicationSet,
  { owned, releases }: { readonly owned: readonly Application[]; readonly releases: Releases },
  plan: RolloutPlan,
): Promise<Member[] | undefined> {
  const patchEach = <Some extends Member>(
    members: readonly Some[],
    patchOf: (member: Some) => object,
  ): Promise<unknown[]> =>
    pLimit(PARALLEL_WRITES).map(members, (member) =>
      unlessChanged(context.home.patch(refOf(member.app), 'merge', patchOf(member))),
    );
  const ifUnchanged = ({ app }: Member): object => ({
    metadata: { resourceVersion: app.metadata.resourceVersion },
  });
  const toRefresh = new Map([...plan.withdraw, ...plan.nudge].map((member) => [member.app, member]));
  // The timestamp makes the patch change the app, even if it already has a refresh annotation.
  await patchEach([...toRefresh.values()], ({ app }) => {
    const type = isHardRefresh(app.metadata.annotations?.[Annotation.refresh]) ? 'hard' : 'rollout';
    return { metadata: { annotations: { [Annotation.refresh]: `${type} ${Date.now()}` } } };
  });
  const recorded = await writeState(context, set, plan, releases);
  // This conditional write decides which apps may sync. If two passes run at once, only one succeeds and goes on.
  const update = {
    owned,
    conditions: stateConditions(plan.state),
    dropped: [RECORD_CONDITION],
    members: plan.statuses,
  };
  if (!recorded || !(await writeStatus(context, recorded, update))) return undefined;
  await patchEach(plan.stop, (member) => ({
    ...ifUnchanged(member),
    status: { operationState: { phase: 'Terminating' } },
  }));
  const answers = await patchEach(plan.start, (member) => ({
    ...ifUnchanged(member),
    operation: rolloutOperation(member, set),
  }));
  return plan.start.filter((_, index) => answers[index]);
}
