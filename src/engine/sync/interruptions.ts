import type { ClusterInfo } from '../../model/cluster.ts';
import type { VersionedKey } from '../../model/object.ts';
import { advanced } from '../../state/advance.ts';
import { type AppRef, changeApp, getApp } from '../../state/applications.ts';
import { isRunning } from '../../state/operation.ts';
import { progressOf } from '../../state/progress.ts';
import type { StepContext } from '../context.ts';
import { eachOf, readListed } from '../destination/live.ts';
import { releaseHook, stampOf } from './release-hook.ts';

/** The hooks of an attempt or a deletion, which may still have our finalizer. */
export interface HeldHooks {
  readonly cluster: ClusterInfo;
  /** The ID of the attempt or deletion, with which the hooks' stamps begin. */
  readonly attempt: string;
  readonly keys: readonly VersionedKey[];
}

/** Shows why a running operation is backing off, in its message and as a condition. The next step clears both. */
export async function recordBackoff(
  context: StepContext,
  { app, message }: { app: AppRef; message: string },
): Promise<void> {
  await changeApp(context, await getApp(context, app), (latest) => {
    if (!isRunning(latest.status?.operationState)) return {};
    const { failure } = progressOf(latest);
    return {
      status: advanced(latest, { message: failure ? undefined : message, progress: { problem: message } }),
    };
  });
}

/** Sets a running operation's phase to Terminating, as `tiphys app terminate` does. */
export async function terminateOperation(
  context: StepContext,
  { app, id }: { app: AppRef; id?: string },
): Promise<void> {
  await changeApp(context, await getApp(context, app), (latest) => {
    const state = latest.status?.operationState;
    if (state?.phase !== 'Running' || (id ?? progressOf(latest).id) !== progressOf(latest).id) return {};
    return { status: { ...latest.status, operationState: { ...state, phase: 'Terminating' } } };
  });
}

/** Removes our finalizer from hooks whose Application or operation is gone, since nothing will read their results. */
export async function abandonHooks(
  context: StepContext,
  { cluster, attempt, keys }: HeldHooks,
): Promise<void> {
  const client = await context.clusters.clientFor(cluster);
  const dest = { client: client.scoped(context.scope) };
  await eachOf(keys, async (key) => {
    const live = await readListed(dest, key);
    if (live && stampOf(live)?.startsWith(`${attempt}/`)) await releaseHook(dest, live);
  });
}
