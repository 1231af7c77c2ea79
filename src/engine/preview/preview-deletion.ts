import { timestamp } from '../../formats/duration.ts';
import type { Application } from '../../model/application.ts';
import { keyOf } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { inventoryKeys } from '../destination/live.ts';
import { findCluster } from '../destination/resolve.ts';
import { final } from '../failures.ts';
import { judgeCascade } from '../finalize/cascade.ts';
import { firstHooks } from '../finalize/hook-plan.ts';
import { stagesOf } from '../finalize/rules/stages.ts';
import { guardingRevisions } from '../finalize/source.ts';
import { type AppDestination, openDestination } from '../destination/open.ts';
import { keyOfEntry } from '../refresh/rules/findings.ts';
import { hookPhases } from '../sync/rules/hooks.ts';
import { ConditionType } from '../../state/conditions.ts';
import {
  deletionOf,
  effectOn,
  inOrder,
  type Limit,
  type PlannedEffect,
  UNREAD_DELETION,
} from './rules/effects.ts';

const NO_CASCADE = 'there is no cascade';

async function cascadeEffects(
  context: StepContext,
  dest: AppDestination,
  limit: Limit,
): Promise<PlannedEffect[]> {
  const judged = await judgeCascade(context, dest, await guardingRevisions(context, dest));
  const effects = judged.flatMap(({ live, objection }): PlannedEffect[] => {
    if (objection?.reason === 'itself') return [];
    if (objection?.kind === 'keep') return [effectOn(keyOf(live), 'keep', objection.message)];
    return [deletionOf(live, objection)];
  });
  const unread = inventoryKeys(context, dest, []).filter((key) => limit(key) === 'unread');
  return [...effects, ...unread.map((key) => effectOn(key, 'delete', UNREAD_DELETION))];
}

async function hookEffects(context: StepContext, dest: AppDestination): Promise<PlannedEffect[]> {
  const { app } = dest;
  const phases = stagesOf(app).filter((stage) => stage === 'PreDelete' || stage === 'PostDelete');
  if (phases.length === 0) return [];
  return (await firstHooks(context, dest)).flatMap((hook) => {
    const key = { ...keyOf(hook), name: hook.metadata.name || (hook.metadata.generateName ?? '') };
    const due = phases.filter((phase) => hookPhases(hook).includes(phase));
    return due.map((phase) => effectOn(key, 'run', `a ${phase} hook`));
  });
}

/** Asks the gate what deleting an app with these finalizers would do, and writes nothing. */
export async function previewDeletion(
  context: StepContext,
  stored: Application,
  finalizers: readonly string[],
  limit: Limit = () => undefined,
): Promise<PlannedEffect[]> {
  const deletionTimestamp = stored.metadata.deletionTimestamp ?? timestamp(Date.now());
  const app = { ...stored, metadata: { ...stored.metadata, deletionTimestamp, finalizers: [...finalizers] } };
  const kept = (why: string): PlannedEffect[] =>
    (app.status?.resources ?? []).map((entry) => effectOn(keyOfEntry(entry), 'keep', why));
  if (stagesOf(app).length === 0) return inOrder(kept(NO_CASCADE));
  const choice = await findCluster(context, app.spec.destination, 'fresh');
  if (choice.kind !== 'found') {
    if (choice.kind === 'unregistered' || !app.status?.resources?.length)
      return inOrder(kept(choice.message));
    throw final(ConditionType.deletion, choice.message);
  }
  const dest = await openDestination(context, app, choice.cluster);
  const cascades = stagesOf(app).includes('cascade');
  const resources = cascades ? await cascadeEffects(context, dest, limit) : kept(NO_CASCADE);
  return inOrder([...resources, ...(await hookEffects(context, dest))]);
}
