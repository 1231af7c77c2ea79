import type { Applied } from '../../apply/types.ts';
import { ConditionType } from '../../state/conditions.ts';
import { isAlreadyExists, isForbidden } from '../../kube/errors.ts';
import { Annotation } from '../../model/names.ts';
import { keyOf, type KubeObject } from '../../model/object.ts';
import { applyRequest } from '../destination/apply-options.ts';
import type { StepContext } from '../context.ts';
import { readLive } from '../destination/live.ts';
import { keyRefusal, readPolicy } from '../project/policy.ts';
import { final } from '../failures.ts';
import { appliedMessage } from './apply.ts';
import { type Attempt, type AttemptInput, openAttempt } from './attempt.ts';
import { type LastTry, onDestination } from './refusals.ts';
import { resultOf } from './rules/task-results.ts';

async function ensureNamespace(
  context: StepContext,
  { dest, state, namespace: name }: Attempt,
): Promise<Applied | undefined> {
  const managed = state.syncResult?.managedNamespaceMetadata;
  const annotations = { ...managed?.annotations, [Annotation.syncOptions]: 'ServerSideApply=true' };
  const metadata = managed ? { name, labels: managed.labels, annotations } : { name };
  const wanted: KubeObject = { apiVersion: 'v1', kind: 'Namespace', metadata };
  const key = { ...keyOf(wanted), version: 'v1' };
  // Namespace-scoped credentials may not read the Namespace object. Assume that it exists.
  const live = await readLive(dest, key).catch((error: unknown) => {
    if (managed || !isForbidden(error)) throw error;
    return wanted;
  });
  if (live !== undefined && managed === undefined) return undefined;
  const refusal = keyRefusal((await readPolicy(context, dest.app, 'recent')).project, dest.cluster, key);
  if (refusal !== undefined) throw final(ConditionType.sync, `CreateNamespace=true: ${refusal}`);
  try {
    if (managed) return await context.applier.apply(applyRequest(dest, { options: [] }, wanted, live));
    return { action: 'created', object: await dest.client.create(wanted), warnings: [] };
  } catch (error) {
    if (!isAlreadyExists(error)) throw error;
    return undefined;
  }
}

/** Implements `CreateNamespace=true`. The Namespace gets no tracking annotation, so it is never pruned or deleted. */
export async function createNamespace(context: StepContext, input: AttemptInput & LastTry): Promise<void> {
  const attempt = await openAttempt(context, input);
  const applied = await onDestination(input, () => ensureNamespace(context, attempt));
  if (applied === undefined) return;
  const outcome = { status: 'Synced', hookPhase: 'Succeeded', message: appliedMessage(applied) } as const;
  await attempt.advance({ results: [resultOf(applied.object, 'PreSync', outcome).result] });
}
