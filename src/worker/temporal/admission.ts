import type { CustomSlotSupplier, SlotInfo, SlotPermit } from '@temporalio/worker';

/** This many tasks may run however busy the worker is. More would not end sooner, and an urgent one would wait behind them. */
const FEWEST_TASKS = 6;
const BUSY_SHARE = 0.85;
const TICK_MS = 10;
/** Tasks that hang on a server use no CPU, and must not keep all others out of a worker that is busy with events. */
const LONGEST_STANDSTILL_MS = 1000;

/** Slots for one kind of task, of which at most `most` are given out. */
export type Slots = <Info extends SlotInfo>(most: number) => CustomSlotSupplier<Info>;

/** Gives the share of the time that the event loop has worked of late. */
function watchEventLoop(): () => number {
  const readings = [performance.eventLoopUtilization()];
  return () => {
    readings.push(performance.eventLoopUtilization());
    return performance.eventLoopUtilization(readings.length > 5 ? readings.shift() : readings[0]).utilization;
  };
}

/**
 * Takes more tasks from Temporal only while the worker has time to spare: many when they wait on distant servers, few
 * when CPU is short. The rest wait in the task queue, by priority and with no timeout running.
 */
export function createAdmission(busyShare = watchEventLoop()): Slots {
  const waiting = new Set<{ readonly fits: () => boolean; readonly admit: () => void }>();
  let running = 0;
  let movedAt = 0;
  let timer: NodeJS.Timeout | undefined;

  function admitNext(): void {
    const next = [...waiting].find(({ fits }) => fits());
    if (next === undefined) return;
    waiting.delete(next);
    movedAt = performance.now();
    next.admit();
  }

  function tick(): void {
    const standsStill = performance.now() - movedAt > LONGEST_STANDSTILL_MS;
    if (busyShare() < BUSY_SHARE || running < FEWEST_TASKS || standsStill) admitNext();
    timer = waiting.size > 0 ? setTimeout(tick, TICK_MS).unref() : undefined;
  }

  return (most) => {
    let issued = 0;
    const fits = (): boolean => issued < most;
    const issue = (): SlotPermit => {
      issued++;
      return {};
    };
    const tryReserveSlot = (): SlotPermit | null => (running < FEWEST_TASKS && fits() ? issue() : null);
    return {
      type: 'custom',
      tryReserveSlot,
      reserveSlot: (_, signal) =>
        new Promise((resolve, reject) => {
          signal.throwIfAborted();
          const permit = waiting.size === 0 && tryReserveSlot();
          if (permit) return resolve(permit);
          const waiter = { fits, admit: () => resolve(issue()) };
          waiting.add(waiter);
          signal.addEventListener('abort', () => waiting.delete(waiter) && reject(signal.reason as Error));
          timer ??= setTimeout(tick, TICK_MS).unref();
        }),
      // A poller holds a slot while it waits for a task, and only from here on does that count as work.
      markSlotUsed: () => void running++,
      releaseSlot({ slotInfo }) {
        issued--;
        if (!slotInfo) return;
        running--;
        movedAt = performance.now();
        if (running < FEWEST_TASKS) admitNext();
      },
    };
  };
}
