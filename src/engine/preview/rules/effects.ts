import { compareText } from '../../../formats/compare-text.ts';
import { keyOf, keyText, type KubeObject, type ResourceKey } from '../../../model/object.ts';
import { Finalizer } from '../../../model/names.ts';
import type { Objection } from '../../removal/rules/types.ts';

/** In display order, with the most destructive first. */
const VERBS = ['delete', 'recreate', 'change', 'create', 'run', 'keep'] as const;

/** One thing that a sync or a deletion would do. For a hook with `generateName`, `name` is that prefix. */
export interface PlannedEffect extends ResourceKey {
  readonly verb: (typeof VERBS)[number];
  readonly note?: string | undefined;
}

/**
 * The previewing user's limited access to a resource: cannot read it (`unread`), or cannot dry-run it (`estimated`).
 */
export type Limit = (key: ResourceKey) => 'unread' | 'estimated' | undefined;

/** The note on the deletion of a resource that the previewing user may not read. */
export const UNREAD_DELETION = 'unless it is marked to be kept; you lack permission to read it';

export function effectOn(
  { group, kind, namespace, name }: ResourceKey,
  verb: PlannedEffect['verb'],
  note?: string,
): PlannedEffect {
  return { group, kind, namespace, name, verb, note };
}

function alsoDeleted({ kind, metadata }: KubeObject): string | undefined {
  if (kind === 'Namespace') return 'with everything in it';
  if (kind === 'CustomResourceDefinition') return 'with all objects of its kind';
  const cascades =
    kind === 'Application' && metadata.finalizers?.some((name) => name.startsWith(Finalizer.resources));
  return cascades ? 'with the resources that it has deployed' : undefined;
}

/** The effect for a deletion that the gate allows, either now or after a wait. */
export function deletionOf(live: KubeObject, objection: Objection | undefined): PlannedEffect {
  const waits = objection?.kind === 'confirm' ? 'after a confirmation' : objection?.message;
  return effectOn(keyOf(live), 'delete', [alsoDeleted(live), waits].filter(Boolean).join('; ') || undefined);
}

export function inOrder(effects: readonly PlannedEffect[]): PlannedEffect[] {
  return effects.toSorted(
    (a, b) => VERBS.indexOf(a.verb) - VERBS.indexOf(b.verb) || compareText(keyText(a), keyText(b)),
  );
}

export function destroys({ verb }: PlannedEffect): boolean {
  return verb === 'delete' || verb === 'recreate';
}
