import { setMaxListeners } from 'node:events';

/**
 * A step that was frozen this long may have been replaced by a retry. This is below Temporal's heartbeat and
 * workflow task timeouts.
 */
const LAPSES_AFTER_MS = 6000;
/**
 * A passed check stays valid for this multiple of its own duration, within the bounds below. That is too
 * short for a concurrent execution to get far ahead.
 */
const TRUSTED_TIMES = 4;
const SHORTEST_TRUST_MS = 100;
const LONGEST_TRUST_MS = 3000;

/** A permit that also requires the step's work to be still due, such as its operation to be still running. */
export interface DuePermit<Answer> {
  /** Runs the check now. Throws if the work is no longer due. */
  readonly confirm: () => Promise<Answer>;
  /** Runs the check again unless it passed very recently, then checks the permit. */
  readonly beforeWrite: () => Promise<void>;
}

/**
 * The right of one execution of a step to write. After a timeout, two executions of a step can be alive at
 * once, and the permit stops the outdated one.
 */
export interface Permit {
  readonly signal: AbortSignal;
  /** Throws if this execution may no longer write. */
  readonly beforeWrite: () => void;
  /** True once the step should start no new writes, record the finished ones and return. */
  mustYield(): boolean;
  /** Returns a permit for writes to a destination cluster, which also need `check` to pass. */
  whileDue<Answer>(check: () => Promise<Answer>): DuePermit<Answer>;
  /** Extends the permit. Returns false if it has already lapsed. */
  renew(): boolean;
  /** Aborts a step that has only read. A step that has written is asked to yield, so that no write goes unrecorded. */
  stop(reason: string): void;
  revoke(): void;
}

export function createPermit(lapsesAfterMs: number = LAPSES_AFTER_MS): Permit {
  const controller = new AbortController();
  // Every request in flight listens to this signal, so lift Node's listener limit.
  setMaxListeners(0, controller.signal);
  let validUntil = performance.now() + lapsesAfterMs;
  let hasWritten = false;
  let mustYield = false;

  function beforeWrite(): void {
    if (performance.now() > validUntil) controller.abort(new Error('the worker was frozen'));
    controller.signal.throwIfAborted();
    hasWritten = true;
  }

  function whileDue<Answer>(check: () => Promise<Answer>): DuePermit<Answer> {
    let trustedUntil = 0;
    let checking: Promise<unknown> | undefined;
    async function confirm(): Promise<Answer> {
      const askedAt = performance.now();
      const answer = await check();
      const trustMs = Math.max((performance.now() - askedAt) * TRUSTED_TIMES, SHORTEST_TRUST_MS);
      trustedUntil = askedAt + Math.min(trustMs, LONGEST_TRUST_MS);
      return answer;
    }
    return {
      confirm,
      async beforeWrite() {
        if (performance.now() >= trustedUntil)
          await (checking ??= confirm().finally(() => (checking = undefined)));
        // This comes last, because the process may have been frozen during the check.
        beforeWrite();
      },
    };
  }

  return {
    signal: controller.signal,
    beforeWrite,
    mustYield: () => mustYield,
    whileDue,
    renew() {
      if (performance.now() > validUntil) return false;
      validUntil = performance.now() + lapsesAfterMs;
      return true;
    },
    stop(reason) {
      mustYield = true;
      if (!hasWritten) controller.abort(new Error(reason));
    },
    revoke: () => void (validUntil = -Infinity),
  };
}
