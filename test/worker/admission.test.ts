import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { admitTasks } from '../../src/worker/temporal/admission.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const slotInfo = { type: 'activity', activityType: 'step' } as const;
const context = { slotType: 'activity', taskQueue: 'q', workerIdentity: 'w', isSticky: false } as never;

/** A poller in front of a queue that is never empty. */
function poll(supplier: ReturnType<typeof admitTasks>) {
  const running: object[] = [];
  const stop = new AbortController();
  const stopped = (async () => {
    for (;;) {
      const permit = await supplier.reserveSlot(context, stop.signal);
      supplier.markSlotUsed({ slotInfo, permit });
      running.push(permit);
    }
  })().catch((error: Error) => error.name);
  const end = () => supplier.releaseSlot({ slotInfo, permit: running.shift()! });
  return { running, end, stop, stopped };
}

test('a busy worker takes a task only as another ends', async () => {
  const { running, end } = poll(admitTasks(50, () => 1));
  for (let round = 0; round < 20; round++) {
    await vi.advanceTimersByTimeAsync(500);
    expect(running).toHaveLength(6);
    end();
  }
});

test('a worker with time to spare takes tasks up to the limit, and sheds them when it gets busy', async () => {
  let share = 0.2;
  const { running, end } = poll(admitTasks(50, () => share));
  await vi.advanceTimersByTimeAsync(5000);
  expect(running).toHaveLength(50);
  share = 1;
  for (let round = 0; round < 100; round++) {
    end();
    await vi.advanceTimersByTimeAsync(50);
  }
  expect(running).toHaveLength(6);
});

test('tasks that hang do not keep all others out of a busy worker', async () => {
  const { running } = poll(admitTasks(50, () => 1));
  await vi.advanceTimersByTimeAsync(3500);
  expect(running).toHaveLength(6 + 3);
});

test('slots that pollers only hold are no work, and a wait can be given up', async () => {
  const supplier = admitTasks(50, () => 1);
  const held = Array.from({ length: 10 }, () => supplier.tryReserveSlot(context));
  expect(held).not.toContain(null);
  const { running, stop, stopped } = poll(supplier);
  await vi.advanceTimersByTimeAsync(100);
  for (const permit of held) supplier.releaseSlot({ permit: permit! });
  await vi.advanceTimersByTimeAsync(100);
  expect(running).toHaveLength(6);
  expect(supplier.tryReserveSlot(context)).toBeNull();
  stop.abort();
  expect(await stopped).toBe('AbortError');
});

test('notifications that hang take no slot from other activities', async () => {
  const supplier = admitTasks(50, () => 1);
  const delivery = { type: 'activity', activityType: 'deliverNext' } as const;
  const permits = Array.from({ length: 100 }, () => {
    const permit = supplier.tryReserveSlot(context)!;
    supplier.markSlotUsed({ slotInfo: delivery, permit });
    return permit;
  });
  expect(permits).not.toContain(null);
  const { running } = poll(supplier);
  await vi.advanceTimersByTimeAsync(100);
  expect(running).toHaveLength(6);
  for (const permit of permits) supplier.releaseSlot({ slotInfo: delivery, permit });
  await vi.advanceTimersByTimeAsync(100);
  expect(running).toHaveLength(6);
});
