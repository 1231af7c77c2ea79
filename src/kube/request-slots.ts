/** Waits for a free slot, and returns the function that releases it. */
export type TakeSlot = () => Promise<() => void>;

/**
 * Lets `most` requests run at once. A request stops counting after `patienceMs`, so that requests stuck on a slow
 * webhook or aggregated API cannot block all others to the cluster.
 */
export function createRequestSlots(most: number, patienceMs: number): TakeSlot {
  const waiting = new Set<() => void>();
  let running = 0;

  function pass(): void {
    const [next] = waiting;
    if (next === undefined) running--;
    else if (waiting.delete(next)) next();
  }

  return async () => {
    if (running < most) running++;
    else await new Promise<void>((resolve) => waiting.add(resolve));
    let counts = true;
    const end = (): void => {
      clearTimeout(timer);
      if (counts) pass();
      counts = false;
    };
    const timer = setTimeout(end, patienceMs);
    return end;
  };
}
