import type { StepContext } from '../../engine/context.ts';
import { eachOf, readListed } from '../../engine/destination/live.ts';
import { permittedCluster } from '../../engine/destination/resolve.ts';
import { findLeftBehind, openFormer } from '../../engine/leftovers/former-clusters.ts';
import { type AppDestination, openDestination } from '../../engine/destination/open.ts';
import { deleteExactly, handOver, takeMarksOff } from '../../engine/removal/delete.ts';
import { openGate } from '../../engine/removal/judge.ts';
import { isNamespace } from '../../engine/removal/rules/kinds.ts';
import type { Objection } from '../../engine/removal/rules/types.ts';
import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { keyOf, type KubeObject, versionedKeyOf } from '../../model/object.ts';
import { nextRecord, recordOf } from '../../state/app-record.ts';
import type { FormerCluster } from '../../state/record-schema.ts';
import { entryOf } from '../../engine/refresh/rules/findings.ts';
import { changeApp } from '../apps.ts';
import { withDestination } from '../destination.ts';
import type { Installation } from '../installation.ts';

/** The objects that an app left on one cluster, each with the deletion gate's objection, if any. */
export interface LeftBehind {
  readonly dest: AppDestination;
  readonly objects: readonly { readonly live: KubeObject; readonly objection?: Objection }[];
}

export async function judgeLeftBehind(
  context: StepContext,
  app: Application,
  former: FormerCluster,
): Promise<LeftBehind> {
  const current = await permittedCluster(context, app, app.spec.destination, 'fresh');
  const there = await openFormer(context, app, former);
  const listed = await findLeftBehind(there, former, await openDestination(context, app, current));
  const found = (await eachOf(listed, (it) => readListed(there, versionedKeyOf(it)))).filter(
    (it) => it !== undefined,
  );
  // Have the gate treat this as the deletion of an app that is still deployed there. The user's command counts as
  // the confirmation.
  const resources = found.map((live) => entryOf(versionedKeyOf(live)));
  const spec = {
    ...app.spec,
    destination: { server: former.server, namespace: app.spec.destination.namespace },
  };
  const dest = { ...there, app: { ...app, spec, status: { ...app.status, resources } } };
  const options = app.spec.syncPolicy?.syncOptions ?? [];
  const gate = openGate(context, dest, {
    cause: 'cascade',
    options,
    confirmed: () => true,
    includes: () => true,
  });
  return {
    dest,
    objects: await eachOf(found, async (live) => ({ live, objection: (await gate(live)).objection })),
  };
}

/** The CLI's local engine is read-only, so writes use the user's own connection to the destination. */
function writingTo(
  installation: Installation,
  dest: AppDestination,
  write: (dest: AppDestination) => Promise<unknown>,
): Promise<unknown> {
  return withDestination(installation, dest.app, (client) => write({ ...dest, client }));
}

/** Deletes the objects that the gate allows, Namespaces last, and hands over those that another app now defines. */
export async function removeLeftBehind(
  installation: Installation,
  { dest, objects }: LeftBehind,
): Promise<void> {
  await writingTo(installation, dest, async (writable) => {
    await eachOf(
      objects,
      async ({ live, objection }) => objection?.heir && handOver(writable, live, objection.heir),
    );
    const doomed = objects.filter(({ objection }) => objection === undefined).map(({ live }) => live);
    for (const namespaces of [false, true]) {
      const batch = doomed.filter((live) => isNamespace(keyOf(live)) === namespaces);
      await eachOf(batch, (live) => deleteExactly(writable, live, 'Background'));
    }
  });
}

/** Removes the app's tracking metadata, so that it would not prune these objects even if it moved back. */
export async function releaseLeftBehind(
  installation: Installation,
  { dest, objects }: LeftBehind,
): Promise<void> {
  await writingTo(installation, dest, (writable) =>
    eachOf(objects, ({ live }) => takeMarksOff(writable, live)),
  );
}

/** Removes a former cluster from the app's record. */
export function forgetCluster(
  installation: Installation,
  app: Application,
  { server }: FormerCluster,
): Promise<Application> {
  return changeApp(installation, app, (current) => {
    const rest = recordOf(current).leftBehind?.filter((former) => former.server !== server);
    const record = nextRecord(current, current.status, { leftBehind: rest?.length ? rest : undefined });
    return { metadata: { annotations: { [Annotation.record]: JSON.stringify(record) } } };
  });
}
