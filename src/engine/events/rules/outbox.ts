import { digestOf } from '../../../formats/digest.ts';
import type { Application } from '../../../model/application.ts';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import type { Action, EventDraft, Moment, RecordedEvent } from '../../../model/event.ts';
import { publicMessage } from '../../../state/conditions.ts';

/** An object's annotations may take 256 KiB in all. */
const ROOM_CHARACTERS = 64_000;
const MOST_RESOURCES = 400;
const LONGEST_REASON = 1000;
const HOLDS_DATA = /^(?:Persistent|Namespace |CustomResourceDefinition |StatefulSet |Secret )/;

/** These happen once in an object's life. Their ID depends only on its UID, so every worker and every retry gives the same. */
const ONCE: readonly Action[] = ['create', 'delete', 'keep'];
const ROUTINE: readonly Action[] = ['start', 'status', 'health', 'self-heal', 'dry-run'];

/** The object that an event is about. */
export type Subject = Application | ApplicationSet;
/** An event that is derived from two versions of its subject, before it gets an ID and a time. */
export type Derived = EventDraft & Pick<RecordedEvent, 'from'>;

export interface Outbox {
  readonly nowMs: number;
  /** Whether the audit trail and the notifier both have the event, so that its object need not keep it. */
  isTold(event: RecordedEvent): boolean;
}

export function isApp(subject: Subject): subject is Application {
  return subject.kind === 'Application';
}

export function isRoutine({ action }: Pick<EventDraft, 'action'>): boolean {
  return ROUTINE.includes(action);
}

/** Shortens a long list of resources, keeping first those that hold data. */
export function someResources(all: readonly string[]): readonly string[] {
  if (all.length <= MOST_RESOURCES + 1) return all;
  const sorted = all.toSorted((a, b) => Number(HOLDS_DATA.test(b)) - Number(HOLDS_DATA.test(a)));
  return [...sorted.slice(0, MOST_RESOURCES), `and ${all.length - MOST_RESOURCES} more`];
}

export function stampedOne(
  { metadata }: Pick<Subject, 'metadata'>,
  draft: Derived,
  atMs: number,
): RecordedEvent {
  const identity = ONCE.includes(draft.action) ? draft.action : [metadata.resourceVersion, draft];
  return {
    ...draft,
    id: digestOf([metadata.uid, identity]).slice(0, 20),
    time: new Date(atMs).toISOString(),
    reason: draft.reason ? publicMessage(draft.reason, LONGEST_REASON) : undefined,
    actor: draft.actor?.slice(0, 200),
    revision: draft.revision || undefined,
    resources: draft.resources?.length ? someResources(draft.resources) : undefined,
  };
}

/** Gives IDs and increasing times to the events of one write. `subject` is the version that the write replaces. */
export function stamped(
  subject: Pick<Subject, 'metadata'>,
  drafts: readonly Derived[],
  nowMs: number,
  { last, moment }: { readonly last?: RecordedEvent; readonly moment?: Moment } = {},
): RecordedEvent[] {
  const firstMs = Math.max(nowMs, Date.parse(last?.time ?? '') + 1 || 0);
  return drafts.map((draft, index) => ({
    ...stampedOne(subject, draft, firstMs + index),
    moment: index === drafts.length - 1 ? moment : undefined,
  }));
}

/** Fits events that have piled up into an annotation. It drops the oldest routine ones first, and never the newest. */
export function bounded(events: readonly RecordedEvent[]): RecordedEvent[] {
  let excess = JSON.stringify(events).length - ROOM_CHARACTERS;
  const dropped = new Set<RecordedEvent>();
  const earlier = events.slice(0, -1);
  for (const event of [...earlier.filter(isRoutine), ...earlier.filter((other) => !isRoutine(other))]) {
    if (excess <= 0) break;
    dropped.add(event);
    excess -= JSON.stringify(event).length + 1;
  }
  return events.filter((event) => !dropped.has(event));
}
