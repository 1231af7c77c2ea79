import type { Application } from '../../../model/application.ts';
import { Finalizer } from '../../../model/names.ts';
import type { KubeObject } from '../../../model/object.ts';
import { type DeletePhase, hookPhases } from '../../sync/rules/hooks.ts';

export type DeletionStage = DeletePhase | `${DeletePhase} clean-up` | 'cascade';

const DELETE_HOOK_FINALIZERS: Readonly<Record<DeletePhase, readonly [run: string, cleanUp: string]>> = {
  PreDelete: [Finalizer.preDelete, Finalizer.preDeleteCleanup],
  PostDelete: [Finalizer.postDelete, Finalizer.postDeleteCleanup],
};

/**
 * The stages in order, each with its finalizers. The finalizers left on the app record how far its deletion has got.
 */
const STAGES: readonly (readonly [DeletionStage, readonly string[]])[] = [
  ['PreDelete', [Finalizer.preDelete]],
  ['PreDelete clean-up', [Finalizer.preDeleteCleanup]],
  ['cascade', [Finalizer.resources, Finalizer.foreground, Finalizer.background]],
  ['PostDelete', [Finalizer.postDelete]],
  ['PostDelete clean-up', [Finalizer.postDeleteCleanup]],
];

/** The stages whose finalizers the app still has. */
export function stagesOf({ metadata }: Application): DeletionStage[] {
  return STAGES.flatMap(([stage, names]) =>
    names.some((name) => metadata.finalizers?.includes(name)) ? [stage] : [],
  );
}

/** The app's finalizers without those of `stage`. With no `stage`, without those of any stage. */
export function finalizersAfter({ metadata }: Application, stage?: DeletionStage): string[] {
  const done = STAGES.flatMap(([name, names]) => (stage === undefined || name === stage ? names : []));
  return (metadata.finalizers ?? []).filter((name) => !done.includes(name));
}

export function cascadePropagation({ metadata }: Application): 'Foreground' | 'Background' {
  return metadata.finalizers?.includes(Finalizer.background) ? 'Background' : 'Foreground';
}

/** The finalizers that an app should have: it has a delete phase's pair only while its source has hooks for it. */
export function finalizersFor(app: Application, manifests: readonly KubeObject[]): string[] {
  const phases = new Set<string>(manifests.flatMap(hookPhases));
  let finalizers = app.metadata.finalizers ?? [];
  for (const [phase, pair] of Object.entries(DELETE_HOOK_FINALIZERS)) {
    finalizers = phases.has(phase)
      ? [...new Set([...finalizers, ...pair])]
      : finalizers.filter((name) => !pair.includes(name));
  }
  return finalizers;
}

/** Identifies the deletion in the stamps of its hooks, as an attempt's ID does for a sync's hooks. */
export function deletionId({ metadata }: Application): string {
  return `delete-${metadata.uid}`;
}
