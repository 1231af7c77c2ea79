import pLimit from 'p-limit';
import { nextToDelete } from './rules/changes.ts';
import { permissionsOf } from './rules/ownership.ts';
import { generationConditions } from './rules/status.ts';
import { someOf } from '../../state/conditions.ts';
import { deletesInReverse } from '../rollout/rules/steps.ts';
import type { Application } from '../../model/application.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { Finalizer } from '../../model/names.ts';
import type { NamespacedName } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { appsOf, findSet, PARALLEL_WRITES, writeWithRetry, writeMetadata, writeStatus } from './store.ts';
import { deleteApplications } from './writes.ts';
import { markOn } from '../removal/rules/marks.ts';
import { disown } from './disown.ts';

/** The finalizer that `kubectl delete --cascade=orphan` adds until the garbage collector has orphaned the apps. */
const ORPHAN = 'orphan';

async function deleteNextStep(
  context: StepContext,
  set: ApplicationSet,
  owned: readonly Application[],
): Promise<string> {
  const due = nextToDelete(set, owned);
  const outcomes = await deleteApplications(
    context,
    due.filter((app) => !app.metadata.deletionTimestamp),
  );
  const problems = outcomes.flatMap((outcome) => (outcome.kind === 'failed' ? [outcome.problem] : []));
  const conditions = problems.length > 0 ? generationConditions(problems) : [];
  await writeWithRetry(context, set, (now) => writeStatus(context, now, { owned, conditions }));
  return someOf(due.map((app) => app.metadata.name));
}

/**
 * Advances the deletion of a set, and removes its finalizer when done. Kubernetes deletes every app that the set
 * still owns at that point. So this first disowns the apps protected by the sync policy or their own annotations,
 * and with `deletionOrder: Reverse` deletes the others itself, one rollout step at a time.
 */
export async function releaseApplicationSet(
  context: StepContext,
  name: NamespacedName,
): Promise<{ readonly waitingFor?: string }> {
  const set = await findSet(context, name);
  if (!set?.metadata.deletionTimestamp) return {};
  if (!set.metadata.finalizers?.includes(ORPHAN)) {
    const owned = await appsOf(context, set);
    const stays = (app: Application): boolean =>
      !permissionsOf(set, context.sets).delete || markOn(app) !== undefined;
    await pLimit(PARALLEL_WRITES).map(owned.filter(stays), (app) => disown(context, app));
    const doomed = owned.filter((app) => !stays(app));
    if (deletesInReverse(set) && doomed.length > 0)
      return { waitingFor: await deleteNextStep(context, set, doomed) };
  }
  await writeWithRetry(context, set, (now) =>
    writeMetadata(context, now, {
      finalizers: now.metadata.finalizers?.filter((other) => other !== Finalizer.resources),
    }),
  );
  return {};
}
