import type { AuditEntry, RecordedEvent } from '../../../model/event.ts';
import { recordOf } from '../../../state/app-record.ts';
import { owningSetName } from '../../sets/rules/ownership.ts';
import { eventsOfSet } from './of-set.ts';
import { isApp, type Subject } from './outbox.ts';

/** An event with the app or set that it is about, in a version from the event's time or later. */
export interface Told {
  readonly subject: Subject;
  readonly event: RecordedEvent;
}

const CONTROLLER = 'tiphys';

export function eventsOf(subject: Subject): Told[] {
  const events = isApp(subject) ? (recordOf(subject).events ?? []) : eventsOfSet(subject);
  return events.map((event) => ({ subject, event }));
}

export function entryOf({ subject, event }: Told): AuditEntry {
  const { namespace, name, labels = {} } = subject.metadata;
  const set = isApp(subject) ? owningSetName(subject) : name;
  return {
    time: event.time,
    action: event.action,
    actor: event.actor ?? (event.set ? `ApplicationSet ${event.set}` : CONTROLLER),
    claimed: event.actor !== undefined && event.actor !== 'unknown',
    app: isApp(subject) ? `${namespace}/${name}` : '',
    applicationSet: set ? `${namespace}/${set}` : '',
    revision: event.revision ?? '',
    outcome: event.outcome,
    reason: event.reason ?? (event.from ? `was ${event.from}` : ''),
    resources: event.resources ?? [],
    id: event.id,
    labels,
  };
}
