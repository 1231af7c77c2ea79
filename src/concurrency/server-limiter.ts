interface Line {
  running: number;
  answeredAt: number;
  readonly waiting: Set<{ readonly enter: () => void; readonly refuse: () => void }>;
}

export interface LimitedCall {
  readonly key: string;
  readonly signal?: AbortSignal;
  /** The error for a call that is turned away without a try. */
  readonly refusal: () => Error;
}

export type ServerLimiter = <T>(call: LimitedCall, work: () => Promise<T>) => Promise<T>;

/**
 * Lets `most` calls with one key run at once. When one fails after `silenceMs` in which none succeeded, those in
 * line are turned away: a server that never answers costs few processes, and all its callers soon hear of it.
 */
export function createServerLimiter(most: number, silenceMs: number): ServerLimiter {
  const lines = new Map<string, Line>();

  async function enter(line: Line, { signal, refusal }: LimitedCall): Promise<void> {
    if (line.running < most) return void line.running++;
    await new Promise<void>((resolve, reject) => {
      const leave = (settle: () => void) => (): void => {
        line.waiting.delete(place);
        signal?.removeEventListener('abort', onAbort);
        settle();
      };
      const onAbort = leave(() => reject(signal?.reason as Error));
      const place = { enter: leave(resolve), refuse: leave(() => reject(refusal())) };
      line.waiting.add(place);
      signal?.addEventListener('abort', onAbort);
    });
  }

  return async (call, work) => {
    call.signal?.throwIfAborted();
    const line = lines.get(call.key) ?? { running: 0, answeredAt: 0, waiting: new Set() };
    lines.set(call.key, line);
    await enter(line, call);
    const startedAt = performance.now();
    try {
      const result = await work();
      line.answeredAt = performance.now();
      return result;
    } catch (error) {
      const silent = performance.now() - Math.max(startedAt, line.answeredAt) >= silenceMs;
      if (silent) for (const place of line.waiting) place.refuse();
      throw error;
    } finally {
      const [next] = line.waiting;
      if (next) next.enter();
      else if (--line.running === 0) lines.delete(call.key);
    }
  };
}
