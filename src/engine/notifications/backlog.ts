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

/** Gives up the oldest messages of the longest backlog until all fit, so that a dead receiver cannot crowd out the others. */
export function withinBounds({ ledger, undelivered }: Judgement): Judgement {
  const queue = [...ledger.queue];
  const dropped: Undelivered[] = [];
  const sizeOf = (delivery: Delivery): number => Buffer.byteLength(JSON.stringify(delivery));
  for (let bytes = queue.reduce((sum, delivery) => sum + sizeOf(delivery), 0); ;) {
    const lines = new Map<string, Delivery[]>();
    for (const delivery of queue)
      lines.set(receiverId(delivery), [...(lines.get(receiverId(delivery)) ?? []), delivery]);
    const [longest = []] = [...lines.values()].toSorted((a, b) => b.length - a.length);
    const oldest = queue.find((delivery) => sizeOf(delivery) > ROOM_BYTES) ?? longest[0];
    if (oldest === undefined || (longest.length <= MOST_WAITING && bytes <= ROOM_BYTES)) break;
    queue.splice(queue.indexOf(oldest), 1);
    bytes -= sizeOf(oldest);
    dropped.push({ ...oldest, error: 'the backlog is full' });
  }
  return { ledger: { ...ledger, queue }, undelivered: [...undelivered, ...dropped] };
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
