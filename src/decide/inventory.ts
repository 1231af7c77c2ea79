import type { ResourceStatus } from '../model/application.ts';
import { Annotation, FIELD_MANAGER } from '../model/names.ts';
import { keyText, type KubeObject } from '../model/object.ts';
import type { Tracking } from '../model/settings.ts';
import { ownerOf } from '../model/tracking.ts';
import { publicMessage } from './conditions.ts';

/** With an operation's results and the spec, an Application then stays under etcd's 1.5 MiB. */
const ROOM_BYTES = 900_000;
/** What an entry takes beside its names, with a health and a wave. */
const ENTRY_BYTES = 125;
const MOST_MESSAGES = 100;
const LONGEST_MESSAGE = 500;

/** Why so many resources cannot be listed in a status, if they cannot. */
export function inventoryProblem(entries: readonly ResourceStatus[]): string | undefined {
  const bytes = entries.reduce((sum, entry) => sum + ENTRY_BYTES + keyText(entry).length, 0);
  if (bytes <= ROOM_BYTES) return undefined;
  const most = Math.floor((entries.length * ROOM_BYTES) / bytes);
  return `${entries.length} resources are more than an Application's status can list (about ${most} with names like these): split the app`;
}

/** Sorted, with health messages cut to what a status has room for. */
export function inventoryOf(entries: readonly ResourceStatus[]): ResourceStatus[] | undefined {
  const byKey = new Map(entries.map((entry) => [keyText(entry), entry]));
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

function wasApplied({ metadata }: KubeObject): boolean {
  return (
    metadata.annotations?.[Annotation.lastApplied] !== undefined ||
    (metadata.managedFields ?? []).some(({ manager }) => manager === FIELD_MANAGER)
  );
}

/** Whether a live object is the app's to prune or delete. What another object owns is that object's. */
export function belongsTo(instance: string, live: KubeObject, tracking: Tracking): boolean {
  if (ownerOf(live, tracking) !== instance || live.metadata.ownerReferences?.length) return false;
  // Controllers copy labels: a StatefulSet's volume claims carry its selector, and were never applied.
  return tracking.method !== 'label' || wasApplied(live);
}
