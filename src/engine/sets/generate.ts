import type { ChangePlan } from './rules/changes.ts';
import { DORMANT_ROLLOUT } from './rules/dormant.ts';
import { awaitsTurn } from '../rollout/rules/guards.ts';
import { appsOwnedBy, permissionsOf } from './rules/ownership.ts';
import {
  appsDigest,
  generatedApps,
  isKept,
  originOf,
  RECORD_NOTE,
  recordOf,
  nameDigest,
  type GenerationRecord,
} from './rules/record.ts';
import {
  describeProblems,
  generationConditions,
  INVALID_ROLLOUT,
  validityConditions,
  type SetProblem,
} from './rules/status.ts';
import { stepsOf, stepsSelecting } from '../rollout/rules/steps.ts';
import type { Expansion } from '../../generators/types.ts';
import type { Application } from '../../model/application.ts';
import { SetAnnotation, type ApplicationSet } from '../../model/applicationset.ts';
import { hideUrlCredentials } from '../../messages/errors.ts';
import type { NamespacedName } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { namespaceRefusal } from './inspect.ts';
import { expandAndPlan } from './plan.ts';
import { appsInNamespace, findSet, writeWithRetry, rereadSet, writeMetadata, writeStatus } from './store.ts';
import { deleteApplications, writeApplications, type AppWrite } from './writes.ts';
import { DELETION_HELD, type Held, heldConditions, judgeRetired, noteNewcomers } from './retire.ts';

export interface Generation {
  readonly counts: Readonly<Record<'created' | 'updated' | 'kept' | 'deleted', number>>;
  readonly problem?: string;
  /**
   * Generate again soon: an object changed during this run, a write failed with a transient error, or a deletion
   * waits for a new app to be compared.
   */
  readonly again: boolean;
}

interface Generated {
  readonly expansion: Expansion;
  readonly plan: ChangePlan;
  readonly outcomes: readonly AppWrite[];
  /** The set's apps after the writes. */
  readonly owned: readonly Application[];
  readonly held: readonly Held[];
}

function recordFor(
  { sets }: StepContext,
  set: ApplicationSet,
  { expansion, plan, outcomes, owned, held }: Generated,
): GenerationRecord {
  const waits = plan.deletesMore || held.some(({ objection }) => objection.kind !== 'keep');
  const isComplete = expansion.problems.length === 0;
  const unwritten = outcomes.filter(
    (outcome) => outcome.kind === 'failed' && outcome.problem.stage !== 'delete',
  );
  // If generation failed, the missing apps could belong to any step, so step 1 counts as incomplete.
  const steps = isComplete ? unwritten.flatMap(({ app }) => stepsSelecting(stepsOf(set), app)) : [1];
  const regained = new Set(isComplete ? [] : expansion.applications.map(nameDigest));
  const record = {
    from: originOf(set),
    apps: '',
    revisions: expansion.revisions.map((read) => ({ ...read, repoURL: hideUrlCredentials(read.repoURL) })),
    commits: isComplete ? expansion.revisions.map(({ commit }) => commit) : (recordOf(set)?.commits ?? []),
    retired: isComplete
      ? plan.retired.map(nameDigest)
      : (recordOf(set)?.retired ?? []).filter((mark) => !regained.has(mark)),
    deletesMore: (waits && outcomes.every(({ kind }) => kind !== 'failed')) || undefined,
    incompleteStep: steps.length > 0 ? Math.min(...steps) : undefined,
    requeueAfterMs: expansion.requeueAfterMs,
  };
  const retired = owned.filter((app) => record.retired.includes(nameDigest(app)));
  const doomed = permissionsOf(set, sets).delete ? retired.filter((app) => !isKept(app)) : [];
  const waiting = doomed.filter(awaitsTurn(set)).map(nameDigest);
  return {
    ...record,
    apps: appsDigest(generatedApps(owned, record)),
    kept: retired.filter(isKept).length || undefined,
    awaitsTurn: waiting.length > 0 ? waiting : undefined,
  };
}

/** Writes the set's status, then its generation record. The record goes last because it lets a rollout start. */
async function report(
  context: StepContext,
  set: ApplicationSet,
  generated: Generated,
  problems: readonly SetProblem[],
): Promise<void> {
  const { owned, expansion } = generated;
  const known =
    expansion.problems.length === 0 ? expansion.applications : [...owned, ...expansion.applications];
  const reported = await writeWithRetry(context, set, (now) => {
    const conditions = [
      ...generationConditions(problems),
      ...validityConditions(now, known),
      ...heldConditions(generated.held),
    ];
    return writeStatus(context, now, {
      owned,
      conditions,
      dropped: [INVALID_ROLLOUT, DORMANT_ROLLOUT, DELETION_HELD],
    });
  });
  if (reported === undefined) return;
  const note = JSON.stringify(recordFor(context, set, generated));
  const asked = set.metadata.annotations?.[SetAnnotation.refresh];
  await writeWithRetry(context, reported, async (now) => {
    const answers = asked !== undefined && now.metadata.annotations?.[SetAnnotation.refresh] === asked;
    if (!answers && now.metadata.annotations?.[RECORD_NOTE] === note) return now;
    return writeMetadata(context, now, {
      annotations: { [RECORD_NOTE]: note, ...(answers ? { [SetAnnotation.refresh]: null } : {}) },
    });
  });
}

/**
 * Expands a set, then creates, updates and deletes its apps. All of it is one activity, so that the apps' specs
 * stay out of the Temporal history.
 */
export async function generateApplications(context: StepContext, name: NamespacedName): Promise<Generation> {
  const conflict = { counts: { created: 0, updated: 0, kept: 0, deleted: 0 }, again: true };
  const set = await findSet(context, name);
  if (set === undefined || set.metadata.deletionTimestamp || namespaceRefusal(context, name)) return conflict;
  const live = await appsInNamespace(context, set);
  const { expansion, plan } = await expandAndPlan(context, set, live);
  const current = await rereadSet(context, set);
  const noted = current && (await noteNewcomers(context, current, plan, live));
  if (noted === undefined) return conflict;

  const written = await writeApplications(context, plan.changes);
  const allWritten = written.every(({ kind }) => kind !== 'failed' && kind !== 'conflict');
  const { deletions, held } = allWritten
    ? await judgeRetired(
        context,
        noted,
        plan,
        written.map(({ app }) => app),
      )
    : { deletions: [], held: [] };
  if (deletions.length > 0 && !(await rereadSet(context, set))) return conflict;
  const deleted = await deleteApplications(context, deletions);
  const outcomes = [...written, ...deleted];

  const count = (wanted: AppWrite['kind']): number => outcomes.filter(({ kind }) => kind === wanted).length;
  const counts = {
    created: count('created'),
    updated: count('updated'),
    kept: count('kept'),
    deleted: count('deleted'),
  };
  if (count('conflict') > 0) return { counts, again: true };
  const failures = outcomes.filter((outcome) => outcome.kind === 'failed');
  const problems = [...expansion.problems, ...failures.map(({ problem }) => problem)];
  const left = [...live, ...written.flatMap(({ kind, app }) => (kind === 'failed' ? [] : [app]))];
  const owned = appsOwnedBy(set, [...new Map(left.map((app) => [app.metadata.name, app])).values()]);
  await report(context, set, { expansion, plan, outcomes, owned, held }, problems);
  const again =
    failures.some(({ transient }) => transient) || held.some(({ objection }) => objection.kind === 'wait');
  return { counts, again, ...(problems.length > 0 ? { problem: describeProblems(problems) } : {}) };
}
