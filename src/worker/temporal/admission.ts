import type { CustomSlotSupplier, SlotInfo, SlotPermit } from '@temporalio/worker';

/**
 * This many tasks may run however busy the worker is. On a busy worker, more would finish no sooner, and
 * would delay urgent tasks.
 */
const FEWEST_TASKS = 6;
const BUSY_SHARE = 0.85;
const TICK_MS = 10;
/**
 * Admit a task at least this often. Tasks that hang on a server use no CPU, and must not starve all others.
 */
const LONGEST_STANDSTILL_MS = 1000;

/**
 * A notification gives its slot back as it starts, so that receivers that hang take none from syncs. Deliveries have
 * limits of their own for each receiver, in `engine/notifications/rate-limits.ts`.
 */
function isDelivery(slot: SlotInfo | undefined): boolean {
  return slot?.type === 'activity' && slot.activityType === 'deliverNext';
}

/** Returns a function that reports the event loop's recent utilization, from 0 to 1. */
function watchEventLoop(): () => number {
  const readings = [performance.eventLoopUtilization()];
  return () => {
    readings.push(performance.eventLoopUtilization());
    return performance.eventLoopUtilization(readings.length > 5 ? readings.shift() : readings[0]).utilization;
  };
}

/**
 * A slot supplier for one kind of task. It takes more tasks from Temporal only while the worker has spare
 * CPU: up to `most` if they wait on the network, and few if CPU is short. The rest wait in Temporal's task
 * queue, in priority order.
 */
export function admitTasks<Info extends SlotInfo>(
  most: number,
  busyShare = watchEventLoop(),
): CustomSlotSupplier<Info> {
  const waiting = new Set<(permit: SlotPermit) => void>();
  let issued = 0;
  let running = 0;
  let admittedAt = 0;
  let timer: NodeJS.Timeout | undefined;

  function issue(): SlotPermit {
    issued++;
    admittedAt = performance.now();
    return {};
  }

  function admitNext(): void {
    const [next] = waiting;
    if (next && issued < most && waiting.delete(next)) next(issue());
  }

  function tick(): void {
    const standsStill = performance.now() - admittedAt > LONGEST_STANDSTILL_MS;
    if (busyShare() < BUSY_SHARE || running < FEWEST_TASKS || standsStill) admitNext();
    timer = waiting.size > 0 ? setTimeout(tick, TICK_MS).unref() : undefined;
  }

  const tryReserveSlot = (): SlotPermit | null =>
    waiting.size === 0 && running < FEWEST_TASKS && issued < most ? issue() : null;

  return {
    type: 'custom',
    tryReserveSlot,
    reserveSlot: (_, signal) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted();
        const permit = tryReserveSlot();
        if (permit) return resolve(permit);
        const onAbort = (): void => void (waiting.delete(admit) && reject(signal.reason as Error));
        const admit = (given: SlotPermit): void => {
          signal.removeEventListener('abort', onAbort);
          resolve(given);
        };
        waiting.add(admit);
        signal.addEventListener('abort', onAbort);
        timer ??= setTimeout(tick, TICK_MS).unref();
      }),
    // A poller holds a slot while it waits for a task. The slot counts as running only once it is used.
    markSlotUsed({ slotInfo }) {
      if (isDelivery(slotInfo)) issued--;
      else running++;
    },
    releaseSlot({ slotInfo }) {
      if (isDelivery(slotInfo)) return;
      issued--;
      if (slotInfo && --running < FEWEST_TASKS) admitNext();
    },
  };
}
