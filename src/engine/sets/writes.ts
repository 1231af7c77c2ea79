import pLimit from 'p-limit';
import type { Change } from './rules/changes.ts';
import { managedDigest, withManaged } from './rules/managed.ts';
import { owningSetName } from './rules/ownership.ts';
import type { SetProblem } from './rules/status.ts';
import { retryConflicts } from '../../kube/conflicts.ts';
import { isAlreadyExists, isTransient } from '../../kube/errors.ts';
import type { Application } from '../../model/application.ts';
import { messageOf } from '../../messages/errors.ts';
import { keyOf } from '../../model/object.ts';
import { deleterNote } from '../events/rules/of-deletion.ts';
import type { StepContext } from '../context.ts';
import { asApplication, findApp, withEvents } from '../../state/applications.ts';
import { PARALLEL_WRITES, refOf, unlessChanged } from './store.ts';

export type AppWrite =
  | { readonly kind: 'created' | 'updated' | 'kept' | 'deleted'; readonly app: Application }
  /** Someone else changed the app after it was read, so the planned change may be wrong. */
  | { readonly kind: 'conflict'; readonly app: Application }
  | {
      readonly kind: 'failed';
      readonly app: Application;
      readonly problem: SetProblem;
      readonly transient?: boolean;
    };

/**
 * Runs a conditional write of an app. Status updates also change its resourceVersion, so a conflict is retried
 * as long as the managed fields are unchanged. Undefined if they changed, the app is gone, or the retries ran
 * out.
 */
export async function whileUnchanged<Result>(
  context: StepContext,
  read: Application,
  write: (live: Application) => Promise<Result>,
): Promise<Result | undefined> {
  return unlessChanged(
    retryConflicts(async (isRetry) => {
      if (!isRetry) return write(read);
      const live = await findApp(context, keyOf(read));
      return live && managedDigest(live) === managedDigest(read) ? write(live) : undefined;
    }),
  );
}

async function attempt(
  context: StepContext,
  stage: 'create' | 'update' | 'delete',
  app: Application,
  write: () => Promise<AppWrite | undefined>,
): Promise<AppWrite> {
  try {
    return (await write()) ?? { kind: 'conflict', app };
  } catch (error) {
    context.scope.signal?.throwIfAborted();
    if (isAlreadyExists(error)) return { kind: 'conflict', app };
    const message = `Application ${app.metadata.name}: cannot ${stage} it: ${messageOf(error)}`;
    return { kind: 'failed', app, problem: { stage, message }, transient: isTransient(error) };
  }
}

async function carryOut(context: StepContext, change: Change): Promise<AppWrite> {
  const { app } = change;
  if (change.kind === 'keep') return { kind: 'kept', app };
  if (change.kind === 'refuse')
    return { kind: 'failed', app, problem: { stage: 'validate', message: change.message } };
  if (change.kind === 'create')
    return attempt(context, 'create', app, async () => ({
      kind: 'created',
      app: asApplication(await context.home.create(app)),
    }));
  const update = async (live: Application): Promise<AppWrite> => {
    // The API server may drop or default all that differs. Then there is no change, and must be no event.
    const tried = asApplication(await context.home.replace(withManaged(live, app), { dryRun: true }));
    if (managedDigest(tried) === managedDigest(live)) return { kind: 'kept', app: live };
    const event = { action: 'generate', outcome: 'Updated', set: owningSetName(app) } as const;
    const wanted = withManaged(await withEvents(context, live, [event]), app);
    const written = asApplication(await context.home.replace(wanted));
    context.events.written(live, written);
    return { kind: 'updated', app: written };
  };
  return attempt(context, 'update', app, () => whileUnchanged(context, change.live, update));
}

export function writeApplications(context: StepContext, changes: readonly Change[]): Promise<AppWrite[]> {
  return pLimit(PARALLEL_WRITES).map(changes, (change) => carryOut(context, change));
}

export function deleteApplications(context: StepContext, apps: readonly Application[]): Promise<AppWrite[]> {
  const remove = async (live: Application): Promise<AppWrite> => {
    const annotations = deleterNote(live, { set: owningSetName(live) }, Date.now());
    const metadata = { annotations, resourceVersion: live.metadata.resourceVersion };
    const { uid, resourceVersion } = (await context.home.patch(refOf(live), 'merge', { metadata })).metadata;
    await context.home.delete(refOf(live), { uid, resourceVersion });
    return { kind: 'deleted', app: live };
  };
  return pLimit(PARALLEL_WRITES).map(apps, (app) =>
    attempt(context, 'delete', app, () => whileUnchanged(context, app, remove)),
  );
}
