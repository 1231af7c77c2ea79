import { Annotation, Finalizer } from '../../../model/names.ts';
import { keyOf, keyText, type KubeObject } from '../../../model/object.ts';
import { hookName, type HookPhase, hookPhases, isHook, waveOf } from './hooks.ts';

/** Ties a hook to one attempt. */
export interface HookIdentity {
  readonly attemptId: string;
  readonly attemptTag: string;
  readonly revision: string;
}

export interface HookTask {
  readonly phase: HookPhase;
  readonly wave: number;
  readonly object: KubeObject;
}

/** The value of a hook's attempt annotation. It includes the phase, because one hook may run in two phases. */
export function hookStamp(attemptId: string, phase: HookPhase): string {
  return `${attemptId}/${phase}`;
}

/** One task for each hook and each of the given phases that it runs in, with the name and stamp for this attempt. */
export function hookTasks(
  manifests: readonly KubeObject[],
  phases: readonly HookPhase[],
  identity: HookIdentity,
): HookTask[] {
  const names = new Set<string>();
  const uniqueName = (hook: KubeObject, phase: HookPhase): string => {
    for (let copy = 0; ; copy++) {
      const tag = copy === 0 ? identity.attemptTag : `${identity.attemptTag}-${copy}`;
      const name = hookName(hook.metadata.generateName ?? '', identity.revision, phase, tag);
      const text = keyText({ ...keyOf(hook), name });
      if (names.has(text)) continue;
      names.add(text);
      return name;
    }
  };
  return manifests.filter(isHook).flatMap((hook) =>
    hookPhases(hook)
      .filter((phase) => phases.includes(phase))
      .map((phase) => {
        const name = hook.metadata.name || uniqueName(hook, phase);
        const annotations: Record<string, string> = {
          ...hook.metadata.annotations,
          [Annotation.attempt]: hookStamp(identity.attemptId, phase),
        };
        const trackingId = annotations[Annotation.trackingId];
        if (!hook.metadata.name && trackingId !== undefined)
          annotations[Annotation.trackingId] = trackingId + name;
        // The finalizer keeps a Job with a TTL of 0 until its result has been read.
        const finalizers = [...new Set([...(hook.metadata.finalizers ?? []), Finalizer.hook])];
        return {
          phase,
          wave: waveOf(hook),
          object: { ...hook, metadata: { ...hook.metadata, name, annotations, finalizers } },
        };
      }),
  );
}
