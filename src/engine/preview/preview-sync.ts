import { randomUUID } from 'node:crypto';
import { timestamp } from '../../formats/duration.ts';
import type { Application } from '../../model/application.ts';
import { keyText, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import type { Operation, OperationState } from '../../model/operation.ts';
import { revisionsOf } from '../../model/target.ts';
import { appRefOf, rememberApp } from '../../state/applications.ts';
import { progressOf } from '../../state/progress.ts';
import type { StepContext } from '../context.ts';
import { inventoryKeys } from '../destination/live.ts';
import { permittedCluster } from '../destination/resolve.ts';
import { draftPlan } from '../plan/draft-plan.ts';
import { selects } from '../plan/rules/plan.ts';
import { type AppDestination, openDestination } from '../destination/open.ts';
import { readPolicy } from '../project/policy.ts';
import { resolveRevision } from '../source/revision.ts';
import type { Attempt } from '../sync/attempt.ts';
import { effectsOfPlan } from './plan-effects.ts';
import { asIfRequested } from './rules/as-if.ts';
import { effectOn, inOrder, type Limit, type PlannedEffect, UNREAD_DELETION } from './rules/effects.ts';
import { type Shown, targetOfPreview } from './rules/shown.ts';

export interface SyncPreview extends Shown {
  readonly revisions: readonly string[];
  /** Whether the app has anything that these revisions lack, so that pruning makes a difference. */
  readonly hasExtraneous: boolean;
  /** For showing diffs. The manifests hold Secrets' values. */
  readonly dest: AppDestination;
  readonly manifests: readonly KubeObject[];
}

function readOnlyAttempt(dest: AppDestination, state: OperationState): Attempt {
  const progress = progressOf(dest.app);
  const refuse = (): never => {
    throw new Error('a preview cannot write or wait');
  };
  const namespace = progress.destination.namespace ?? '';
  return {
    dest,
    state,
    progress,
    namespace,
    confirm: refuse,
    record: refuse,
    advance: refuse,
    waitFor: refuse,
  };
}

/** Resources that the previewing user may not read. They are missing from this plan, but the worker may prune them. */
function unreadPrunes(
  context: StepContext,
  { dest, state: { operation } }: Attempt,
  manifests: readonly KubeObject[],
  limit: Limit,
): PlannedEffect[] {
  const hooks = new Set(dest.app.status?.resources?.filter(({ hook }) => hook).map(keyText));
  return inventoryKeys(context, dest, manifests.map(versionedKeyOf))
    .filter((key) => limit(key) === 'unread' && !hooks.has(keyText(key)) && selects(operation, key))
    .map((key) =>
      operation.sync?.prune
        ? effectOn(key, 'delete', UNREAD_DELETION)
        : effectOn(key, 'keep', 'ignored (requires pruning)'),
    );
}

/** Runs the planner and the gate for a sync or rollback that has not been requested yet. It writes nothing. */
export async function previewSync(
  context: StepContext,
  stored: Application,
  request: Operation,
  limit: Limit = () => undefined,
): Promise<SyncPreview> {
  const { app, state } = asIfRequested(stored, request, { id: randomUUID(), now: timestamp(Date.now()) });
  const progress = progressOf(app);
  const operation = {
    ...appRefOf(app),
    version: rememberApp(context, app),
    operation: progress.id,
    attempt: 0,
  };
  const cluster = await permittedCluster(context, app, app.spec.destination, 'fresh');
  const known = revisionsOf(state.syncResult);
  const revisions = known.length > 0 ? known : await resolveRevision(context, { handle: operation });
  const attempt = readOnlyAttempt(await openDestination(context, app, cluster), state);
  const { project } = await readPolicy(context, app, 'recent');
  const { plan, manifests } = await draftPlan(context, attempt, { operation, cluster, revisions }, project);
  const planned = await effectsOfPlan(context, attempt, { plan, project }, limit);
  const unread = unreadPrunes(context, attempt, manifests, limit);
  return {
    target: targetOfPreview(state, progress, revisions),
    effects: inOrder([...planned, ...unread]),
    revisions,
    hasExtraneous: unread.length > 0 || plan.waves.some((wave) => wave.prune.length > 0),
    dest: attempt.dest,
    manifests,
  };
}
