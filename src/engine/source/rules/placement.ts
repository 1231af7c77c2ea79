import { describeKey, type GroupKind, keyOf, keyText, type KubeObject } from '../../../model/object.ts';
import { NOTE_PREFIX } from '../../../model/names.ts';
import type { Settings } from '../../../model/settings.ts';
import { markAsOwned } from '../../../model/tracking.ts';
import { ConditionType, type Problem } from '../../../state/conditions.ts';
import { isExcluded } from '../../destination/rules/exclusions.ts';
import { isHook } from '../../sync/rules/hooks.ts';

export interface Placement {
  readonly settings: Settings;
  readonly instance: string;
  readonly server: string;
  /** The destination namespace, or an empty string if there is none. */
  readonly namespace: string;
  /** Returns undefined for a kind of unknown scope, which gets the destination namespace if there is one. */
  readonly isNamespaced: (kind: GroupKind) => boolean | undefined;
}

export interface Placed {
  /** The manifests without duplicates, and with a namespace on each namespaced resource. */
  readonly manifests: readonly KubeObject[];
  readonly warnings: readonly Problem[];
  /** Why the manifests cannot be applied. */
  readonly faults: readonly string[];
}

/**
 * Removes the controller's own annotations. An Application that was exported to Git carries them, and they
 * must not overwrite the live ones.
 */
function withoutNotes({ metadata }: KubeObject): KubeObject['metadata'] {
  const entries = Object.entries(metadata.annotations ?? {});
  const kept = entries.filter(([name]) => !name.startsWith(NOTE_PREFIX));
  return kept.length === entries.length ? metadata : { ...metadata, annotations: Object.fromEntries(kept) };
}

function placed(object: KubeObject, { isNamespaced, namespace, instance, settings }: Placement): KubeObject {
  const { namespace: own, ...metadata } = withoutNotes(object);
  if (isNamespaced(keyOf(object)) !== false)
    return {
      ...object,
      metadata: own || namespace ? { ...metadata, namespace: own || namespace } : metadata,
    };
  // The renderer does not know scopes, so its tracking ID includes the namespace that is dropped here. Set it
  // again.
  return own
    ? markAsOwned({ ...object, metadata }, instance, namespace, settings.tracking)
    : { ...object, metadata };
}

/**
 * Adapts rendered manifests to one cluster: drops excluded kinds and duplicates, and sets or removes
 * namespaces.
 */
export function placeManifests(rendered: readonly KubeObject[], placement: Placement): Placed {
  const warnings: Problem[] = [];
  const faults: string[] = [];
  const byKey = new Map<string | number, KubeObject>();
  for (const [index, given] of rendered.entries()) {
    if (isExcluded(placement.settings, keyOf(given), placement.server)) {
      const message = `Resource ${describeKey(keyOf(given))} is excluded in the settings`;
      warnings.push({ type: ConditionType.excludedResource, message });
      continue;
    }
    const object = placed(given, placement);
    const key = keyOf(object);
    if (key.namespace === '' && placement.isNamespaced(key) === true)
      faults.push(`${describeKey(key)} has no namespace, and neither has spec.destination`);
    if (!key.name && !isHook(object))
      faults.push(
        `${key.kind} ${object.metadata.generateName ?? ''} needs a name: only a hook may use generateName`,
      );
    const id = key.name ? keyText(key) : index;
    if (byKey.has(id)) {
      const message = `Resource ${describeKey(key)} appears more than once; the last one is used`;
      warnings.push({ type: ConditionType.repeatedResource, message });
    }
    byKey.set(id, object);
  }
  return { manifests: [...byKey.values()], warnings, faults };
}
