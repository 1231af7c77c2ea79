import { setTimeout as sleep } from 'node:timers/promises';
import type { NamespacedName } from '../../model/object.ts';
import type { StepContext } from '../context.ts';
import { failureOf, GIVE_UP_MS, pauseAfter } from './backlog.ts';
import { changeLedger, type Delivery, type Ledger, readLedger, receiverId } from './ledger.ts';
import { limiterOf } from './rate-limits.ts';
import { send } from './services/index.ts';
import { SendError, type Thread } from './services/types.ts';

const MOST_THREADS = 50;

export interface Delivered {
  readonly summary: string;
  /** When to run the step again. Absent once the queue is empty. */
  readonly waitMs?: number;
}

interface Attempt {
  readonly thread?: Thread | void;
  readonly error?: SendError;
  /** How long to wait at least before the next try. With no error, the receiver was busy and nothing was sent. */
  readonly waitMs?: number;
}

/** What a delivery workflow is named after: the app or the set, then the UID and the receiver that identify its queue. */
export function queueName(name: string, uid: string, receiver: string): string {
  return `${name}:${uid}:${receiver}`;
}

const threadName = (delivery: Delivery): string =>
  `${receiverId(delivery)}/${delivery.message.slack?.groupingKey}`;

async function attempt(context: StepContext, ledger: Ledger, delivery: Delivery): Promise<Attempt> {
  const { settings, limits } = context.notifications;
  const service = (await settings.recent())?.services.get(delivery.service);
  const limiter = limiterOf(limits, service?.type ?? 'webhook', delivery);
  const { waitMs, hasTurn } = limiter.ask(Date.now());
  if (!hasTurn) return { waitMs };
  try {
    if (service === undefined) throw new SendError('the service is missing or invalid (see "tiphys doctor")');
    const { signal } = context.scope;
    await sleep(waitMs, undefined, { signal });
    const { certificates = {} } = await context.configuration.repositories.recent();
    // If Temporal has handed this step to another worker, sending now could break the order.
    await context.scope.beforeWrite?.();
    const thread = ledger.threads?.[threadName(delivery)];
    return { thread: await send(service, { ...delivery, thread, signal, certificates }) };
  } catch (error) {
    if (!(error instanceof SendError)) throw error;
    if (error.retryAfterMs) limiter.pause(Date.now(), error.retryAfterMs);
    return { error, waitMs: error.isFinal ? 0 : limiter.queueUp(Date.now()) };
  } finally {
    limiter.release();
  }
}

/** Tries the oldest message in one receiver's queue. It leaves the queue only once it is delivered or given up. */
export async function deliverNext(context: StepContext, { name }: NamespacedName): Promise<Delivered> {
  const [, uid = '', receiver] = name.split(':');
  const { ledger } = await readLedger(context, uid);
  const waiting = ledger?.queue.filter((each) => receiverId(each) === receiver) ?? [];
  const [delivery] = waiting;
  if (ledger === undefined || delivery === undefined) return { summary: 'the queue is empty' };
  const { key, trigger, service, notBeforeMs = 0 } = delivery;
  if (notBeforeMs > Date.now())
    return { summary: `${trigger} to ${service}: ${delivery.error}`, waitMs: notBeforeMs - Date.now() };
  const { thread, error, waitMs } = await attempt(context, ledger, delivery);
  if (!error && waitMs !== undefined) return { summary: `${service} is busy or rate-limited`, waitMs };

  context.meters.delivered(trigger, service, error === undefined);
  const tries = (delivery.tries ?? 0) + 1;
  const isOver = error === undefined || error.isFinal || Date.now() - delivery.queuedAtMs > GIVE_UP_MS;
  if (error && (isOver || tries === 1))
    await context.events.tell([
      failureOf(ledger.subject, isOver ? 'Failed' : 'Retrying', { ...delivery, error: error.message }),
    ]);
  const pauseMs = Math.max(pauseAfter(tries), waitMs ?? 0);
  const again = isOver
    ? []
    : [{ ...delivery, tries, error: error.message, notBeforeMs: Date.now() + pauseMs }];
  await changeLedger(context, uid, (latest) => {
    if (latest === undefined) return undefined;
    const threads = [
      ...Object.entries(latest.threads ?? {}),
      ...(thread ? [[threadName(delivery), thread] as const] : []),
    ];
    const queue = latest.queue.flatMap((each) => (each.key === key ? again : [each]));
    return { ...latest, queue, threads: Object.fromEntries(threads.slice(-MOST_THREADS)) };
  });
  const summary = `${trigger} to ${service}: ${error?.message ?? 'delivered'}`;
  return { summary, waitMs: isOver ? (waiting.length > 1 ? 0 : undefined) : pauseMs };
}
