interface Queue {
  running: number;
  answeredAt: number;
  readonly waiting: Set<{ readonly enter: () => void; readonly refuse: () => void }>;
}

export interface LimitedCall {
  readonly key: string;
  readonly signal?: AbortSignal;
  /** The error for a queued call that is rejected without being tried. */
  readonly refusal: () => Error;
}

export type ServerLimiter = <T>(call: LimitedCall, work: () => Promise<T>) => Promise<T>;

/**
 * Runs at most `most` calls per key at once, and queues the rest. If a call fails after `silenceMs` during which no
 * call succeeded, all queued calls are rejected. A server that never answers thus costs few processes, and its callers
 * get an error soon instead of each waiting for its own timeout.
 */
export function createServerLimiter(most: number, silenceMs: number): ServerLimiter {
  const queues = new Map<string, Queue>();

  async function enter(queue: Queue, { signal, refusal }: LimitedCall): Promise<void> {
    if (queue.running < most) return void queue.running++;
    await new Promise<void>((resolve, reject) => {
      const leave = (settle: () => void) => (): void => {
        queue.waiting.delete(waiter);
        signal?.removeEventListener('abort', onAbort);
        settle();
      };
      const onAbort = leave(() => reject(signal?.reason as Error));
      const waiter = { enter: leave(resolve), refuse: leave(() => reject(refusal())) };
      queue.waiting.add(waiter);
      signal?.addEventListener('abort', onAbort);
    });
  }

  return async (call, work) => {
    call.signal?.throwIfAborted();
    const queue = queues.get(call.key) ?? { running: 0, answeredAt: 0, waiting: new Set() };
    queues.set(call.key, queue);
    await enter(queue, call);
    const startedAt = performance.now();
    try {
      const result = await work();
      queue.answeredAt = performance.now();
      return result;
    } catch (error) {
      const silent = performance.now() - Math.max(startedAt, queue.answeredAt) >= silenceMs;
      if (silent) for (const waiter of queue.waiting) waiter.refuse();
      throw error;
    } finally {
      const [next] = queue.waiting;
      if (next) next.enter();
      else if (--queue.running === 0) queues.delete(call.key);
    }
  };
}
