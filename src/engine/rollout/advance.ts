// Start here for rollouts. The words that this folder uses:
//
// - pass:    one run of `advanceRollout`. It reads, plans (rules/plan.ts), and applies the plan (carry-out.ts).
// - member:  an app of the set, with the RollingSync step that selects it.
// - release: one state of the specs and inputs of all members.
// - pin:     one member's sources and revisions in a release. The member's sync is pinned to them.
// - run:     the ID of one occurrence of a release. A release that is reverted and comes back gets a new run.
// - change:  an ID shared by consecutive releases that only add or remove apps.
// - retired: said of an app that the set still owns but no longer generates.
import type { Application } from '../../model/application.ts';
import { SetAnnotation, type ApplicationSet } from '../../model/applicationset.ts';
import type { NamespacedName } from '../../model/object.ts';
import { parseSigned } from '../../model/signed.ts';
import { revisionsOf } from '../../model/target.ts';
import { someOf } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { eachOf } from '../destination/live.ts';
import { migrateApplication } from '../migration/application.ts';
import { migrateRollout } from '../migration/rollout.ts';
import { namespaceRefusal } from '../sets/inspect.ts';
import {
  generatedApps,
  generationMark,
  type GenerationRecord,
  recordOf,
  whyOutdated,
} from '../sets/rules/record.ts';
import { appsOf, findSet, writeMetadata } from '../sets/store.ts';
import { carryOut } from './carry-out.ts';
import { withChanges } from './changes.ts';
import { admitReading, admitUndo, type Releases } from './rules/admit.ts';
import { deletionStep } from './rules/guards.ts';
import { MOST_MEMBERS, planRollout, type RolloutFacts, type RolloutPlan } from './rules/plan.ts';
import { type Member, newestOf } from './rules/release.ts';
import { type RolloutState, stateOf } from './rules/state.ts';
import { isRolling, stepsOf, stepsSelecting } from './rules/steps.ts';
import { loadReleases } from './store.ts';
import { readNewest } from './targets.ts';

export type RolloutPass =
  | { readonly kind: 'none'; readonly reason: string }
  /** The live apps do not yet match what the set's spec and generators produce. */
  | { readonly kind: 'outdated'; readonly reason: string }
  /** The set changed during the pass, so the pass must run again. */
  | { readonly kind: 'moved' }
  | {
      readonly kind: 'advanced';
      readonly state: Pick<RolloutState, 'phase' | 'step' | 'message'>;
      /** Some step is Progressing: it is syncing or waiting for its apps, as opposed to waiting for a person. */
      readonly moves: boolean;
      readonly revisions: readonly string[];
      /** The apps whose syncs this pass started, as `a, b, c and 4 more`. */
      readonly started: string;
      readonly again: boolean;
      readonly waitMs?: number;
    };

async function askForGeneration(
  context: StepContext,
  set: ApplicationSet,
  reason: string,
): Promise<RolloutPass> {
  const asked =
    set.metadata.annotations?.[SetAnnotation.refresh] !== undefined ||
    (await writeMetadata(context, set, { annotations: { [SetAnnotation.refresh]: 'rollout' } }));
  return asked ? { kind: 'outdated', reason } : { kind: 'moved' };
}

function membersOf(
  set: ApplicationSet,
  owned: readonly Application[],
  record: GenerationRecord,
): Pick<RolloutFacts, 'members' | 'retired'> {
  const generated = new Set(generatedApps(owned, record));
  return {
    members: [...generated].map((app): Member => ({ app, step: stepsSelecting(stepsOf(set), app)[0] ?? 0 })),
    retired: owned.filter((app) => !generated.has(app)).map((app) => ({ app, step: deletionStep(set, app) })),
  };
}

/**
 * Whether the newest release is still current, judging only by the cluster: no app or generator has seen a
 * revision that the release does not know.
 */
function isUpToDate({ set, releases, members }: RolloutFacts, record: GenerationRecord): boolean {
  const newest = newestOf(releases.list);
  const seen = members.flatMap(({ app, step }) => (step > 0 ? revisionsOf(app.status?.sync) : []));
  const pinned = [...(releases.pins.get(newest?.stored ?? '')?.values() ?? [])].flatMap(
    ({ revisions }) => revisions,
  );
  const known = new Set([...(newest?.latest ?? []), ...pinned]);
  return (
    newest?.confirmed === true &&
    newest.incompleteStep === record.incompleteStep &&
    stateOf(set)?.generated === generationMark(record) &&
    [...seen, ...record.commits].every((revision) => known.has(revision))
  );
}

/**
 * Runs one pass of a rollout: reads the set and its apps, plans, and applies the plan. The repositories are read
 * before any action is taken. A pass that would only update the status skips them.
 */
export async function advanceRollout(
  context: StepContext,
  input: NamespacedName & { readonly checkSource: boolean },
): Promise<RolloutPass> {
  const set = await findSet(context, input);
  if (set === undefined || set.metadata.deletionTimestamp)
    return { kind: 'none', reason: 'the set is deleted' };
  if (!isRolling(set) || namespaceRefusal(context, input))
    return { kind: 'none', reason: 'the set has no rollout' };
  const owned = await eachOf(await appsOf(context, set), (app) => migrateApplication(context, app));
  const record = recordOf(set);
  const reason = whyOutdated(set, owned);
  // The set's own triggers normally start a generation. Requesting one here too is a safety net.
  const outdated = async (why: string): Promise<RolloutPass> =>
    input.checkSource ? askForGeneration(context, set, why) : { kind: 'outdated', reason: why };
  if (record === undefined || reason !== undefined) return outdated(reason ?? 'the set is new');

  const apps = membersOf(set, owned, record);
  const before = stateOf(set);
  if (before === undefined && (await migrateRollout(context, set, apps.members, record)))
    return { kind: 'moved' };
  const undo = set.metadata.annotations?.[SetAnnotation.undo];
  // Apply an undo before reading the repositories: it refers to the release that the user saw, not to a newer
  // commit.
  const known = admitUndo(
    await loadReleases(context, set, before?.releases ?? []),
    undo === undefined ? undo : parseSigned(undo),
    Date.now(),
  );
  const facts = { set, record, before, ...apps, releases: known, nowMs: Date.now() };

  async function finish(plan: RolloutPlan, releases: Releases): Promise<RolloutPass> {
    const started = await carryOut(context, facts.set, { owned, releases }, plan);
    if (started === undefined) return { kind: 'moved' };
    const { phase, step, message, steps } = plan.state;
    return {
      kind: 'advanced',
      state: { phase, step, message },
      moves: steps.some((it) => it.phase === 'Progressing'),
      revisions: newestOf(plan.state.releases)?.revisions.slice(0, 3) ?? [],
      started: someOf(started.map(({ app }) => app.metadata.name)),
      again: plan.again || started.length < plan.start.length,
      ...(plan.untilMs === undefined ? {} : { waitMs: plan.untilMs - Date.now() }),
    };
  }

  if (apps.members.length > MOST_MEMBERS) return finish(planRollout(facts), known);
  if (!input.checkSource && isUpToDate(facts, record) && newestOf(known.list)?.changes) {
    const quiet = planRollout(facts);
    const acts = quiet.again || quiet.start.length + quiet.nudge.length + quiet.state.deletable.length > 0;
    if (!acts) return finish(quiet, known);
  }
  const found = await readNewest(context, set, apps.members);
  if (found === undefined)
    return askForGeneration(context, set, "a Git generator's repository has moved, or cannot be reached");
  const admitted = admitReading(known, { ...record, ...apps, ...found, nowMs: Date.now() });
  const releases = await withChanges(context, set, apps.members, admitted);
  const plan = planRollout({ ...facts, releases, readings: found.readings, nowMs: Date.now() });
  const pass = await finish(plan, releases);
  const moved = found.generatorMoved && pass.kind === 'advanced' && (await findSet(context, input));
  return moved ? askForGeneration(context, moved, "a Git generator's revision has moved") : pass;
}
