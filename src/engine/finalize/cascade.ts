import { countOf } from '../../messages/phrases.ts';
import { failureOf, StepFailure } from '../../model/failure.ts';
import { describeKey, keyOf, keyText, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import type { Project } from '../../model/project.ts';
import { ConditionType, publicMessage, someOf } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { eachOf, inventoryKeys, isOwn, readListed } from '../destination/live.ts';
import { orFinal } from '../failures.ts';
import type { AppDestination } from '../destination/open.ts';
import { keyRefusal, readPolicy } from '../project/policy.ts';
import { deleteExactly, handOver } from '../removal/delete.ts';
import { openGate } from '../removal/judge.ts';
import type { Removal } from '../removal/types.ts';
import { isNamespace } from '../removal/rules/kinds.ts';
import type { Objection } from '../removal/rules/types.ts';
import { releaseHook, stampOf } from '../sync/release-hook.ts';
import { hookStamp } from '../sync/rules/hook-tasks.ts';
import { isSkipped, waveOf } from '../sync/rules/hooks.ts';
import { aboutToDelete } from '../events/rules/of-deletion.ts';
import { finishStage, openStage, type StageInput, waitFor } from './deletion.ts';
import { cascadePropagation, deletionId, stagesOf } from './rules/stages.ts';
import { manifestsAt } from './source.ts';
import { changeApp } from '../../state/applications.ts';
import { confirmedIn } from '../confirmation/rules/answer.ts';
import { unconfirmedOf, withQuestion } from '../confirmation/rules/question.ts';

export interface CascadeInput extends StageInput {
  /** The revisions whose manifests may have deletion options such as `Delete=false`, from `resolveDeletionSource`. */
  readonly revisions: readonly string[];
}

export interface Cascaded {
  readonly summary: string;
  /**
   * True if the stage is unfinished: Namespaces, and objects that must wait, are left until PostDelete hooks have
   * run.
   */
  readonly leftNamespaces: boolean;
}

interface Judged {
  readonly live: KubeObject;
  readonly objection?: Objection;
}

/**
 * The app's project, or undefined if it has been deleted. A missing project must not block the app's deletion. The
 * cascade is still safe without it, because the project allowed each of the app's resources when it was applied.
 */
async function projectOf(context: StepContext, dest: AppDestination): Promise<Project | undefined> {
  try {
    return (await readPolicy(context, dest.app, 'fresh')).project;
  } catch (error) {
    const failure = failureOf(error);
    if (failure.kind === 'final' && failure.cause === 'missing project') return undefined;
    throw error;
  }
}

/** The live objects that the app owns and its project allows, except for this deletion's own PostDelete hooks. */
async function findResources(context: StepContext, dest: AppDestination): Promise<KubeObject[]> {
  const project = await projectOf(context, dest);
  const view = context.live(dest.cluster.server);
  const keys = inventoryKeys(context, dest, []).filter(
    (key) => !view.isRemoved(key) && (!project || !keyRefusal(project, dest.cluster, key)),
  );
  const postDeleteStamp = hookStamp(deletionId(dest.app), 'PostDelete');
  return (await eachOf(keys, (key) => readListed(dest, key)))
    .filter((live) => live !== undefined)
    .filter((live) => isOwn(dest, live) && !isSkipped(live) && stampOf(live) !== postDeleteStamp);
}

async function removalOf(
  context: StepContext,
  dest: AppDestination,
  revisions: readonly string[],
): Promise<Removal> {
  const { app } = dest;
  const manifests = revisions.length > 0 ? await manifestsAt(context, dest, revisions) : [];
  return {
    cause: 'cascade',
    options: app.spec.syncPolicy?.syncOptions ?? [],
    confirmed: confirmedIn(app, Date.now()),
    includes: () => true,
    targets: new Map(manifests.map((object) => [keyText(keyOf(object)), object])),
  };
}

function namesOf(objects: readonly KubeObject[]): string {
  return someOf(objects.map((live) => describeKey(keyOf(live))));
}

/**
 * Deletes the objects one wave at a time, highest wave first. Throws a `wait` failure while a wave still has objects,
 * so the workflow calls this again until all are gone.
 */
async function deleteInOrder(
  context: StepContext,
  dest: AppDestination,
  objects: readonly KubeObject[],
): Promise<void> {
  const propagation = cascadePropagation(dest.app);
  for (const wave of [...new Set(objects.map(waveOf))].toSorted((a, b) => b - a)) {
    const left = await eachOf(
      objects.filter((live) => waveOf(live) === wave),
      async (live) => {
        if (context.permit.mustYield()) return live;
        if (live.metadata.deletionTimestamp !== undefined) return releaseHook(dest, live).then(() => live);
        // Mark the delete as sent, so that the next pass can skip this object once the watch reports that it is gone.
        context
          .live(dest.cluster.server)
          .note(dest.instance, keyOf(live), { object: live, written: false }).removal = 'sent';
        await deleteExactly(dest, live, propagation);
        // After a foreground delete the object exists until the garbage collector removes it, so a read is pointless.
        return propagation === 'Foreground' ? live : readListed(dest, versionedKeyOf(live));
      },
    );
    const remaining = left.filter((live) => live !== undefined);
    if (remaining.length === 0) continue;
    const message = `waiting for deletion of ${namesOf(remaining)}`;
    if (context.permit.mustYield()) throw new StepFailure({ kind: 'wait', message, untilMs: 0 });
    // Most deletions finish by the second pass. Set the app to Progressing only if an earlier pass sent the delete.
    throw await waitFor(context, dest.app, message, {
      slow: remaining.some(({ metadata }) => metadata.deletionTimestamp),
    });
  }
}

/** Asks the deletion gate about each of the app's resources. It writes nothing, so previews use it too. */
export async function judgeCascade(
  context: StepContext,
  dest: AppDestination,
  revisions: readonly string[],
): Promise<Judged[]> {
  const gate = openGate(context, dest, await removalOf(context, dest, revisions));
  return eachOf(await findResources(context, dest), async (live): Promise<Judged> => ({
    live,
    objection: (await gate(live)).objection,
  }));
}

async function cascade(context: StepContext, dest: AppDestination, input: CascadeInput): Promise<Cascaded> {
  const { app } = dest;
  const judged = await judgeCascade(context, dest, input.revisions);
  const objectsWith = (kind: Objection['kind'] | undefined): KubeObject[] =>
    judged.filter(({ objection }) => objection?.kind === kind).map(({ live }) => live);
  const asked = await changeApp(context, app, (latest) => ({
    ...withQuestion(latest, unconfirmedOf(judged)),
    record: objectsWith('confirm').length > 0 ? {} : aboutToDelete(latest, objectsWith(undefined)),
  }));
  if (objectsWith('confirm').length > 0) {
    const cause = judged.find(
      ({ objection }) => objection?.kind === 'confirm' && objection.reason === 'data',
    );
    const why = cause ? `: ${cause.objection?.message}` : '';
    const message = `Waiting for deletion confirmation of ${namesOf(objectsWith('confirm'))}${why}`;
    throw await waitFor(context, asked, message, { needsPerson: true });
  }
  await eachOf(
    judged,
    async ({ live, objection }) => objection?.heir && handOver(dest, live, objection.heir),
  );
  const deletable = objectsWith(undefined);
  const namespaces = deletable.filter((live) => isNamespace(keyOf(live)));
  await deleteInOrder(
    context,
    dest,
    deletable.filter((live) => !namespaces.includes(live)),
  );

  const waiting = judged.find(({ objection }) => objection?.kind === 'wait');
  // PostDelete hooks need a Namespace to run in. The workflow runs this stage again after them.
  if (stagesOf(app).some((stage) => stage.startsWith('PostDelete')) && (namespaces.length > 0 || waiting))
    return { summary: '', leftNamespaces: true };
  await deleteInOrder(context, dest, namespaces);
  const withReason = ({ live, objection }: Judged): string =>
    `${describeKey(keyOf(live))}: ${objection?.message}`;
  if (waiting)
    throw await waitFor(context, app, `waiting to delete ${withReason(waiting)}`, { needsPerson: true });

  const kept = judged.filter(({ objection }) => objection?.kind === 'keep' && objection.reason !== 'itself');
  const resources = kept.map(({ live }) => describeKey(keyOf(live)));
  const event = {
    action: 'keep',
    outcome: 'Kept',
    resources,
    reason: someOf(kept.map(withReason), 10),
  } as const;
  await finishStage(context, asked, 'cascade', kept.length > 0 ? [event] : []);
  const deleted = `finished the cascade of ${countOf(app.status?.resources?.length ?? 0, 'resource')}`;
  const summary = kept.length > 0 ? `${deleted}; kept ${someOf(kept.map(withReason))}` : deleted;
  return { summary: publicMessage(summary), leftNamespaces: false };
}

/** The cascade stage: deletes the app's resources, with its Namespaces last. */
export async function deleteResources(context: StepContext, input: CascadeInput): Promise<Cascaded> {
  const dest = await openStage(context, input, 'cascade');
  return orFinal(context, ConditionType.deletion, 'Failed to delete', () => cascade(context, dest, input));
}
