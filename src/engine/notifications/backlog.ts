import type { Told } from '../events/rules/entries.ts';
import type { Subject } from '../events/rules/outbox.ts';
import type { Judgement, Undelivered } from './judge.ts';
import { type Delivery, receiverId } from './ledger.ts';

/** Messages for one app and one receiver. */
const MOST_WAITING = 100;
/** For all of one app's messages. A Secret holds 1 MiB. */
const ROOM_BYTES = 900_000;
export const GIVE_UP_MS = 86_400_000;
const LONGEST_PAUSE_MS = 300_000;

export function pauseAfter(tries: number): number {
  return Math.min(1000 * 2 ** (tries - 1), LONGEST_PAUSE_MS);
}

const sizeOf = (delivery: Delivery): number => Buffer.byteLength(JSON.stringify(delivery));

/** Gives up the oldest messages of the largest backlog until all fit, so that a dead receiver cannot crowd out the others. */
export function withinBounds({ ledger, undelivered }: Judgement): Judgement {
  const dropped = new Map<Delivery, string>();
  const backlogs = new Map<string, { readonly waiting: Delivery[]; bytes: number }>();
  for (const delivery of ledger.queue) {
    const bytes = sizeOf(delivery);
    const backlog = backlogs.get(receiverId(delivery)) ?? { waiting: [], bytes: 0 };
    backlogs.set(receiverId(delivery), backlog);
    if (bytes > ROOM_BYTES) dropped.set(delivery, `the message is larger than ${ROOM_BYTES / 1000} KB`);
    else {
      backlog.waiting.push(delivery);
      backlog.bytes += bytes;
    }
  }
  for (const all = [...backlogs.values()]; ;) {
    const isFull = all.reduce((sum, { bytes }) => sum + bytes, 0) > ROOM_BYTES;
    const tooLong = all.find(({ waiting }) => waiting.length > MOST_WAITING);
    const backlog = tooLong ?? (isFull ? all.toSorted((a, b) => b.bytes - a.bytes)[0] : undefined);
    const oldest = backlog?.waiting.shift();
    if (!backlog || !oldest) break;
    backlog.bytes -= sizeOf(oldest);
    dropped.set(oldest, 'the backlog is full');
  }
  return {
    ledger: { ...ledger, queue: ledger.queue.filter((delivery) => !dropped.has(delivery)) },
    undelivered: [...undelivered, ...[...dropped].map(([delivery, error]) => ({ ...delivery, error }))],
  };
}

/** A failure to deliver is an event too, so that it shows in the trail, the console and the metrics. */
export function failureOf(
  subject: Subject,
  outcome: 'Retrying' | 'Failed',
  { key, trigger, service, recipient, error }: Undelivered,
): Told {
  const reason = `${trigger} to ${service}${recipient && `:${recipient}`}: ${error}`.slice(0, 1000);
  const id = `${key.slice(0, 19)}${outcome === 'Failed' ? 'f' : 'e'}`;
  return { subject, event: { id, time: new Date().toISOString(), action: 'notify', outcome, reason } };
}
