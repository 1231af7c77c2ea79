import { setTimeout as sleep } from 'node:timers/promises';

/** Pauses and then runs `work`, repeatedly, until the signal aborts. */
export async function repeat(pauseMs: number, signal: AbortSignal, work: () => unknown): Promise<void> {
  while (await sleep(pauseMs, true, { signal }).catch(() => false)) await work();
}
