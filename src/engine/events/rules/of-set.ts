import { z } from 'zod';
import { digestOf } from '../../../formats/digest.ts';
import { type ApplicationSet, SetAnnotation } from '../../../model/applicationset.ts';
import { type RecordedEvent, recordedEventSchema } from '../../../model/event.ts';
import { NOTE_PREFIX } from '../../../model/names.ts';
import { parseStoredJson } from '../../../model/schema.ts';
import { parseSigned } from '../../../model/signed.ts';
import { controlsOf } from '../../rollout/rules/controls.ts';
import { type RolloutState, stateOf } from '../../rollout/rules/state.ts';
import { rolloutEvents } from './of-rollout.ts';
import { bounded, type Derived, type Outbox, stamped } from './outbox.ts';

/** The annotation that holds a set's events. It changes in the same write as the rollout's state. */
export const EVENTS_NOTE = `${NOTE_PREFIX}events`;

const noteSchema = z.object({
  /** A note that was copied along with another set's YAML is ignored. */
  uid: z.string().optional(),
  /** The pause and the aborts at the last write, to detect a change. `order` is a digest of who last asked for one, and why. */
  steering: z.object({ paused: z.boolean(), aborted: z.array(z.string()).readonly(), order: z.string() }),
  events: z.array(recordedEventSchema),
});

type Note = z.infer<typeof noteSchema>;

function noteOf({ metadata }: ApplicationSet): Note | undefined {
  const note = parseStoredJson(noteSchema, metadata.annotations?.[EVENTS_NOTE]);
  return note?.uid === metadata.uid ? note : undefined;
}

export function eventsOfSet(set: ApplicationSet): RecordedEvent[] {
  return noteOf(set)?.events ?? [];
}

const ORDERS = { pause: 'Paused', resume: 'Resumed', abort: 'Aborted' } as const;

/** The CLI records who paused, resumed or aborted. If someone edits the annotations by hand, the actor is unknown. */
function steeringEvents(old: Note['steering'] | undefined, now: Note['steering'], text: string): Derived[] {
  const order = now.order === old?.order ? undefined : parseSigned(text);
  const seen = {
    pause: now.paused && !old?.paused,
    resume: !now.paused && (old?.paused === true || now.aborted.length < (old?.aborted.length ?? 0)),
    abort: now.aborted.some((mark) => !old?.aborted.includes(mark)),
  };
  return (Object.keys(ORDERS) as (keyof typeof ORDERS)[]).flatMap((action): Derived[] => {
    const event = { action, outcome: ORDERS[action] };
    if (order?.subject === action) return [{ ...event, actor: order.by, reason: order.reason }];
    return seen[action] ? [{ ...event, actor: 'unknown' }] : [];
  });
}

/** The annotation to write along with a rollout's new state. Empty if the change causes no event. */
export function eventsNote(set: ApplicationSet, state: RolloutState, outbox: Outbox): Record<string, string> {
  const { steering: old, events = [] } = noteOf(set) ?? {};
  const { paused, aborted } = controlsOf(set);
  const text = set.metadata.annotations?.[SetAnnotation.steered] ?? '';
  const steering = { paused, aborted, order: digestOf(text).slice(0, 8) };
  const drafts = [...steeringEvents(old, steering, text), ...rolloutEvents(stateOf(set), state)];
  if (drafts.length === 0) return {};
  const added = stamped(set, drafts, outbox.nowMs, { last: events.at(-1) });
  const kept = bounded([...events.filter((event) => !outbox.isTold(event)), ...added]);
  return { [EVENTS_NOTE]: JSON.stringify({ uid: set.metadata.uid, steering, events: kept } satisfies Note) };
}
