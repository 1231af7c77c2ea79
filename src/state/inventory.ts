import type { ResourceStatus } from '../model/application.ts';
import { Annotation, FIELD_MANAGER, NAMESPACE_NAME } from '../model/names.ts';
import { keyText, type KubeObject } from '../model/object.ts';
import type { Tracking } from '../model/settings.ts';
import { ownerOf } from '../model/tracking.ts';
import { publicMessage } from './conditions.ts';
import { fieldAt, textAt } from '../formats/fields.ts';

/**
 * The size limit for `status.resources`. With the sync results, conditions and spec, an Application stays
 * under etcd's 1.5 MiB.
 */
const ROOM_BYTES = 1_100_000;
/** The size of an entry with a health status and a wave, excluding its names. */
const ENTRY_BYTES = 135;
/** Extra room for a hook, because its sync result is never dropped from the status. */
const HOOK_RESULT_BYTES = 400;
const MOST_MESSAGES = 100;
const LONGEST_MESSAGE = 500;

/** Returns an error message if these entries do not fit in a status. `advice` tells the user what to do. */
export function inventoryProblem(entries: readonly ResourceStatus[], advice: string): string | undefined {
  const sizes = new Map(
    entries.map((entry) => [keyText(entry), ENTRY_BYTES + (entry.hook ? HOOK_RESULT_BYTES : 0)]),
  );
  const bytes = [...sizes].reduce((sum, [key, size]) => sum + key.length + size, 0);
  if (bytes <= ROOM_BYTES) return undefined;
  const most = Math.floor((sizes.size * ROOM_BYTES) / bytes);
  return `${sizes.size} resources are more than an Application's status can list (about ${most} with names like these): ${advice}`;
}

/**
 * Whether an entry can be a valid object name. Any client can write the status, so invalid entries are
 * dropped.
 */
export function namesAnObject({ group = '', version = '', kind, namespace, name }: ResourceStatus): boolean {
  const isSegment = (text = ''): boolean => !/[/%]|^\.{0,2}$/.test(text);
  return (
    isSegment(kind) &&
    isSegment(name) &&
    [group, version].every((text) => text === '' || isSegment(text)) &&
    (!namespace || NAMESPACE_NAME.test(namespace))
  );
}

/** Builds `status.resources`: deduplicated, sorted, and with health messages truncated to fit. */
export function inventoryOf(entries: readonly ResourceStatus[]): ResourceStatus[] | undefined {
  const byKey = new Map(entries.filter(namesAnObject).map((entry) => [keyText(entry), entry]));
  let messages = 0;
  const sorted = [...byKey]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([, entry]) => {
      if (!entry.health?.message) return entry;
      const message =
        messages++ < MOST_MESSAGES ? publicMessage(entry.health.message, LONGEST_MESSAGE) : undefined;
      return { ...entry, health: { ...entry.health, message } };
    });
  return sorted.length > 0 ? sorted : undefined;
}

function isManagedByController({ metadata }: KubeObject): boolean {
  return (metadata.managedFields ?? []).some(({ manager }) => manager === FIELD_MANAGER);
}

function wasApplied(live: KubeObject): boolean {
  return live.metadata.annotations?.[Annotation.lastApplied] !== undefined || isManagedByController(live);
}

/**
 * Whether the last-applied annotation names this object, and so was not copied from another. Undefined if the
 * annotation is missing or invalid.
 */
function lastAppliedIsOwn({ metadata }: KubeObject): boolean | undefined {
  try {
    const applied = fieldAt(JSON.parse(metadata.annotations?.[Annotation.lastApplied] ?? ''), 'metadata');
    const isSame = (field: 'name' | 'namespace'): boolean =>
      !metadata[field] || (textAt(applied, field) || metadata[field]) === metadata[field];
    return isSame('name') && isSame('namespace');
  } catch {
    return undefined;
  }
}

/** Whether a live object belongs to the app. `listed` is true if the app's status lists the object. */
export function belongsTo(instance: string, live: KubeObject, tracking: Tracking, listed = false): boolean {
  if (ownerOf(live, tracking) !== instance) return false;
  // Controllers copy tracking labels and annotations to their child objects, so an object with an owner needs
  // further evidence that the app applied it.
  if (live.metadata.ownerReferences?.length)
    return listed && (wasApplied(live) || tracking.method !== 'label');
  if (tracking.method !== 'label' && live.metadata.annotations?.[Annotation.trackingId] !== undefined)
    return true;
  // A tracking label does not name its object. A StatefulSet's claims inherit it, as does a copy in another
  // namespace.
  const isOriginal = lastAppliedIsOwn(live);
  return listed
    ? wasApplied(live) && isOriginal !== false
    : isManagedByController(live) && isOriginal === true;
}
