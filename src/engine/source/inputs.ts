import { digestOf } from '../../formats/digest.ts';
import { messageOf } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { failureOf } from '../../model/failure.ts';
import { Annotation } from '../../model/names.ts';
import { sourcesOf, withCredentials } from '../../model/target.ts';
import { instanceName } from '../../model/tracking.ts';
import type { InputsIdentity, SourceInputs } from '../../render/types.ts';
import { isSameTarget, recordedTarget } from '../../state/app-record.ts';
import type { RecordedTarget } from '../../state/record-schema.ts';
import { appRefOf } from '../../state/applications.ts';
import { ConditionType } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { orFinal } from '../failures.ts';
import type { SyncTarget } from '../sync/rules/start-operation.ts';
import { permittedAccess, TARGET_STATE_FAILED } from './revision.ts';

export function readsKey({ metadata }: Application, inputs: string): string {
  return `${metadata.uid}/${inputs}`;
}

/**
 * Digests the files that an app reads at a target. A commit that touches none of them leaves the digest
 * unchanged.
 */
export async function identifyInputs(
  context: StepContext,
  app: Application,
  { sources, revisions }: SyncTarget,
  destinationNamespace: string = app.spec.destination.namespace ?? '',
  { withPaths = false } = {},
): Promise<InputsIdentity> {
  const { settings, access } = await permittedAccess(context, app, sources);
  const { metadata } = app;
  const instance = instanceName(appRefOf(app), context.namespace);
  const names = { name: metadata.name, instance, project: access.project, destinationNamespace };
  const generatePaths = metadata.annotations?.[Annotation.manifestGeneratePaths];
  const key = digestOf([names, sources, revisions, generatePaths, settings.digest]);
  const request = { app: names, sources, revisions, settings, access, signal: context.scope.signal };
  const known = context.memos.inputs.get(key);
  if (known && (!withPaths || context.memos.reads.has(readsKey(app, known.digest)))) return known;
  const { sources: reads, ...identity } = await orFinal(
    context,
    ConditionType.comparison,
    TARGET_STATE_FAILED,
    () => context.renderer.identifyInputs(request, metadata),
  );
  context.memos.reads.set(readsKey(app, identity.digest), reads);
  context.memos.inputs.set(key, identity);
  return identity;
}

/** The digest of an app's sources and of the files that it reads at these revisions. */
export async function inputsAt(context: StepContext, app: Application, target: SyncTarget): Promise<string> {
  return (await identifyInputs(context, app, target)).digest;
}

/** The paths that each source of an app reads at a target. */
export async function pathsAt(
  context: StepContext,
  app: Application,
  target: SyncTarget,
): Promise<readonly SourceInputs[]> {
  const { digest } = await identifyInputs(context, app, target, undefined, { withPaths: true });
  return context.memos.reads.get(readsKey(app, digest)) ?? [];
}

/**
 * Fills in the inputs digest of a recorded target. The repository is read if no refresh has seen that target:
 * after a take-over, an upgrade or a sync to another revision. A target that cannot be read gets a digest
 * that matches no other.
 */
export async function withInputs<Target extends RecordedTarget>(
  context: StepContext,
  app: Application,
  target: Target,
): Promise<Target> {
  if (target.inputs !== undefined || target.revisions.length === 0) return target;
  const { revisions } = target;
  const shown = [app.spec, ...(app.status?.history ?? [])]
    .map(sourcesOf)
    .find((sources) =>
      isSameTarget(recordedTarget({ sources, revisions }, app.spec.destination.namespace), target),
    );
  try {
    const sources = shown && withCredentials(shown, sourcesOf(app.spec));
    if (sources) return { ...target, inputs: await inputsAt(context, app, { sources, revisions }) };
  } catch (error) {
    context.scope.signal?.throwIfAborted();
    // The result is stored, so rethrow during an outage. A placeholder digest would turn automated sync back
    // on after a rollback, or replace a password. Former sources are exempt, because their server may be gone
    // for good.
    const failure = failureOf(error);
    if (shown?.[0] === sourcesOf(app.spec)[0] && (failure.kind !== 'final' || failure.outage)) throw error;
    // The old commit may no longer exist, for example after a force push.
    context.logger.debug(
      { app: app.metadata.name, error: messageOf(error) },
      'cannot read an earlier revision',
    );
  }
  return { ...target, inputs: digestOf([target.spec, revisions]) };
}
